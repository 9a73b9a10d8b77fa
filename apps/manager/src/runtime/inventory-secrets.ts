import { type Secret, type Secrets, sameData } from "@hostwright/core";
import { decryptSecrets, type EncryptedSecret, formatProblem } from "@hostwright/inventory";
import type { Terminal } from "../cli/app.ts";

export type Opened =
  | {
      readonly kind: "opened";
      readonly encrypted: readonly EncryptedSecret[];
      readonly plain: ReadonlyMap<string, Secret>;
    }
  | { readonly kind: "failed"; readonly problems: readonly string[] };

type Held = Extract<Opened, { kind: "opened" }>;

/** The inventory's own Secrets, in front of those of the folder or the cluster. What is decrypted stays in memory. */
export class InventorySecrets implements Secrets {
  readonly #outer: Secrets;
  readonly #ageSecret: string | undefined;
  readonly #env: Terminal["env"];
  readonly #listeners = new Set<(name: string) => void>();
  #held: Held = { kind: "opened", encrypted: [], plain: new Map() };

  constructor(outer: Secrets, ageSecret: string | undefined, env: Terminal["env"]) {
    this.#outer = outer;
    this.#ageSecret = ageSecret;
    this.#env = env;
  }

  get decrypts(): boolean {
    return this.#ageSecret !== undefined;
  }

  get encrypted(): readonly EncryptedSecret[] {
    return this.#held.encrypted;
  }

  get(name: string): Secret | undefined {
    return this.#held.plain.get(name) ?? this.#outer.get(name);
  }

  locate(name: string): string {
    const own = this.encrypted.find((one) => one.name === name);
    if (!own) return this.#outer.locate(name);
    if (this.decrypts && !this.#held.plain.has(name))
      return `${this.#outer.locate(name)} (--age-secret cannot decrypt the one in ${own.file})`;
    if (this.decrypts) return `the Secret "${name}" in ${own.file}`;
    return `${this.#outer.locate(name)} (${own.file} has it encrypted, for --age-secret)`;
  }

  subscribe(listener: (name: string) => void): () => void {
    this.#listeners.add(listener);
    const unsubscribe = this.#outer.subscribe(listener);
    return () => {
      this.#listeners.delete(listener);
      unsubscribe();
    };
  }

  /** Decrypts those that have changed. Nothing sees them until `use`. */
  async open(encrypted: readonly EncryptedSecret[]): Promise<Opened> {
    const plain = new Map<string, Secret>();
    if (this.#ageSecret === undefined) return { kind: "opened", encrypted, plain };
    const before = new Map(this.encrypted.map((one) => [one.name, one]));
    const known = (name: string): Secret | undefined => this.#held.plain.get(name);
    const changed = encrypted.filter((one) => !sameData(one, before.get(one.name)) || !known(one.name));
    const key = this.#outer.get(this.#ageSecret)?.key;
    if (changed.some(({ optional }) => !optional) && !key) {
      const problem = `--age-secret: ${this.#outer.locate(this.#ageSecret)} is missing, or has no key "key".`;
      return { kind: "failed", problems: [problem] };
    }
    const fresh = changed.length > 0 && key ? await decryptSecrets(changed, key, this.#env) : undefined;
    if (fresh?.problems.length) return { kind: "failed", problems: fresh.problems.map(formatProblem) };
    for (const { name } of encrypted) {
      const secret = fresh?.secrets.get(name);
      // Encrypting anew changes the file and not the secret.
      const kept = secret && !sameData(secret, known(name)) ? secret : known(name);
      if (kept) plain.set(name, kept);
    }
    return { kind: "opened", encrypted, plain };
  }

  use(opened: Held): void {
    const before = this.#held.plain;
    this.#held = opened;
    for (const name of new Set([...before.keys(), ...opened.plain.keys()])) {
      if (before.get(name) !== opened.plain.get(name)) for (const listener of this.#listeners) listener(name);
    }
  }
}
