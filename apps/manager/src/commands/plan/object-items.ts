import {
  type CloudObject,
  conditionOf,
  describeEdit,
  describeRule,
  type Edit,
  type Fleet,
  type HostLoadBalancer,
  isObjectResource,
  isRemoved,
  keyOf,
  type ObjectChange,
  type ObjectResource,
  objectRecordOf,
  openingsOf,
  poolLabel,
  type Resource,
  rulesOf,
  selects,
} from "@hostwright/core";
import type { ObjectView } from "@hostwright/engine";
import { plural } from "../../cli/style.ts";
import { groupBy } from "../../view/groups.ts";
import { specChanges } from "./fields.ts";
import type { Decided } from "./host-items.ts";
import type { PlanItem } from "./items.ts";

/** What the plan says of the hosts, on which a balancer's targets and a group's end depend. */
export interface HostOutlook {
  readonly fleet: Fleet;
  readonly hosts: readonly Decided[];
  readonly items: readonly PlanItem[];
}

function about(resource: ObjectResource): Pick<PlanItem, "kind" | "name" | "provider" | "id" | "changes"> {
  const { kind, metadata, spec, status } = resource;
  return { kind, name: metadata.name, provider: spec.provider, id: status?.id, changes: [] };
}

/** The first `out` rule shuts out all that it does not name, and with the last one all passes again. */
export function outgoingLines(before: readonly string[], after: readonly string[]): string[] {
  const [was, is] = [before, after].map((rules) => rules.some((rule) => rule.startsWith("out ")));
  return was === is ? [] : [is ? "closes all other outgoing traffic" : "opens all outgoing traffic"];
}

function ruleLines(resource: ObjectResource, { rules = [] }: CloudObject, edits: readonly Edit[]): string[] {
  if (resource.kind !== "HostFirewall") return [];
  const closed = new Set(edits.flatMap((edit) => (edit.kind === "closeRule" ? describeRule(edit.rule) : [])));
  const before = rules.map(describeRule);
  const after = [...before.filter((rule) => !closed.has(rule)), ...rulesOf(resource.spec.rules).map(describeRule)];
  return outgoingLines(before, after);
}

/** A host that goes down leaves its balancers and comes back, which its own item stands for. */
function targetLines(balancer: HostLoadBalancer, edits: readonly Edit[], { fleet, hosts }: HostOutlook): string[] {
  const busy = new Set(
    hosts.flatMap(({ host, purpose }) => (purpose && purpose.verb !== "none" ? host.metadata.name : [])),
  );
  const moves = edits.flatMap((edit) => {
    if (edit.kind !== "addTarget" && edit.kind !== "removeTarget") return [];
    const name =
      edit.kind === "addTarget"
        ? edit.target.host
        : balancer.status?.targets?.find(
            ({ serverId, address }) => serverId === edit.target.serverId && address === edit.target.address,
          )?.host;
    if (name === undefined) return { text: describeEdit(edit) };
    const pool = fleet.hosts.get(name)?.status?.pool;
    if (edit.kind === "removeTarget" && busy.has(name) && selects(balancer, name, pool, fleet)) return [];
    const verb = edit.kind === "addTarget" ? "adds" : "removes";
    return pool === undefined ? { text: `${verb} the target ${name}` } : { text: verb, pool };
  });
  return [...groupBy(moves, (move) => JSON.stringify(move)).values()].flatMap(([first, ...rest]) =>
    first?.pool ? `${first.text} ${plural(rest.length + 1, "target")} of pool ${first.pool}` : (first?.text ?? []),
  );
}

function editsOf({ resource, purpose, object }: ObjectView, outlook: HostOutlook): Pick<PlanItem, "changes" | "edits"> {
  const all = purpose?.edits ?? [];
  const edits = [
    ...all.filter(({ kind }) => kind.endsWith("Rule") || kind === "closePort").map(describeEdit),
    ...(object ? ruleLines(resource, object, all) : []),
    ...(resource.kind === "HostLoadBalancer" ? targetLines(resource, all, outlook) : []),
  ];
  const changes = all.flatMap((edit) => {
    if (edit.kind !== "change") return [];
    const { field, from, to } = edit.change;
    return { field, from, to };
  });
  return { changes, edits: edits.length > 0 ? edits : undefined };
}

function madeWith(resource: ObjectResource): Pick<PlanItem, "changes" | "edits"> {
  const openings = openingsOf(resource);
  return {
    changes: specChanges(undefined, resource).filter(({ field }) => field !== "provider" && field !== "rules"),
    edits:
      resource.kind === "HostFirewall"
        ? [...openings.map((rule) => `opens ${rule}`), ...outgoingLines([], openings)]
        : undefined,
  };
}

function deletion({ resource, object, summary }: ObjectView): PlanItem {
  const { rules = [], ports = [], addresses = [] } = object ?? {};
  const edits = [...rules.map(describeRule), ...ports.map((port) => `port ${port}`)].map((it) => `closes ${it}`);
  const cause = isRemoved(resource) ? "it is removed, and its deletionPolicy is Delete" : "no member is left in it";
  const inUse = summary?.reason === "InUse" && !resource.status?.hold;
  const isBalancer = resource.kind === "HostLoadBalancer";
  return {
    ...about(resource),
    action: "delete",
    reason: [
      cause,
      ...(inUse ? ["that waits for as long as anything uses or names it"] : []),
      ...(isBalancer ? ["its address is lost for good"] : []),
    ].join("; "),
    edits: edits.length > 0 ? edits : undefined,
    addresses: isBalancer ? addresses.map(({ address }) => address) : undefined,
  };
}

