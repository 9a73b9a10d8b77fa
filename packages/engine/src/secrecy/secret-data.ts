import {
  bootSecretNames,
  type HostSpec,
  type Secret,
  type Secrets,
  secretEntries,
  unpack,
  userDataKeyPattern,
} from "@hostwright/core";
import { Quotes } from "./quotes.ts";

/** What boot data can take from a secret: user data, and the keys of a cluster that a founder is given. */
const bootKey = new RegExp(`${userDataKeyPattern}|\\.key$`);
/** The fields of a provider's answers, at any depth, that hold a vendor's own words. */
const wordFields = new Set(["message", "reason", "lastError", "notice", "protection", "setAside", "words"]);
/** The keys in these are the user's, and their values are compared with the inventory and written back. */
const userMaps = new Set(["labels", "metadata"]);

/**
 * The engine's secrets. It remembers all that boot data can take from them, also once they have changed, since a
 * vendor may quote that at any later time.
 */
export class SecretData implements Secrets {
  readonly #secrets: Secrets;
  readonly #quotes = new Quotes();
  readonly #learnt = new WeakSet<Secret>();

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  get(name: string): Secret | undefined {
    const secret = this.#secrets.get(name);
    if (!secret || this.#learnt.has(secret)) return secret;
    this.#learnt.add(secret);
    for (const [key, bytes] of secretEntries(secret)) {
      const read = bootKey.test(key) ? unpack(bytes) : undefined;
      if (read?.kind === "text") this.learn(read.text.replace(/@@hostwright\.[^@\s]+@@/g, "\n"));
    }
    return secret;
  }

  locate(name: string): string {
    return this.#secrets.locate(name);
  }

  subscribe(listener: (name: string) => void): () => void {
    return this.#secrets.subscribe(listener);
  }

  learn(text: string): void {
    this.#quotes.learn(text);
  }

  /** Reads a spec's secrets now, since the first listing may quote them before its host has been decided. */
  learnFrom(spec: HostSpec): void {
    for (const name of bootSecretNames(spec, this)) this.get(name);
  }

  /** Plain data with no quote left in the vendor's words. What has none stays the same object. */
  hideIn<T>(data: T): T {
    if (typeof data !== "object" || data === null || this.#quotes.isEmpty) return data;
    let clean = data;
    for (const field in data) {
      if (userMaps.has(field)) continue;
      const value = data[field];
      const hidden = typeof value === "string" && wordFields.has(field) ? this.#quotes.hide(value) : this.hideIn(value);
      if (hidden === value) continue;
      if (clean === data) clean = (Array.isArray(data) ? [...data] : { ...data }) as typeof data;
      clean[field] = hidden as typeof value;
    }
    return clean;
  }

  hideInError(error: unknown): Error {
    const { message, stack = "" } = error instanceof Error ? error : new Error(String(error));
    const clean = new Error(this.#quotes.hide(message));
    clean.stack = stack.replace(message, () => clean.message);
    return clean;
  }
}
