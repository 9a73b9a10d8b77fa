import { type Secret, type Secrets, sameData } from "@hostwright/core";
import { Listeners } from "./listeners.ts";

export class MemorySecrets implements Secrets {
  readonly #secrets: Map<string, Secret>;
  readonly #listeners = new Listeners<[string]>();

  constructor(secrets: Readonly<Record<string, Secret>> = {}) {
    this.#secrets = new Map(Object.entries(secrets));
  }

  /** Adds or replaces a secret or, given undefined, removes it. */
  set(name: string, secret: Secret | undefined): void {
    if (sameData(this.#secrets.get(name), secret)) return;
    if (secret) this.#secrets.set(name, { ...secret });
    else this.#secrets.delete(name);
    this.#listeners.call(name);
  }

  get(name: string): Secret | undefined {
    return this.#secrets.get(name);
  }

  locate(name: string): string {
    return `the secret "${name}"`;
  }

  subscribe(listener: (name: string) => void): () => void {
    return this.#listeners.add(listener);
  }
}
