import { canonical, type Fleet, fleetOf, hour, keyOf, type Providers, type Resource, sameData } from "@hostwright/core";
import { groupBy } from "../../view/groups.ts";
import { specChanges } from "./fields.ts";
import { type FieldChange, inOrder, type Plan, type PlanItem } from "./items.ts";
import { type BlindAccount, describeBlind, type RehearsedPlan, rehearsePlan } from "./live.ts";
import { doubtsBetween, objectDoubtsBetween, withLeftovers } from "./offline-doubts.ts";
import { buildFleet, inTime, supposedPorts } from "./supposed-fleet.ts";

interface Edit {
  readonly was?: Resource;
  readonly now?: Resource;
}

function editsBetween(base: readonly Resource[], revision: readonly Resource[]): Map<string, Edit> {
  const edits = new Map<string, Edit>(base.map((was) => [keyOf(was), { was }]));
  for (const now of revision) {
    const was = edits.get(keyOf(now))?.was;
    if (sameData(was?.spec, now.spec) && sameData(was?.metadata.labels, now.metadata.labels)) edits.delete(keyOf(now));
    else edits.set(keyOf(now), { was, now });
  }
  return edits;
}

function keyOfItem({ kind, name }: PlanItem): string {
  return keyOf({ kind, metadata: { name } });
}

/** Ids and addresses are made up. */
function withoutIds({ serverId, id, addresses, held, reason, ...item }: PlanItem): PlanItem {
  const plain = (text: string): string => {
    if (id) return [" ", ":", "."].reduce((it, end) => it.replaceAll(` ${id}${end}`, ` ${item.name}${end}`), text);
    return serverId ? text.replaceAll(`Server ${serverId}`, "Its server") : text;
  };
  return { ...item, reason: plain(reason), held: held && { ...held, message: plain(held.message) } };
}

/** Only the provider can tell whether a subnet is in use, or whether a setting would cost a balancer its address. */
function qualified(item: PlanItem): PlanItem {
  const isSetting = ({ field }: FieldChange): boolean => !field.startsWith("port ");
  const doubtful = item.id !== undefined && item.action === "update" && item.changes.some(isSetting);
  return doubtful ? { ...item, reason: "it changes in place, unless that would lose an address or a range" } : item;
}

/** Which servers a pool has is made up too, so they are counted, if the base gives their number, and not named. */
function counted(members: readonly PlanItem[], { pools }: Fleet): PlanItem[] {
  const alike = groupBy(members, ({ name, ...item }) => canonical(item));
  return [...alike.values()].flatMap(([first, ...rest]): PlanItem[] => {
    if (!first?.pool) return [];
    const { pool, ...item } = first;
    // How many an autoscaled pool lacks is a doubt.
    if (item.action === "create" && pools.get(pool)?.spec.autoscaling) return [];
    const uncounted = pools.has(pool) && pools.get(pool)?.spec.replicas === undefined && item.action !== "create";
    const size = uncounted ? { reason: `${item.reason}; this is so for every member` } : { count: rest.length + 1 };
    return [{ ...item, kind: "HostPool", name: pool, ...size }];
  });
}

/** A stand-in always answers, so an account that cannot be used was edited in a way that the engine refuses. */
function refusedEdit(edits: ReadonlyMap<string, Edit>, { provider: name, reason }: BlindAccount): PlanItem[] {
  const { was, now } = edits.get(keyOf({ kind: "HostProvider", metadata: { name } })) ?? {};
  return now ? [{ action: "blocked", kind: now.kind, name, reason, changes: specChanges(was, now) }] : [];
}

/** So that no edit reads as "No changes." */
function recorded(edits: ReadonlyMap<string, Edit>, items: readonly PlanItem[]): PlanItem[] {
  const told = new Set(items.map(keyOfItem));
  return [...edits].flatMap(([key, { was, now }]): PlanItem[] => {
    const resource = now ?? was;
    if (!resource || told.has(key)) return [];
    const reason = was && now ? "no server changes for this" : now ? "it is new" : "it is removed";
    const changes = was && now ? specChanges(was, now) : [];
    return [{ action: "record", kind: resource.kind, name: resource.metadata.name, reason, changes }];
  });
}

/** The stand-ins' ages are made up, so what `maxAge` may do is left to the doubts. */
function ageless(resource: Resource): Resource {
  return resource.kind === "HostPool" ? { ...resource, spec: { ...resource.spec, maxAge: undefined } } : resource;
}

/** What a revision changes: the engine builds the base among stand-ins for the vendors, and plans from there. */
export async function planOffline(
  base: readonly Resource[],
  revision: readonly Resource[],
  providers: Providers,
  now: number,
): Promise<Plan> {
  const ports = supposedPorts([base, revision], providers, now - 2 * hour);
  const plan = (stored: readonly Resource[], next: readonly Resource[]): Promise<RehearsedPlan> =>
    inTime(ports, rehearsePlan(ports, { stored, revision: next.map(ageless), timeoutMs: hour }));
  const ofBase = await plan(await buildFleet(ports, base.map(ageless)), base);
  const leftOver = new Set(ofBase.items.map((item) => canonical(item)));
  const { items: all, errors, blind } = await plan(ofBase.resources, revision);

  const [before, after] = [fleetOf(base, providers), fleetOf(revision, providers)];
  const edits = editsBetween(base, revision);
  const caused = all
    .filter((item) => !leftOver.has(canonical(item)))
    .map(qualified)
    .map(withoutIds);
  const isMember = (item: PlanItem): boolean => item.pool !== undefined && !edits.has(keyOfItem(item));
  const certain = [...caused.filter((item) => !isMember(item)), ...counted(caused.filter(isMember), before)];
  const foretold = new Set(certain.map((item) => `${item.action} ${keyOfItem(item)}`));
  const doubts = doubtsBetween(before, after, now).filter((item) => !foretold.has(`${item.action} ${keyOfItem(item)}`));
  const items = [
    ...certain,
    ...doubts,
    ...objectDoubtsBetween(before, after),
    ...blind.flatMap((account) => refusedEdit(edits, account)),
  ];
  const unexplained = blind.filter((account) => refusedEdit(edits, account).length === 0);
  return {
    basis: "revision",
    items: inOrder([...items, ...recorded(edits, items)].map((item) => withLeftovers(item, before, after))),
    notes: [],
    errors: [...unexplained.map(describeBlind), ...errors],
  };
}
