import { createHash } from "node:crypto";
import type { Commit } from "@hostwright/core";
import type { Kustomizations } from "../kustomize/survey.ts";
import type { InventoryProblem } from "../problem.ts";
import type { Variables } from "../programs.ts";

export interface SourceFile {
  /** Relative to the inventory, with `/` between folders. */
  readonly path: string;
  /** The same version means the same content. */
  readonly version: string;
  readonly size: number;
}

export type Content = readonly [file: SourceFile, bytes: Buffer];

/** A source at one moment. */
export interface Snapshot {
  /** A commit's id, or else a digest of the files. The same revision of one source means the same snapshot. */
  readonly revision: string;
  readonly files: readonly SourceFile[];
  /** What could hold part of the inventory and is not read, such as a submodule. */
  readonly refused: readonly InventoryProblem[];
  /** Set if a kustomization is among the files. */
  readonly kustomizations?: Kustomizations;
  /** Those of the files that are in Git. Left out, none is. */
  tracked?(paths: readonly string[]): Promise<ReadonlySet<string>>;
  /** The commit that the files are from. Undefined unless every one of them is as it was committed. */
  commit?(): Promise<Commit | undefined>;
  read(files: readonly SourceFile[]): AsyncIterable<Content> | Iterable<Content>;
}

export interface Source {
  /** For messages. It holds no credentials. */
  readonly description: string;
  /** True for a folder, whose files can be read while they are being written. */
  readonly mutable?: boolean;
  /** Where the programs that read it are found. */
  readonly env?: Variables;
  /** Rejects, with a message fit to show, if the source cannot be read in full. */
  snapshot(signal?: AbortSignal): Promise<Snapshot>;
}

export function fingerprint(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex").slice(0, 24);
}
