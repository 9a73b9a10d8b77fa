import { isIrrevocable } from "../disruption/disruption.ts";
import type { Host } from "../resources.ts";
import { isRemoved, requestPrefix } from "../resources.ts";
import { recordOf } from "./migrate.ts";
import { type Aside, type Dated, dated, type HostRecord, maintenanceOf, type RecordPatch } from "./record.ts";
import { type RollRequest, rollVerbs, settledState, systemOf, withSystem } from "./state.ts";
import { type HostEvent, warning } from "./step.ts";

/** The word of a request that makes its host one of a roll. Hosts that get the same value are in the same roll. */
export const rollWord = "roll";

/** Puts the host in line, or says why it has no place there. */
export function enqueue({ state, member }: HostRecord, queued: RollRequest): RecordPatch | string {
  const settled = settledState(state);
  if (settled.kind !== "InService" || state.kind === "Released") return "the host is not in service";
  if (member?.leave) return "it is leaving its pool already";
  const replaced = settled.system.replace || (queued.verb === "reboot" && settled.system.queued?.verb === "replace");
  return replaced ? "it is to be replaced already" : { state: withSystem(state, { queued }) };
}

/** The host's turn has come. From here on it is like one that was asked by itself. */
export function takeTurn({ state, failure }: HostRecord): RecordPatch {
  const rolling = systemOf(state)?.queued;
  if (!rolling) return {};
  if (rolling.verb === "reboot") return { rolling, state: withSystem(state, { queued: undefined, reboot: "Request" }) };
  return {
    rolling,
    state: withSystem(state, { queued: undefined, replace: { cause: "Request" } }),
    // Something else may have failed before, and must not be taken for a refusal of this.
    failure: settledState(state).kind === "InService" ? undefined : failure,
  };
}

/** Several are joined with a plus, since an object holds one cancel at a time. Empty if the word is none of ours. */
export function verbsOfCancel(value: string): RollRequest["verb"][] {
  const words = value.split(":")[0]?.split("+") ?? [];
  const verbs = rollVerbs.filter((verb) => words.includes(verb));
  return verbs.length === words.length ? verbs : [];
}

/**
 * Makes the mark newer than any backup that has a request which has ended. The date moves by the least step, so that
 * a record which is itself a backup overrules nothing in the mark.
 */
export function afterRequest({ aside }: HostRecord, verb: RollRequest["verb"]): Dated<Aside> {
  const value = aside?.value ?? "none";
  return dated(value === "none" && verb === "replace" ? "spared" : value, 0, aside);
}

/** A member whose successor is there still goes, or the pool would drop another in its place. */
export function hasSuccessor({ member }: HostRecord): boolean {
  return member?.leave?.cause === "Request" && !member.leave.makesRoom;
}

/** Takes back what a person asked for, as far as it can be. Undefined if there is nothing to take back. */
export function cancel(record: HostRecord, verbs: readonly RollRequest["verb"][]): RecordPatch | undefined {
  let patch: RecordPatch | undefined;
  for (const verb of verbs) {
    const more = cancelOne({ ...record, ...patch }, verb);
    if (more) patch = { ...patch, ...more };
  }
  return patch;
}

/** For a record that its mark overrules. What it asks for may have been done or cancelled since, or be new. */
export function droppedRequest(record: HostRecord): HostEvent | undefined {
  const message =
    "A request to reboot or replace it is dropped, since its mark is newer than the record. Ask again if need be.";
  return cancel(record, rollVerbs) && warning("RequestIgnored", message);
}

function cancelOne(record: HostRecord, verb: RollRequest["verb"]): RecordPatch | undefined {
  const { state, member, rolling } = record;
  const { queued, reboot, replace } = systemOf(state) ?? {};
  const unsent = state.kind !== "Disrupting" || !isIrrevocable(state.disruption);
  const dropped = {
    ...(queued?.verb === verb && { queued: undefined }),
    ...(unsent && verb === "reboot" && reboot === "Request" && { reboot: undefined }),
    ...(unsent && verb === "replace" && replace?.cause === "Request" && { replace: undefined }),
  };
  const stays = unsent && verb === "replace" && member?.leave?.cause === "Request" && !hasSuccessor(record);
  const patch = {
    ...(Object.keys(dropped).length > 0 && { state: withSystem(state, dropped) }),
    ...(stays && settledState(state).kind === "InService" && { member: { ...member, leave: undefined } }),
    ...(rolling?.verb === verb && !hasSuccessor(record) && { rolling: undefined }),
  };
  return Object.keys(patch).length > 0 ? { ...patch, aside: afterRequest(record, verb) } : undefined;
}

/** Whether the host waits for its turn in a roll, has had it and is not back, or is about to be told. */
export function isInRoll(host: Host): boolean {
  const { state, rolling } = recordOf(host);
  return (rolling ?? systemOf(state)?.queued ?? unnotedRoll(host)) !== undefined;
}

function unnotedRoll(host: Host): string | undefined {
  const { annotations } = host.metadata;
  const values = annotations && rollVerbs.map((verb) => [verb, annotations[requestPrefix + verb]] as const);
  return values?.find(
    ([verb, value]) => value?.split(":")[0] === rollWord && recordOf(host).requests?.[verb] !== value,
  )?.[1];
}

/**
 * The named hosts whose turn has come. Each roll takes one at a time, in the order of their names, and waits for as long
 * as one is not back. Every manager finds the same order, so a roll may span their providers.
 */
export function nextInRolls(hosts: readonly Host[]): string[] {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const inLine = hosts
    .filter((host) => !isRemoved(host) && (host.spec.state ?? "Provisioned") === "Provisioned")
    .map((host) => ({ host, name: host.metadata.name, record: recordOf(host) }))
    .sort((a, b) => compare(a.name, b.name) || (a.name < b.name ? -1 : 1));
  const taken = new Set<string | undefined>();
  for (const { record } of inLine)
    if (record.rolling) taken.add(record.rolling.request).add(systemOf(record.state)?.queued?.request);
  const next: string[] = [];
  for (const { host, name, record } of inLine) {
    if (host.spec.paused || maintenanceOf(record)) continue;
    const queued = systemOf(record.state)?.queued?.request;
    if (queued !== undefined && !taken.has(queued)) next.push(name);
    taken.add(queued).add(unnotedRoll(host));
  }
  return next;
}
