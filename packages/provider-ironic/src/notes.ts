import { decodeMark, encodeMark, type Mark, markKeys } from "@hostwright/core";
import { type Patch, setAll } from "./json-patch.ts";
import { type Ledger, readLedger } from "./ledger.ts";

/** Ironic takes only letters, digits, `_` and `-` in the path of a patch. */
const prefix = "hostwright_";

/** What Hostwright keeps in a node's `extra` beside the mark. Unlike memory, it is lost only with the node. */
export interface Notes {
  /** The digest of the ports and driver settings that the node was given. */
  readonly access?: string;
  /** The optional keys of `driver_info` and the MAC addresses of `ports` that it was given, between spaces. */
  readonly settings?: string;
  readonly ports?: string;
  /** The digest of its driver, interfaces, boot mode and ports' settings. */
  readonly setup?: string;
  /** The digest of the wipe's scope. It is never written in `available`, so there it proves that cleaning ran. */
  readonly cleans?: string;
  /** The digest of `wipe.keep` together with the skip list that it was resolved to. */
  readonly kept?: string;
  /** Set once the disks are ours to overwrite, and raised after each failed clean. */
  readonly round?: string;
  /** The RAID interface was changed from the default, for software arrays. */
  readonly raid?: string;
  /** The node was marked only to tear down somebody else's system. */
  readonly foreign?: string;
}

const noteKeys = ["access", "settings", "ports", "setup", "cleans", "kept", "round", "raid", "foreign"] as const;

export function readExtra(extra: Readonly<Record<string, unknown>>): { mark?: Mark; notes: Notes; ledger?: Ledger } {
  const notes = noteKeys.flatMap((key) =>
    typeof extra[prefix + key] === "string" ? [[key, extra[prefix + key]]] : [],
  );
  return {
    mark: decodeMark(extra, prefix),
    notes: Object.fromEntries(notes),
    ledger: readLedger(extra[`${prefix}ledger`]),
  };
}

function prefixed(values: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [prefix + key, value]));
}

function unset(keys: readonly string[]): Record<string, unknown> {
  return Object.fromEntries(keys.map((key) => [prefix + key, undefined]));
}

export function extraOf(mark: Mark, notes: Notes): Record<string, unknown> {
  return { ...encodeMark(mark, prefix), ...prefixed({ ...notes, ledger: {} }) };
}

export function markPatch(mark: Mark): Patch {
  return setAll("/extra", { ...unset(markKeys), ...encodeMark(mark, prefix) });
}

export function notePatch(notes: Notes): Patch {
  return setAll("/extra", prefixed(notes));
}

export function ledgerPatch(ledger: Ledger): Patch {
  return setAll("/extra", prefixed({ ledger }));
}

export function unmarkPatch(): Patch {
  return setAll("/extra", unset([...markKeys, ...noteKeys, "ledger"]));
}
