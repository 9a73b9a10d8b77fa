import type { Host } from "../resources.ts";
import { isRemoved, requestPrefix } from "../resources.ts";
import { recordOf } from "./migrate.ts";
import { type HostRecord, maintenanceOf, type RecordPatch } from "./record.ts";
import { type RollRequest, rollVerbs, settledState, systemOf, withSystem } from "./state.ts";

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

/** Takes back what a person asked for, as far as nothing was sent. Undefined if there is nothing to take back. */
export function cancel({ state, member, rolling }: HostRecord, verb: RollRequest["verb"]): RecordPatch | undefined {
  const { queued, reboot, replace } = systemOf(state) ?? {};
  const unsent = state.kind !== "Disrupting" || state.disruption.sentAt === undefined;
  const dropped = {
    ...(queued?.verb === verb && { queued: undefined }),
    ...(unsent && verb === "reboot" && reboot === "Request" && { reboot: undefined }),
    ...(unsent && verb === "replace" && replace?.cause === "Request" && { replace: undefined }),
  };
  // A member whose successor is there still goes, or the pool would drop another in its place.
  const stays = unsent && verb === "replace" && member?.leave?.cause === "Request" && member.leave.makesRoom;
  const patch = {
    ...(Object.keys(dropped).length > 0 && { state: withSystem(state, dropped) }),
    ...(stays && settledState(state).kind === "InService" && { member: { ...member, leave: undefined } }),
    ...(rolling?.verb === verb && { rolling: undefined }),
  };
  return Object.keys(patch).length > 0 ? patch : undefined;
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
