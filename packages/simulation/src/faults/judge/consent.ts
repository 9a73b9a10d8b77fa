import { conditionOf, durationMs, type HostPoolSpec, type HostSpec, hour, minute, second } from "@hostwright/core";
import { type Case, inForce, isKnown } from "./case.ts";
import { needsService } from "./firmware.ts";
import type { System } from "./systems.ts";
import type { Revision } from "./wishes.ts";

/** A way in which people have given a system up. */
export type Cause = "unwanted" | "removed" | "outdated" | "requested" | "surplus" | "ill" | "overwritable" | "approved";

function when(condition: unknown, cause: Cause): Cause[] {
  return condition ? [cause] : [];
}

/** Whether the revision lets Hostwright write to this host's server at all. */
export function isManaged(host: string | undefined, { provider, hosts }: Revision): boolean {
  return provider !== undefined && provider.mode !== "Observe" && !hosts.get(host ?? "")?.spec.paused;
}

export function isApproved({ wishes }: Case, host: string | undefined, ...reasons: string[]): boolean {
  return wishes.of(host ?? "").approvals.some(({ reason }) => reasons.includes(reason));
}

/** Where removals arrive one by one, the next may be the HostProvider's, which keeps everything. */
export function isJustRemoved(
  { world, wishes }: Case,
  entryIn: (revision: Revision) => { readonly removed: boolean } | undefined,
): boolean {
  const lately = wishes.since(world.clock.now() - 25 * second).map((revision) => entryIn(revision)?.removed);
  return !world.store.atomicApply && lately[0] === false && lately.at(-1) === true;
}

function isSpared(c: Case, system: System): boolean {
  return isKnown(c, c.wishes.of(system.host ?? "").forgotten) || isKnown(c, system.asideAt);
}

function isUnknown({ markLost, recordLost }: System): boolean {
  return markLost && recordLost;
}

/** Whether a date in the inventory gives up a machine that nothing vouches for. */
function mayOverwrite(c: Case, spec: HostSpec, { provider }: Revision): boolean {
  return [spec.overwriteUntil, provider?.overwriteUntil].some(
    (date) => date && !isKnown(c, Date.parse(date) + 24 * hour),
  );
}

/** These holds say what would be lost. An approval is for the `state` that was asked for when it was given. */
function isGivenUpByApproval({ wishes }: Case, { host = "" }: System, spec: HostSpec | undefined): boolean {
  const { approvals } = wishes.of(host);
  return approvals.some(
    ({ reason, state }) => /^(UnknownMachine|Retained|MayHoldData)$/.test(reason) && state === spec?.state,
  );
}

/** A `forget` that has reached the mark outlasts its Host, so one that is put back may still say so. */
function isShownForgotten({ systems }: Case, host: string | undefined): boolean {
  return conditionOf(systems.statusOf(host), "Ready")?.reason === "Forgotten";
}

/** The members that a pool has and means to keep. One that has vanished counts until its Host says so. */
export function keptMembers(c: Case, pool: string): System[] {
  return c.systems.membersOf(pool).filter(({ host, going, vanished, server, chosen }) => {
    const listed = c.wishes.current.hosts.get(host ?? "")?.removed !== true;
    const missed = vanished && c.systems.statusOf(host)?.serverId !== server?.id;
    if (chosen === "surely") return false;
    return listed && !going && !missed && !isKnown(c, c.wishes.of(host ?? "").forgotten) && !isShownForgotten(c, host);
  });
}

/** Age counts from the decision to install, which comes before the vendor hears of it. */
export function isAged({ world }: Case, { bornAt }: System, { maxAge }: HostPoolSpec): boolean {
  return maxAge !== undefined && world.clock.now() - bornAt >= durationMs(maxAge, 0) - hour;
}

/** Whether it has been ill for as long as repair waits, and is so still or has only just recovered. */
function needsRepair(c: Case, { illness }: System, { repair }: HostPoolSpec): boolean {
  if (!repair || !illness) return false;
  const lasted = illness.to - illness.from + minute >= durationMs(repair.after, 0);
  return lasted && c.world.clock.now() - illness.to < 2 * minute;
}

