import type { Providers, Resource } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { type InventoryProblem, printable } from "./problem.ts";
import type { Reader } from "./reader.ts";
import type { Source } from "./sources/source.ts";

export type Inventory =
  | {
      readonly kind: "loaded";
      readonly revision: string;
      /** Providers, clusters, pools, then hosts. One that is unchanged since the last load is the same object. */
      readonly resources: readonly Resource[];
      /** How many documents belong to other tools. */
      readonly skipped: number;
    }
  | { readonly kind: "invalid"; readonly revision: string; readonly problems: readonly InventoryProblem[] }
  | { readonly kind: "unreadable"; readonly message: string };

export interface Loader {
  /** Never rejects. While a source's revision stays the same, so does the object that this gives. */
  load(source: Source, signal?: AbortSignal): Promise<Inventory>;
}

/** Keep one loader for each source that is polled: it remembers the files that it has parsed. */
export function createLoader(providers: Providers): Loader {
  let reader: Promise<Reader> | undefined;
  let last: { readonly source: Source; readonly revision: string; readonly inventory: Inventory } | undefined;

  async function load(source: Source, signal?: AbortSignal): Promise<Inventory> {
    try {
      // The parser and the validator load while git runs, and not at all for commands that read no inventory.
      reader ??= import("./reader.ts").then(({ Reader }) => Reader.create(providers));
      const [snapshot, ready] = await Promise.all([source.snapshot(signal), reader]);
      if (last?.source === source && last.revision === snapshot.revision) return last.inventory;
      const inventory = await ready.read(snapshot, signal);
      last = { source, revision: snapshot.revision, inventory };
      return inventory;
    } catch (error) {
      return { kind: "unreadable", message: printable(`cannot read ${source.description}: ${messageOf(error)}`) };
    }
  }

  return { load };
}
