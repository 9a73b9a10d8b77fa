import { withinBounds } from "../autoscaling/target.ts";
import { poolSizeOf } from "../host/marks.ts";
import { bindingOf } from "../host/state.ts";
import type { HostPool } from "../resources.ts";
import type { HostPoolSpec } from "../schema/host-pool.ts";
import type { ChosenMember } from "../status.ts";
import { isRecallable, type Member } from "./members.ts";
import { isDue } from "./resize.ts";

/** A restored backup may name a Host that has had another system since. */
export function isChosen({ host, record, system, handsOff }: Member, { uid, token, node }: ChosenMember): boolean {
  if (host.metadata.uid !== uid || handsOff) return false;
  const recovered = system?.origin === "recovered";
  if (recovered && node !== system.node?.uid) return false;
  return token === undefined ? !recovered : token === bindingOf(record.state)?.token;
}

/** It is leaving for another reason, and would be called back if that reason ended. */
export function mayStayAfterAll(member: Member): boolean {
  return member.leave !== undefined && member.leave.cause !== "Autoscaler" && isRecallable(member);
}

/** Those of these members that the autoscaler has asked to have removed. */
export function chosenAmong(members: readonly Member[], { spec, status }: HostPool): Set<Member> {
  const chosen = new Map(spec.autoscaling && status?.autoscaling?.removing?.map((entry) => [entry.uid, entry]));
  return new Set(
    members.filter((member) => {
      const entry = chosen.get(member.host.metadata.uid ?? "");
      return entry !== undefined && isChosen(member, entry);
    }),
  );
}

/** How many of these members may be there only for an update. */
export function mostSurge(spec: HostPoolSpec, members: readonly Member[]): number {
  return spec.reuseHosts ? 0 : Math.min(spec.maxSurge ?? 1, members.filter((member) => isDue(spec, member)).length);
}

function newestOf(members: readonly Member[]): Member | undefined {
  const tokenOf = ({ record }: Member): string => bindingOf(record.state)?.token ?? "";
  return members.reduce((a, b) => (a && tokenOf(a) >= tokenOf(b) ? a : b), members[0]);
}

/** With no number on record, only the newest member's mark tells whether a roll has added a member. */
function sizeByMarks(spec: HostPoolSpec, members: readonly Member[]): number {
  const newest = newestOf(members);
  const marked = newest && poolSizeOf(newest.host, newest.record);
  const surge = members.length - (marked ?? members.length);
  return surge > 0 && surge <= mostSurge(spec, members) ? members.length - surge : members.length;
}

/** How many of the counted members are no surge. The number on record says nothing of members from after a backup. */
function leastSize(spec: HostPoolSpec, counted: readonly Member[], all = counted): number {
  const onlyMarksTell = counted.every(({ system }) => system) && newestOf(counted)?.system?.origin === "recovered";
  return onlyMarksTell ? sizeByMarks(spec, counted) : counted.length - mostSurge(spec, all);
}

/** A pool that nothing gives a size never scales down: it grows by whoever joins it, apart from an update's surge. */
function keptSize({ spec, status }: HostPool, members: readonly Member[]): number {
  const assumed = status?.assumedReplicas;
  if (assumed === undefined) return Math.max(spec.autoscaling ? 0 : 1, sizeByMarks(spec, members));
  return Math.max(assumed, leastSize(spec, members));
}

/** The size that the autoscaler has left the pool at, whatever the bounds are now. */
export function targetOf(pool: HostPool, active: readonly Member[]): number {
  const chosen = chosenAmong(active, pool);
  const staying = active.filter((member) => !chosen.has(member));
  const target = pool.status?.autoscaling?.target;
  // Growth that the inventory asked for does not become the autoscaler's, which no guard counts.
  if (target === undefined) return Math.min(keptSize(pool, staying), Math.max(staying.length, pool.status?.size ?? 0));
  // Members that only their marks told of came after the backup that this target is from. Adopted ones stay too.
  const seen = staying.filter(
    ({ system, record, health }) => system && record.state.kind !== "Vanished" && health !== "unknown",
  );
  const joined = seen.some(({ system }) => system?.origin !== "installed");
  return joined ? Math.max(target, leastSize(pool.spec, seen, staying)) : target;
}

export function replicasOf(pool: HostPool, active: readonly Member[]): number {
  const { autoscaling, replicas } = pool.spec;
  return autoscaling ? withinBounds(autoscaling, targetOf(pool, active)) : (replicas ?? keptSize(pool, active));
}
