import {
  differences,
  type Effect,
  emptyRecord,
  type Fleet,
  fieldsWith,
  type Host,
  matchesSelector,
  type Wanted,
  want,
} from "@hostwright/core";
import { installChanges, newFields, specChanges, type Written } from "./fields.ts";
import { disksOf } from "./fleet.ts";
import { erasing, type FieldChange, type PlanAction, type PlanItem } from "./items.ts";

/** A Host in one of the two revisions. */
export interface Version {
  readonly host: Host;
  readonly wanted: Wanted;
}

export function versionOf(host: Host, fleet: Fleet): Version | undefined {
  const wanted = want(host, emptyRecord, fleet);
  return wanted && { host, wanted };
}

export function blockChanges(before: Written, after: Written, effect: Effect): FieldChange[] {
  return differences(fieldsWith(before, effect), fieldsWith(after, effect));
}

function item({ host, wanted }: Version, action: PlanAction, reason: string, changes: FieldChange[] = []): PlanItem {
  const disks = erasing.includes(action) ? disksOf(wanted, emptyRecord) : undefined;
  return { action, kind: "Host", name: host.metadata.name, provider: host.spec.provider, reason, changes, disks };
}

export function removedHost(before: Version): PlanItem {
  if (before.wanted.state === "Absent") return item(before, "record", "it is removed, and had no server");
  return before.host.spec.deletionPolicy === "Delete"
    ? item(before, "delete", "it is removed, with deletionPolicy Delete")
    : item(before, "orphan", "it is removed, and its server keeps running");
}

function towardsState(after: Version, before: Version | undefined): PlanItem {
  const { state, spec } = after.wanted;
  const from = before?.wanted.state;
  const changes = from ? [{ field: "state", from, to: state }] : [];
  if (state === "Absent")
    return item(
      after,
      "delete",
      from ? "its state is Absent" : "its state is Absent, so a server with its mark goes",
      changes,
    );
  const unbound = from === undefined || from === "Absent" || from === "Inspected";
  if (state === "Inspected") {
    return unbound
      ? item(after, "inspect", "its state is Inspected", changes)
      : item(after, "record", "it is left as it is", changes);
  }
  if (spec.adopt && unbound) return item(after, "adopt", "it is taken over as it is", changes);
  if (state === "Available") return item(after, "wipe", "its state is Available", changes);
  return item(after, "create", from ? "its state is Provisioned" : "it is new", [
    ...changes,
    ...newFields(after.wanted),
  ]);
}

const inPlace = /^(powered|previousName|node\.(labels|annotations|taints))(\.|$)/;
const atInstall = /^(userData|networkData|vars|hostname|node\.join)(\.|$)/;

function inService(before: Version, after: Version): PlanItem[] {
  const { provider, spec, state } = after.wanted;
  const replaces = spec.updatePolicy === "Replace";
  const installs = state === "Provisioned" ? installChanges(before.wanted, after.wanted) : [];
  const reboots = blockChanges(before.wanted, after.wanted, "reboot");
  const common = specChanges(before.host, after.host).filter(
    ({ field }) => !field.startsWith(`${provider.type}.`) && !(installs.length > 0 && atInstall.test(field)),
  );
  const updates = [
    ...blockChanges(before.wanted, after.wanted, "inPlace"),
    ...(replaces ? reboots : []),
    ...common.filter(({ field, to }) => inPlace.test(field) && (field !== "previousName" || to !== undefined)),
  ];
  const settings = [
    ...blockChanges(before.wanted, after.wanted, "none"),
    ...common.filter(({ field }) => !inPlace.test(field)),
  ];
  const serverItems =
    replaces && installs.length > 0
      ? [item(after, "replace", "an install-time field changed, with updatePolicy Replace", [...installs, ...updates])]
      : [
          item(
            after,
            "update",
            replaces && reboots.length > 0 ? "it can change in place, with a reboot" : "it can change in place",
            updates,
          ),
          item(
            after,
            "drift",
            "it cannot change in place; set updatePolicy: Replace, or run `hostwright replace`",
            replaces ? [] : [...installs, ...reboots],
          ),
        ];
  return [...serverItems, item(after, "record", "no server changes for this", settings)].filter(
    ({ changes }) => changes.length > 0,
  );
}

/** Which hosts a pool holds is not in the inventory, so this is what happens to one that it may hold. */
function ifClaimed(before: Version, after: Version, fleet: Fleet): PlanItem | undefined {
  const { metadata, spec } = after.host;
  const pool = [...fleet.pools.values()].find(
    ({ spec: { template, hostSelector } }) =>
      template.spec.provider === spec.provider && hostSelector && matchesSelector(hostSelector, metadata.labels),
  );
  if (!pool || spec.state !== "Available") return undefined;
  const [was, now] = [before, after].map(({ host }) =>
    want(host, { ...emptyRecord, member: { claim: pool.metadata.name } }, fleet),
  );
  const changes = was && now ? installChanges(was, now) : [];
  const action = pool.spec.strategy === "OnDelete" ? "drift" : "replace";
  return changes.length > 0
    ? item(after, action, `it is outdated, if pool ${pool.metadata.name} holds it`, changes)
    : undefined;
}

/** What a change to a Host does, supposing that the fleet is as the earlier revision describes it. */
export function changedHost(before: Version | undefined, after: Version, fleet: Fleet): PlanItem[] {
  if (!before) return [towardsState(after, undefined)];
  if (before.wanted.state === "Absent") {
    return after.wanted.state === "Absent" ? [] : [towardsState(after, before)];
  }
  const moved = [
    ...differences({ provider: before.host.spec.provider }, { provider: after.host.spec.provider }),
    ...blockChanges(before.wanted, after.wanted, "identity"),
  ];
  if (moved.length > 0) return [item(after, "blocked", "this cannot change while the host has a server", moved)];
  if (before.wanted.state !== after.wanted.state) return [towardsState(after, before)];
  const rolled = ifClaimed(before, after, fleet);
  return rolled ? [rolled] : inService(before, after);
}
