import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { keyOf, type Providers, type Resource, sameData } from "@hostwright/core";
import { type EncryptedSecret, type Inventory, secretsNamedBy } from "@hostwright/inventory";
import type { InventorySecrets, Opened } from "./inventory-secrets.ts";
import type { Loaded } from "./source.ts";

interface Copy {
  readonly revision?: string;
  readonly encrypted: readonly EncryptedSecret[];
}

export interface KeeperOptions {
  readonly secrets: InventorySecrets;
  readonly providers: Providers;
  /** Where a copy of the Secrets is kept, still encrypted, for a start at which the source is bad or away. */
  readonly file: string;
  /** Reads an earlier revision, where the source has a history. */
  loadRevision(revision: string): Promise<Inventory>;
}

/** Keeps a manager's decrypted Secrets those of the revision in force, whoever applied that. */
export class SecretKeeper {
  readonly #options: KeeperOptions;
  #copy: Copy | undefined;
  #revision: string | undefined;

  constructor(options: KeeperOptions) {
    this.#options = options;
  }

  get decrypts(): boolean {
    return this.#options.secrets.decrypts;
  }

  /** A Host that is on its way out, or a member that is not yet rolled, keeps a Secret that the revision has dropped. */
  async open({ resources, encrypted }: Loaded, stored: readonly Resource[]): Promise<Opened> {
    const { secrets, providers } = this.#options;
    const names = new Set(encrypted.map(({ name }) => name));
    const dropped = (await this.#readCopy()).encrypted.filter(({ name }) => !names.has(name));
    if (dropped.length === 0) return secrets.open(encrypted);
    const keys = new Set(resources.map(keyOf));
    const lingering = stored.filter((resource) => resource.kind === "Host" && !keys.has(keyOf(resource)));
    const needed = secretsNamedBy(lingering, providers);
    const both = await secrets.open([...encrypted, ...dropped.filter(({ name }) => needed.has(name))]);
    // An old Secret can be for a key that has been retired since.
    return both.kind === "opened" ? both : secrets.open(encrypted);
  }

  async use(opened: Opened, revision: string): Promise<void> {
    if (opened.kind !== "opened") return;
    this.#options.secrets.use(opened);
    this.#revision = revision;
    const copy = { revision, encrypted: opened.encrypted };
    if (!this.decrypts || sameData(copy, await this.#readCopy())) return;
    const { file } = this.#options;
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(`${file}.${process.pid}`, JSON.stringify(copy), { mode: 0o600 });
    await rename(`${file}.${process.pid}`, file);
    this.#copy = copy;
  }

  /** Takes the Secrets of the revision in force from the copy, if that has them, without asking the source. */
  async restore(revision: string): Promise<void> {
    const copy = await this.#readCopy();
    if (copy.revision === revision) await this.use(await this.#options.secrets.open(copy.encrypted), revision);
  }

  /** For a revision that another manager applied, or this one before it was restarted. */
  async catchUp(revision: string | undefined, newest: Inventory, list: () => Promise<Resource[]>): Promise<void> {
    if (!this.decrypts || revision === undefined || revision === this.#revision) return;
    if ((await this.#readCopy()).revision === revision) return this.restore(revision);
    const isNewest = newest.kind === "loaded" && newest.revision === revision;
    const inForce = isNewest ? newest : await this.#options.loadRevision(revision);
    if (inForce.kind === "loaded") await this.use(await this.open(inForce, await list()), revision);
  }

  async #readCopy(): Promise<Copy> {
    if (!this.decrypts) return { encrypted: [] };
    // The source has all of it, so a copy that is missing or damaged is only made anew.
    const copy: Copy =
      this.#copy ??
      (await readFile(this.#options.file, "utf8")
        .then(JSON.parse)
        .catch(() => ({ encrypted: [] })));
    this.#copy = copy;
    return copy;
  }
}
