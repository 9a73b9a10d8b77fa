import type { ServiceReport } from "@hostwright/core";

/**
 * What has been done about a machine's firmware and BIOS settings. It is a note on the node, with a copy in the memory,
 * so it outlives the state or Ironic's database. Each key names one wanted version with its URL, or one setting.
 */
export interface Ledger {
  /** When it was last written, by the manager's clock. An enrolment leaves that out. */
  readonly at?: number;
  /** What needs no service: the machine had it, was sent it once, or was found without it. */
  readonly known?: readonly string[];
  /** Written before the verb. The verb has arrived once the node has left the moment `from`. */
  readonly attempt?: { readonly keys: readonly string[]; readonly from: string };
  /** `strandedIn` is the failed state that it left the node in, if any. */
  readonly failure?: { readonly keys: readonly string[]; readonly words: string; readonly strandedIn?: string };
  /** The failed state that a person has allowed the node to be taken out of. */
  readonly resumes?: string;
}

function isKeys(value: unknown): boolean {
  return Array.isArray(value) && value.every((key) => typeof key === "string");
}

/** One that somebody has garbled counts as none, which begins no service. */
export function readLedger(value: unknown): Ledger | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  const { known = [], attempt, failure } = value as Ledger;
  const whole = [known, attempt ? attempt.keys : [], failure ? failure.keys : []].every(isKeys);
  return whole ? value : undefined;
}

/** Names one stay of a node in one provision state. */
export function momentOf(state: string, since: number | undefined): string {
  return `${state}@${since ?? 0}`;
}

export function reportOf({ attempt, failure, resumes }: Ledger = {}, moment: string): ServiceReport | undefined {
  if (attempt && attempt.from !== moment) return { stage: "underWay", keys: attempt.keys };
  if (failure) return { stage: "failed", keys: failure.keys, message: failure.words };
  return resumes === moment ? { stage: "resumable", keys: [] } : undefined;
}
