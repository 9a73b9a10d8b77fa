import { type Kind, keyOf, kinds, matchesSelector, objectKinds, type Resource } from "@hostwright/core";
import type { Paint } from "../../cli/style.ts";
import { Table } from "./columns.ts";
import { type Name, parseName } from "./names.ts";
import { parseSelector } from "./selector.ts";
import { named, ofKind, type Stored } from "./stored.ts";
import { orphanLines, paragraphs, preamble } from "./summary.ts";

const kindsAsked = {
  hosts: ["Host"],
  pools: ["HostPool"],
  providers: ["HostProvider"],
  clusters: ["HostCluster"],
  networks: ["HostNetwork"],
  firewalls: ["HostFirewall"],
  loadbalancers: ["HostLoadBalancer"],
  placementgroups: ["HostPlacementGroup"],
  addresspools: ["HostAddressPool"],
  all: kinds,
} as const;

/** Many fleets have none of these, so a list of all kinds leaves out their empty tables. */
const optionalKinds: readonly Kind[] = [...objectKinds, "HostAddressPool"];

export interface ViewFlags {
  readonly kind: keyof typeof kindsAsked;
  readonly selector?: string;
  readonly output: "table" | "wide" | "json" | "yaml";
}

/** Which objects were asked for, and how they look as text. */
export class View {
  readonly includes: (resource: Resource) => boolean;
  readonly tables: ReadonlyMap<Kind, Table>;
  readonly #names: readonly Name[];
  readonly #listed: readonly Kind[];
  readonly #noun: string;
  readonly #paint: Paint;

  constructor(flags: ViewFlags, names: readonly string[], paint: Paint) {
    const parsed = names.map(parseName);
    const listed: readonly Kind[] = kindsAsked[flags.kind];
    const kindsOf = ({ kind }: Name): readonly Kind[] => (kind ? [kind] : listed);
    const asked = parsed.length > 0 ? kinds.filter((kind) => parsed.some((it) => kindsOf(it).includes(kind))) : listed;
    const selector = parseSelector(flags.selector);
    const wanted = new Set(parsed.flatMap((it) => kindsOf(it).map((kind) => `${kind}/${it.name}`)));
    this.includes = ({ kind, metadata }) =>
      asked.includes(kind) &&
      (wanted.size === 0 || wanted.has(keyOf({ kind, metadata }))) &&
      matchesSelector(selector, metadata.labels);
    this.tables = new Map(asked.map((kind) => [kind, new Table(kind, flags.output === "wide", paint)]));
    this.#names = parsed;
    this.#listed = listed;
    this.#noun = flags.kind === "all" ? "object" : kindsAsked[flags.kind][0];
    this.#paint = paint;
  }

  /** It throws on a name that nothing has. */
  select(resources: readonly Resource[]): Resource[] {
    const present = new Set(resources.map(keyOf));
    for (const { kind, name } of this.#names) {
      const among = kind ? [kind] : this.#listed;
      if (!among.some((each) => present.has(`${each}/${name}`)))
        named(ofKind(resources, ...among), name, kind ?? this.#noun);
    }
    return resources.filter(this.includes);
  }

  /** @param tablesLast So that the rows of a watch follow them. */
  text(stored: Stored, now: number, tablesLast = false): string {
    const selected = this.select(stored.resources);
    const tables = [...this.tables].map(([kind, table]) => {
      const rows = table.rows(ofKind(selected, kind), now);
      if (rows.length === 0 && this.tables.size > 1 && optionalKinds.includes(kind)) return [];
      if (rows.length === 0) return tablesLast ? [table.heading()] : [`No ${kind}s.`];
      return [...(this.tables.size > 1 ? [this.#paint("bold", `${kind}s`)] : []), table.heading(), ...rows];
    });
    const orphans = ofKind(stored.resources, "HostProvider").map((provider) => orphanLines(provider, this.#paint));
    const rest = tablesLast ? [...orphans, ...tables] : [...tables, ...orphans];
    return paragraphs([...preamble(stored, this.#paint), ...rest]);
  }
}
