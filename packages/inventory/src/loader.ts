import type { Providers, Resource } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import type { Overlays } from "./kustomize/overlays.ts";
import { type InventoryProblem, printable } from "./problem.ts";
import type { Reader } from "./reader.ts";
import type { EncryptedSecret } from "./secrets/collect.ts";
import type { Snapshot, Source } from "./sources/source.ts";

export type Inventory =
  | {
      readonly kind: "loaded";
      /** Which commit it is, and whose. It runs git, so only what applies the inventory asks. */
      readonly commit?: Snapshot["commit"];
      readonly revision: string;
      /** Providers, clusters, pools, then hosts. One that is unchanged since the last load is the same object. */
      readonly resources: readonly Resource[];
      /** How many documents belong to other tools. */
      readonly skipped: number;
      /** Whether Kustomize built it. */
      readonly built: boolean;
      /** The Secrets that its objects name and that it holds, encrypted by SOPS. */
      readonly encrypted: readonly EncryptedSecret[];
      /** The files that could hold objects, and hold nothing but white space. */
      readonly blankFiles: readonly string[];
    }
  | { readonly kind: "invalid"; readonly revision: string; readonly problems: readonly InventoryProblem[] }
  | { readonly kind: "unreadable"; readonly message: string };

export interface LoaderOptions {
  /** The revision is only compared with. Its Secrets are not checked, so that the commit that mends them can be planned. */
  readonly past?: boolean;
  /** Says what is wrong with a file of a HostCluster's manifests. Without it, they are taken as they are. */
  readonly manifestProblem?: (text: string) => Promise<string | undefined>;
}

export type OverlayList = Pick<Overlays, "folders" | "layers">;

export interface Loader {
  /** Never rejects. While a source's revision stays the same, so does the object that this gives. */
  load(source: Source, signal?: AbortSignal): Promise<Inventory>;
  /** The folders of a source that are each an inventory: its Kustomize overlays, or else ".". */
  overlays(source: Source): Promise<OverlayList>;
}

function cannotRead({ description }: Source, error: unknown): string {
  return printable(`cannot read ${description}: ${messageOf(error)}`);
}

/** Keep one loader for each source that is polled: it remembers the files that it has parsed. */
export function createLoader(providers: Providers, options: LoaderOptions = {}): Loader {
  let reader: Promise<Reader> | undefined;
  let last: { readonly source: Source; readonly revision: string; readonly inventory: Inventory } | undefined;

  // The parser and the validator load while git runs, and not at all for commands that read no inventory.
  const getReader = (): Promise<Reader> =>
    (reader ??= import("./reader.ts").then(({ Reader }) => Reader.create(providers, options)));

  async function load(source: Source, signal?: AbortSignal): Promise<Inventory> {
    try {
      const [ready, snapshot] = await Promise.all([getReader(), source.snapshot(signal)]);
      if (last?.source === source && last.revision === snapshot.revision) return last.inventory;
      const inventory = await ready.read(source, snapshot, signal);
      last = { source, revision: snapshot.revision, inventory };
      return inventory;
    } catch (error) {
      return { kind: "unreadable", message: cannotRead(source, error) };
    }
  }

  function overlays(source: Source): Promise<OverlayList> {
    return Promise.all([getReader(), source.snapshot()])
      .then(([ready, snapshot]) => ready.overlays(snapshot))
      .catch((error: unknown) => Promise.reject(new Error(cannotRead(source, error))));
  }

  return { load, overlays };
}
