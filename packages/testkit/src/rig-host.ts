import {
  type BootData,
  digest,
  type HostSpec,
  type Mark,
  markFormat,
  type ObjectIds,
  type Provider,
  type Subject,
  subjectOf,
} from "@hostwright/core";

/** A Host and its record, as the engine would keep them. Tests may change any of it between calls. */
export class RigHost {
  name: string;
  block: object;
  /** The fields of the spec outside the provider's block. */
  common: Partial<HostSpec>;
  bootData: BootData = { userData: "#cloud-config\n" };
  pool: string | undefined;
  token: string | undefined;
  /** The parts of the mark that tell of renames and of what spares the server. */
  extras: Pick<Mark, "formerHost" | "formerPool" | "removal" | "aside" | "addresses"> = {};
  /** The ids of the inventory's objects that the block names. */
  ids: ObjectIds | undefined;
  serverId: string | undefined;
  memory: unknown;
  nodeReady = false;
  readonly #provider: Provider;
  readonly #fleet: string;

  constructor(provider: Provider, fleet: string, name: string, block: object, common: Partial<HostSpec>) {
    this.#provider = provider;
    this.#fleet = fleet;
    this.name = name;
    this.block = block;
    this.common = common;
  }

  get subject(): Subject {
    const spec = { provider: "rig", ...this.common, [this.#provider.type]: this.block };
    return { ...subjectOf(this.name, spec, this.#provider, this.#fleet), ids: this.ids };
  }

  /** The mark that its server should carry. */
  get mark(): Mark {
    const effects: Readonly<Record<string, string>> = this.#provider.fields;
    const installTime = Object.entries(this.block).filter(([field]) =>
      /^(rebuild|replace)$/.test(effects[field] ?? ""),
    );
    return {
      format: markFormat,
      fleet: this.#fleet,
      host: this.name,
      ...(this.pool && { pool: this.pool }),
      ...(this.token && { token: this.token }),
      ...this.extras,
      hash: digest(this.#fleet, Object.fromEntries(installTime)),
    };
  }
}
