import {
  durationMs,
  emptyRecord,
  type Fleet,
  type Host,
  type HostPool,
  type HostSpec,
  keyOf,
  type ObjectResource,
  openingsOf,
  overwriteAllowed,
  sameData,
  type Wanted,
  want,
} from "@hostwright/core";
import { installChanges } from "./fields.ts";
import { disksOf, selects } from "./fleet.ts";
import type { FieldChange, PlanAction, PlanItem } from "./items.ts";
import { outgoingLines } from "./object-items.ts";

function isActedOn(
  { provider }: Pick<HostSpec, "provider">,
  paused: boolean | undefined,
  { hostProviders }: Fleet,
): boolean {
  return !paused && hostProviders.get(provider)?.spec.mode !== "Observe";
}

function replaces({ spec }: Host, fleet: Fleet): boolean {
  const runs = (spec.state ?? "Provisioned") === "Provisioned";
  return runs && spec.updatePolicy === "Replace" && isActedOn(spec, spec.paused, fleet);
}

function rolls({ spec }: HostPool, fleet: Fleet): boolean {
  return spec.strategy !== "OnDelete" && isActedOn(spec.template.spec, spec.paused, fleet);
}

/** What waited for the old windows may go at once under the new ones. */
function changesWindows(was: Host | HostPool, now: Host | HostPool): boolean {
  return was.spec.windows !== undefined && !sameData(was.spec.windows, now.spec.windows);
}

function doubt(about: Host | HostPool, action: PlanAction, condition: string, changes: FieldChange[] = []): PlanItem {
  const { provider } = about.kind === "Host" ? about.spec : about.spec.template.spec;
  return {
    action,
    kind: about.kind,
    name: about.metadata.name,
    provider,
    reason: `may destroy, if ${condition}`,
    changes,
  };
}

/** Whether the Host's machine is erased even if nothing says what it holds. */
function overwrites(host: Host, fleet: Fleet, now: number): boolean {
  const wanted = want(host, emptyRecord, fleet, []);
  if (wanted?.provider.kind !== "physical" || !["Provisioned", "Available"].includes(wanted.state)) return false;
  return isActedOn(host.spec, host.spec.paused, fleet) && overwriteAllowed({ wanted, now });
}

/** The base is supposed to be carried out, but a pause or a hold may have kept a machine from being erased. */
function whyHeldBack(was: Host, host: Host, before: Fleet, after: Fleet, now: number): string | undefined {
  const resumes = isActedOn(host.spec, host.spec.paused, after) && !isActedOn(was.spec, was.spec.paused, before);
  if (resumes && host.spec.state === "Available") return "it has a system that no pool keeps";
  return overwrites(host, after, now) && !overwrites(was, before, now) ? "it is still an unknown machine" : undefined;
}

function hostDoubts(host: Host, before: Fleet, after: Fleet, now: number): PlanItem[] {
  const was = before.hosts.get(host.metadata.name) ?? before.hosts.get(host.spec.previousName ?? "");
  if (!was) return [];
  const disks = (wanted: Wanted | undefined): string | undefined => wanted && disksOf(wanted, emptyRecord);
  const waited = !replaces(was, before) || changesWindows(was, host);
  if (replaces(host, after) && waited && (was.spec.state ?? "Provisioned") === "Provisioned")
    return [{ ...doubt(host, "replace", "it has drifted"), disks: disks(want(host, emptyRecord, after)) }];
  const heldBack = whyHeldBack(was, host, before, after, now);
  if (heldBack) return [{ ...doubt(host, "wipe", heldBack), disks: disks(want(host, emptyRecord, after)) }];

  const pool = [...before.pools.values()].find((it) => selects(it, was));
  if (!pool || !rolls(pool, before) || was.spec.state !== "Available" || host.spec.state !== "Available") return [];
  const claimed = { ...emptyRecord, member: { claim: pool.metadata.name } };
  const [from, to] = [want(was, claimed, before), want(host, claimed, before)];
  const changes = from && to ? installChanges(from, to) : [];
  const item = doubt(host, "replace", `pool ${pool.metadata.name} holds it`, changes);
  return changes.length > 0 ? [{ ...item, disks: disks(to) }] : [];
}

/** A member stays when its labels stop matching, so a pool can hold more hosts than its selector reaches. */
function mayHoldOthers(pool: HostPool, { hosts }: Fleet): boolean {
  const selected = [...hosts.values()].filter((host) => host.spec.state === "Available" && selects(pool, host));
  return pool.spec.hostSelector !== undefined && selected.length < (pool.spec.replicas ?? 0);
}

/** The reasons for which members may be replaced that were not until now. */
function newReplacements(was: HostPool, pool: HostPool, before: Fleet, after: Fleet, resumes: boolean): string[] {
  const { repair, spread, template, paused, maxAge } = pool.spec;
  const waited = !rolls(was, before) || changesWindows(was, pool);
  const sooner = durationMs(maxAge, Infinity) < durationMs(was.spec.maxAge, Infinity);
  const repairs = repair && isActedOn(template.spec, paused, after) && (resumes || !sameData(repair, was.spec.repair));
  const left = was.spec.spread?.locations?.filter((location) => !spread?.locations?.includes(location)) ?? [];
  return [
    ...(rolls(pool, after) && waited ? ["outdated members"] : []),
    ...(rolls(pool, after) && maxAge && (waited || sooner) ? [`members older than ${maxAge}`] : []),
    ...(rolls(pool, after) && left.length > 0 ? [`members in ${left.join(" or ")}`] : []),
    ...(repairs ? ["unhealthy members"] : []),
  ];
}

