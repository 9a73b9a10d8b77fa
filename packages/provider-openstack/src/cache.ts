import type { Clock } from "@hostwright/core";
import type { Result } from "@hostwright/errors";

interface Entry<T> {
  readonly result: Promise<Result<T>>;
  /** Missing while the look-up is under way. */
  settled?: { readonly at: number; readonly ok: boolean };
}

export interface Ages {
  readonly valueMs: number;
  readonly failureMs: number;
}

/** Remembers look-ups, and shares one that is under way. Each caller says how old an answer it can take. */
export class Cache<T> {
  readonly #clock: Clock;
  readonly #load: (key: string) => Promise<Result<T>>;
  readonly #entries = new Map<string, Entry<T>>();

  constructor(clock: Clock, load: (key: string) => Promise<Result<T>>) {
    this.#clock = clock;
    this.#load = load;
  }

  get(key: string, { valueMs, failureMs }: Ages): Promise<Result<T>> {
    const held = this.#entries.get(key);
    if (held && (!held.settled || this.#clock.now() - held.settled.at < (held.settled.ok ? valueMs : failureMs))) {
      return held.result;
    }
    const entry: Entry<T> = {
      result: this.#load(key).then((result) => {
        entry.settled = { at: this.#clock.now(), ok: result.ok };
        return result;
      }),
    };
    this.#entries.set(key, entry);
    return entry.result;
  }

  clear(): void {
    this.#entries.clear();
  }
}
