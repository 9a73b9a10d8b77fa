import { withinBounds } from "../autoscaling/target.ts";
import { poolSizeOf } from "../host/marks.ts";
import { bindingOf } from "../host/state.ts";
import type { HostPool } from "../resources.ts";
import type { HostPoolSpec } from "../schema/host-pool.ts";
import type { ChosenMember } from "../status.ts";
import { isRecallable, type Member } from "./members.ts";
import { isDue } from "./resize.ts";

/** A restored backup may name a Host that has had another system since. */
export function isChosen({ host, record, system, handsOff }: Member, { uid, token }: ChosenMember): boolean {
  if (host.metadata.uid !== uid || handsOff) return false;
  return token === undefined ? system?.origin !== "recovered" : token === bindingOf(record.state)?.token;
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
  return !spec.reuseHosts && members.some((member) => isDue(spec, member)) ? (spec.maxSurge ?? 1) : 0;
}

/** With no number on record, only the newest member's mark tells whether a roll has added a member. */
function sizeByMarks(spec: HostPoolSpec, members: readonly Member[]): number {
  const tokenOf = ({ record }: Member): string => bindingOf(record.state)?.token ?? "";
  const newest = members.reduce((a, b) => (a && tokenOf(a) >= tokenOf(b) ? a : b), members[0]);
  const marked = newest && poolSizeOf(newest.host, newest.record);
  const surge = members.length - (marked ?? members.length);
  return surge > 0 && surge <= mostSurge(spec, members) ? members.length - surge : members.length;
}

/** A pool that nothing gives a size never scales down: it grows by whoever joins it, apart from an update's surge. */
function keptSize({ spec, status }: HostPool, members: readonly Member[]): number {
  const assumed = status?.assumedReplicas;
  if (assumed === undefined) return Math.max(spec.autoscaling ? 0 : 1, sizeByMarks(spec, members));
  return Math.max(assumed, members.length - mostSurge(spec, members));
}

/** The size that the autoscaler has left the pool at, whatever the bounds are now. */
export function targetOf(pool: HostPool, active: readonly Member[]): number {
  const chosen = chosenAmong(active, pool);
  const staying = active.filter((member) => !chosen.has(member));
  const target = pool.status?.autoscaling?.target;
  if (target === undefined) return keptSize(pool, staying);
  // Members that only their marks told of came after the backup that this target is from. Adopted ones stay too.
  const seen = staying.filter(
    ({ system, record, health }) => system && record.state.kind !== "Vanished" && health !== "unknown",
  );
  const joined = seen.some(({ system }) => system?.origin !== "installed");
  return joined ? Math.max(target, seen.length - mostSurge(pool.spec, staying)) : target;
}

export function replicasOf(pool: HostPool, active: readonly Member[]): number {
  const { autoscaling, replicas } = pool.spec;
  return autoscaling ? withinBounds(autoscaling, targetOf(pool, active)) : (replicas ?? keptSize(pool, active));
}
