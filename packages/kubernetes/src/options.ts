export interface OpenOptions {
  /** Default: the connection's. */
  readonly namespace?: string;
  /** Hears of trouble in the background, such as a broken watch, for the log. */
  readonly onProblem?: (message: string) => void;
}
