import { emptyRecord, type Fleet, type Host, type HostPool, type HostSpec, type Wanted, want } from "@hostwright/core";
import { installChanges } from "./fields.ts";
import { disksOf, selects } from "./fleet.ts";
import type { FieldChange, PlanAction, PlanItem } from "./items.ts";

function isActedOn({ provider }: HostSpec, paused: boolean | undefined, { hostProviders }: Fleet): boolean {
  return !paused && hostProviders.get(provider)?.spec.mode !== "Observe";
}

function replaces({ spec }: Host, fleet: Fleet): boolean {
  const runs = (spec.state ?? "Provisioned") === "Provisioned";
  return runs && spec.updatePolicy === "Replace" && isActedOn(spec, spec.paused, fleet);
}

function rolls({ spec }: HostPool, fleet: Fleet): boolean {
  return spec.strategy !== "OnDelete" && isActedOn(spec.template.spec, spec.paused, fleet);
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

function hostDoubts(host: Host, before: Fleet, after: Fleet): PlanItem[] {
  const was = before.hosts.get(host.metadata.name) ?? before.hosts.get(host.spec.previousName ?? "");
  if (!was) return [];
  const disks = (wanted: Wanted | undefined): string | undefined => wanted && disksOf(wanted, emptyRecord);
  if (replaces(host, after) && !replaces(was, before) && (was.spec.state ?? "Provisioned") === "Provisioned")
    return [{ ...doubt(host, "replace", "it has drifted"), disks: disks(want(host, emptyRecord, after)) }];

  const pool = [...before.pools.values()].find((it) => selects(it, was));
  if (!pool || !rolls(pool, before) || was.spec.state !== "Available" || host.spec.state !== "Available") return [];
  const claimed = { ...emptyRecord, member: { claim: pool.metadata.name } };
  const [from, to] = [want(was, claimed, before), want(host, claimed, before)];
  const changes = from && to ? installChanges(from, to) : [];
  const item = doubt(host, "replace", `pool ${pool.metadata.name} holds it`, changes);
  return changes.length > 0 ? [{ ...item, disks: disks(to) }] : [];
}

function poolDoubts(pool: HostPool, before: Fleet, after: Fleet): PlanItem[] {
  const was = before.pools.get(pool.metadata.name) ?? before.pools.get(pool.spec.previousName ?? "");
  if (!was) return [];
  const { replicas, hostSelector, template, paused } = pool.spec;
  const resumes =
    isActedOn(template.spec, paused, after) && !isActedOn(was.spec.template.spec, was.spec.paused, before);
  const mayShrink = replicas !== undefined && (was.spec.replicas === undefined || resumes);
  return [
    ...(rolls(pool, after) && !rolls(was, before) ? [doubt(pool, "replace", "it has outdated members")] : []),
    ...(mayShrink ? [doubt(pool, hostSelector ? "wipe" : "delete", `it has more than ${replicas} members`)] : []),
  ];
}

/** What two revisions cannot tell: whether a server has drifted, how large a pool is, and which hosts it holds. */
export function doubtsBetween(before: Fleet, after: Fleet): PlanItem[] {
  return [
    ...[...after.hosts.values()].flatMap((host) => hostDoubts(host, before, after)),
    ...[...new Set(after.pools.values())].flatMap((pool) => poolDoubts(pool, before, after)),
  ];
}
