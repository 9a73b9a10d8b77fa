export interface Clock {
  /** Milliseconds since 1970 that never step: the wall time at start plus monotonic time since. */
  now(): number;
  /** Calls back once. Returns a function that cancels it. */
  after(ms: number, callback: () => void): () => void;
}
