/** A secret's keys and their content, exactly as stored. `secretBytes` reads one that is not text. */
export type Secret = Readonly<Record<string, string>>;

export interface Secrets {
  /** From memory, so it is cheap to call on every pass. Unchanged content gives the same object. */
  get(name: string): Secret | undefined;
  /** Where a person would put this secret, for messages. */
  locate(name: string): string;
  /** Calls back when a secret appears, changes or goes. Returns a function that unsubscribes. */
  subscribe(listener: (name: string) => void): () => void;
}
