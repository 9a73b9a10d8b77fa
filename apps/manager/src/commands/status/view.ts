import { type Kind, kinds, matchesSelector, type Resource } from "@hostwright/core";
import type { Paint } from "../../cli/style.ts";
import { Table } from "./columns.ts";
import { parseSelector } from "./selector.ts";
import { allNamed, ofKind, type Stored } from "./stored.ts";
import { orphanLines, paragraphs, preamble } from "./summary.ts";

const kindsAsked = {
  hosts: ["Host"],
  pools: ["HostPool"],
  providers: ["HostProvider"],
  clusters: ["HostCluster"],
  all: kinds,
} as const;

export interface ViewFlags {
  readonly kind: keyof typeof kindsAsked;
  readonly selector?: string;
  readonly output: "table" | "wide" | "json" | "yaml";
}

/** Which objects were asked for, and how they look as text. */
export class View {
  readonly includes: (resource: Resource) => boolean;
  readonly tables: ReadonlyMap<Kind, Table>;
  readonly #names: readonly string[];
  readonly #noun: string;
  readonly #paint: Paint;

  constructor(flags: ViewFlags, names: readonly string[], paint: Paint) {
    const asked: readonly Kind[] = kindsAsked[flags.kind];
    const selector = parseSelector(flags.selector);
    const wanted = new Set(names);
    this.includes = ({ kind, metadata }) =>
      asked.includes(kind) &&
      (wanted.size === 0 || wanted.has(metadata.name)) &&
      matchesSelector(selector, metadata.labels);
    this.tables = new Map(asked.map((kind) => [kind, new Table(kind, flags.output === "wide", paint)]));
    this.#names = names;
    this.#noun = flags.kind === "all" ? "object" : kindsAsked[flags.kind][0];
    this.#paint = paint;
  }

  /** It throws on a name that nothing has. */
  select(resources: readonly Resource[]): Resource[] {
    return allNamed(ofKind(resources, ...this.tables.keys()), this.#names, this.#noun).filter(this.includes);
  }

  /** @param tablesLast So that the rows of a watch follow them. */
  text(stored: Stored, now: number, tablesLast = false): string {
    const selected = this.select(stored.resources);
    const tables = [...this.tables].map(([kind, table]) => {
      const rows = table.rows(ofKind(selected, kind), now);
      if (rows.length === 0) return tablesLast ? [table.heading()] : [`No ${kind}s.`];
      return [...(this.tables.size > 1 ? [this.#paint("bold", `${kind}s`)] : []), table.heading(), ...rows];
    });
    const orphans = ofKind(stored.resources, "HostProvider").map((provider) => orphanLines(provider, this.#paint));
    const rest = tablesLast ? [...orphans, ...tables] : [...tables, ...orphans];
    return paragraphs([...preamble(stored, this.#paint), ...rest]);
  }
}