/** Where every member fell ill at once, the fault is unlikely to be in any one of them. */
function isPoolWide(c: Case, { illness }: System, pool: string): boolean {
  const members = c.systems.membersOf(pool);
  const shares = (member: System): boolean => {
    const { maintenance, forgotten } = c.wishes.of(member.host ?? "");
    const minded = (maintenance ?? forgotten ?? member.asideAt) === undefined && !member.vanished;
    return minded && member.illness?.from === illness?.from && !c.systems.isWell(member);
  };
  return members.length > 1 && members.every(shares);
}

function poolCauses(c: Case, system: System, pool: string, revision: Revision): Cause[] {
  const applied = revision.pools.get(pool);
  if (!applied) return [];
  const { spec, removed } = applied;
  if (removed) return when(spec.deletionPolicy === "Delete", "removed");
  if (spec.paused || isKnown(c, c.wishes.of(system.host ?? "").maintenance)) return [];
  const others = keptMembers(c, pool).filter((member) => member !== system);
  return [
    ...when(system.chosen || others.length >= (spec.replicas ?? Infinity), "surplus"),
    ...when(spec.strategy !== "OnDelete" && c.systems.isOutdated(system, spec.template.spec), "outdated"),
    ...when(isAged(c, system, spec), "outdated"),
    ...when(needsRepair(c, system, spec) && !isPoolWide(c, system, pool), "ill"),
  ];
}

function causesUnder(c: Case, system: System, revision: Revision): Cause[] {
  if (system.host === undefined || !isManaged(system.host, revision)) return [];
  const host = revision.hosts.get(system.host);
  if (host?.spec.state === "Inspected" && !host.removed) return [];
  if (system.maintained && !host?.removed) return [];
  const approved = when(isGivenUpByApproval(c, system, host?.spec), "approved");
  if (host?.removed && host.spec.deletionPolicy !== "Delete") return approved;
  if (host && isUnknown(system) && !host.spec.adopt) {
    return [...approved, ...when(mayOverwrite(c, host.spec, revision), "overwritable")];
  }
  const asked = [
    ...approved,
    ...when(host?.removed, "removed"),
    ...when(host?.spec.state === "Absent", "unwanted"),
    ...when(c.wishes.of(system.host).replace, "requested"),
  ];
  if (system.pool) return [...asked, ...poolCauses(c, system, system.pool, revision)];
  return [
    ...asked,
    ...when(host?.spec.state === "Available", "unwanted"),
    ...when(host?.spec.updatePolicy === "Replace" && c.systems.isOutdated(system, host.spec), "outdated"),
  ];
}

/** Every way in which the inventory in force, a request or an approval gives this system up. */
export function causesToDestroy(c: Case, system: System): Cause[] {
  if (isSpared(c, system)) return [];
  return [...new Set(inForce(c).flatMap((revision) => causesUnder(c, system, revision)))];
}

/** Whether somebody has asked for something that needs this system rebooted or switched off. */
export function mayStop(c: Case, system: System, forService = true): boolean {
  if (system.host === undefined || isSpared(c, system)) return false;
  const { reboots, powerOff } = c.wishes.of(system.host);
  const asked = (revision: Revision): boolean => {
    const spec = revision.hosts.get(system.host ?? "")?.spec;
    if (isGivenUpByApproval(c, system, spec)) return true;
    if (spec && isUnknown(system) && !spec.adopt) return mayOverwrite(c, spec, revision);
    if (forService && needsService(c, system, revision)) return true;
    return (reboots > 0 && !system.maintained) || powerOff === true || spec?.powered === false;
  };
  return inForce(c).some((revision) => isManaged(system.host, revision) && asked(revision));
}

/** Whether somebody has asked for something that needs this system's pods to leave. */
export function mayDrain(c: Case, system: System): boolean {
  const maintained = c.wishes.of(system.host ?? "").maintenance !== undefined;
  if (maintained && inForce(c).some((revision) => isManaged(system.host, revision))) return true;
  return (
    system.going !== undefined || causesToDestroy(c, system).length > 0 || mayStop(c, system) || mayResize(c, system)
  );
}

/** Whether a named host is to be stopped for another size. */
export function mayResize(c: Case, system: System): boolean {
  if (system.pool || system.maintained || isSpared(c, system)) return false;
  return inForce(c).some((revision) => {
    const spec = revision.hosts.get(system.host ?? "")?.spec;
    return isManaged(system.host, revision) && spec?.updatePolicy === "Replace" && c.systems.hasOtherSize(system, spec);
  });
}