/** An autoscaled pool may be as small as its `min`. */
function growthDoubts(was: HostPool, pool: HostPool): PlanItem[] {
  const least = pool.spec.autoscaling?.min ?? pool.spec.replicas ?? 0;
  const count = least - (was.spec.autoscaling?.min ?? least);
  const reason = `may create up to this many, if it has fewer than ${least} members`;
  return count > 0 ? [{ ...doubt(pool, "create", ""), reason, count }] : [];
}

function poolDoubts(pool: HostPool, before: Fleet, after: Fleet): PlanItem[] {
  const was = before.pools.get(pool.metadata.name) ?? before.pools.get(pool.spec.previousName ?? "");
  if (!was) return [];
  const { autoscaling, hostSelector, template, paused } = pool.spec;
  const replicas = autoscaling?.max ?? pool.spec.replicas;
  const resumes =
    isActedOn(template.spec, paused, after) && !isActedOn(was.spec.template.spec, was.spec.paused, before);
  const most = was.spec.autoscaling?.max ?? was.spec.replicas ?? Infinity;
  const uncounted = was.spec.replicas === undefined || was.spec.autoscaling !== undefined || mayHoldOthers(was, before);
  const mayShrink = replicas !== undefined && (resumes || (replicas < most && uncounted));
  const due = newReplacements(was, pool, before, after, resumes);
  return [
    ...(due.length > 0 ? [doubt(pool, "replace", `it has ${due.join(", or ")}`)] : []),
    ...(mayShrink ? [doubt(pool, hostSelector ? "wipe" : "delete", `it has more than ${replicas} members`)] : []),
    ...growthDoubts(was, pool),
  ];
}

/** What two revisions cannot tell: whether a server has drifted, is unwell or is held, and which members a pool has. */
export function doubtsBetween(before: Fleet, after: Fleet, now: number): PlanItem[] {
  return [
    ...[...after.hosts.values()].flatMap((host) => hostDoubts(host, before, after, now)),
    ...[...new Set(after.pools.values())].flatMap((pool) => poolDoubts(pool, before, after)),
  ];
}

/** Whether an object that the base lacks would destroy servers that it found under its name. */
function destroysWhatItFinds({ kind, name }: PlanItem, before: Fleet, after: Fleet): boolean {
  const [had, has] = kind === "HostPool" ? [before.pools, after.pools] : [before.hosts, after.hosts];
  const object = kind === "HostPool" || kind === "Host" ? has.get(name) : undefined;
  if (!object || had.has(name) || had.has(object.spec.previousName ?? "")) return false;
  return object.kind === "HostPool" || object.spec.state === "Absent" || replaces(object, after);
}

/** A Host or pool that was removed earlier may have left servers running, of which the base says nothing. */
export function withLeftovers(item: PlanItem, before: Fleet, after: Fleet): PlanItem {
  if (!destroysWhatItFinds(item, before, after)) return item;
  return { ...item, reason: `${item.reason}; it may destroy what an earlier ${item.kind} of this name left running` };
}

function mayChange({ kind, metadata, spec }: ObjectResource, condition: string, edits: string[]): PlanItem[] {
  const about = { kind, name: metadata.name, provider: spec.provider };
  return edits.length > 0
    ? [{ ...about, action: "update", reason: `may change, if ${condition}`, changes: [], edits }]
    : [];
}

/** Two revisions do not tell which id a removed object has, so any that is newly adopted may be that one. */
function renameDoubts(object: ObjectResource, before: Fleet, after: Fleet): PlanItem[] {
  const { adopt, provider } = object.spec;
  const asked = openingsOf(object);
  return [...before.objects.values()].flatMap((was) => {
    const alike = was.kind === object.kind && was.spec.provider === provider && !after.objects.has(keyOf(was));
    // What was adopted keeps the rules that its new name never asked for.
    if (!adopt || !alike || was.spec.adopt) return [];
    const had = openingsOf(was);
    const closed = had.filter((opening) => !asked.includes(opening)).map((opening) => `closes ${opening}`);
    return mayChange(object, `it is ${was.metadata.name} under a new name`, [...closed, ...outgoingLines(had, asked)]);
  });
}

/** The rules and ports that may open or close though no spec's own edit says so. */
export function objectDoubtsBetween(before: Fleet, after: Fleet): PlanItem[] {
  return [...after.objects.values()].flatMap((object) => {
    const was = before.objects.get(keyOf(object));
    if (!isActedOn(object.spec, object.spec.paused, after)) return [];
    if (!was) return renameDoubts(object, before, after);
    if (isActedOn(was.spec, was.spec.paused, before)) return [];
    const asked = openingsOf(object);
    const allOut = object.kind === "HostFirewall" && !object.spec.rules.some(({ direction }) => direction === "out");
    const opened = [...asked, ...(allOut ? ["all outgoing traffic"] : [])].map((opening) => `opens ${opening}`);
    return mayChange(object, "it was edited while nothing was done to it", opened);
  });
}