/** The engine deletes a group only once it is empty, which a plan does not get to see. */
function isEmptied({ resource, object }: ObjectView, { fleet, hosts, items }: HostOutlook): boolean {
  if (resource.kind !== "HostPlacementGroup") return false;
  const pool = fleet.pools.get(resource.metadata.labels?.[poolLabel] ?? "");
  const leaving = new Set(
    items
      .filter(({ action }) => action === "delete" || (action === "replace" && !pool?.spec.spread?.hosts))
      .flatMap(({ kind, name }) => (kind === "Host" ? name : [])),
  );
  const seated = hosts.filter(({ wanted }) => wanted?.objects.some((it) => keyOf(it) === keyOf(resource)));
  // Once a pool stops spreading, its Hosts name no group, though their servers are still in one.
  const inside = new Set(object?.usedBy.map(({ serverId }) => serverId));
  const members = [...seated, ...hosts.filter(({ server }) => server && inside.has(server.id))];
  return members.length > 0 && members.every(({ host }) => leaving.has(host.metadata.name));
}

/** What is in use now may be free by the end of the sync, and a fault or an awaited object may clear. */
function isStopped({ resource, summary }: ObjectView): boolean {
  const { failure, urgentFailure } = objectRecordOf(resource);
  const passing = ["InUse", "WaitingForObject", (failure ?? urgentFailure)?.fault.class];
  return summary?.severity === "blocked" && !resource.status?.hold && !passing.includes(summary.reason);
}

function purposeItem(view: ObjectView, outlook: HostOutlook): PlanItem | undefined {
  const { resource, purpose, summary, object } = view;
  const { state } = objectRecordOf(resource);
  if (isStopped(view))
    return { ...about(resource), action: "blocked", reason: `${summary?.reason}: ${summary?.message}` };
  if (!purpose) return undefined;
  if (purpose.verb === "delete" || (object && isEmptied(view, outlook))) return deletion(view);
  if (purpose.verb === "create" || purpose.verb === "recreate") {
    const wasThere = state.kind === "Vanished" ? "it is gone, and a new one has another address" : undefined;
    return { ...about(resource), ...madeWith(resource), action: "create", reason: wasThere ?? "it does not exist" };
  }
  if (object?.state === "failed" && "madeAt" in state && state.madeAt !== undefined)
    return { ...about(resource), action: "replace", reason: "it failed before it was ever used" };
  const item = { ...about(resource), ...editsOf(view, outlook) };
  if (purpose.verb === "adopt") return { ...item, action: "adopt", reason: "it is taken over, and gets the mark" };
  return item.edits || item.changes.length > 0
    ? { ...item, action: "update", reason: "it can change in place" }
    : undefined;
}

/** Whether this plan takes away every server that uses the object or is its target. */
function isFreed({ object, purpose }: ObjectView, { items }: HostOutlook): boolean {
  const leaving = new Set([
    ...items.flatMap(({ action, serverId }) => (action === "delete" ? (serverId ?? []) : [])),
    ...(purpose?.edits ?? []).flatMap((edit) =>
      edit.kind === "removeTarget" ? (edit.target.serverId ?? edit.target.address) : [],
    ),
  ]);
  const { usedBy = [], targets = [] } = object ?? {};
  const users = [...usedBy.map(({ serverId }) => serverId), ...targets.map((it) => it.serverId ?? it.address)];
  return users.every((user) => leaving.has(user));
}

function driftItems(view: ObjectView, outlook: HostOutlook): PlanItem[] {
  const { resource, purpose } = view;
  if (!conditionOf(resource.status, "Drifted")) return [];
  const { drift = [], onceUnused = [] } = purpose ?? {};
  const itemOf = (action: PlanItem["action"], reason: string, changes: readonly ObjectChange[]): PlanItem[] =>
    changes.length > 0
      ? [{ ...about(resource), action, reason, changes: changes.map(({ field, from, to }) => ({ field, from, to })) }]
      : [];
  const lasting = drift.filter((change) => !onceUnused.includes(change));
  return [
    ...itemOf("drift", `that would take a new ${resource.kind}, so it is never done`, lasting),
    ...(isFreed(view, outlook)
      ? itemOf("update", "it changes in place once nothing uses it", onceUnused)
      : itemOf("drift", "it is left as it is for as long as it is in use", onceUnused)),
  ];
}

/** What the engine means to do to a network, firewall, placement group or load balancer, and what it leaves different. */
export function objectItems(view: ObjectView, outlook: HostOutlook): PlanItem[] {
  const { hold } = view.resource.status ?? {};
  const item = purposeItem(view, outlook);
  return [
    ...(item ? [{ ...item, held: hold && { reason: hold.reason, message: hold.message } }] : []),
    ...driftItems(view, outlook),
  ];
}

/** The objects that this revision lets go of. One that is adopted under another name is kept. */
export function retainedItems(before: readonly Resource[], { objects }: Fleet): PlanItem[] {
  const identityOf = ({ kind, spec, status }: ObjectResource): string => `${kind}/${spec.provider}/${status?.id}`;
  const kept = new Set([...objects.values()].map(identityOf));
  return before
    .filter(isObjectResource)
    .filter((was) => !objects.has(keyOf(was)) && was.status?.id !== undefined && !kept.has(identityOf(was)))
    .map((was) => ({ ...about(was), action: "orphan", reason: "it is removed, and stays at the provider as it is" }));
}
