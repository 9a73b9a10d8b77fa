import { bindingOf, firmBinding } from "../host/state.ts";
import { chosenAmong, mayStayAfterAll, mostSurge } from "../pool/replicas.ts";
import type { ChosenMember, HostPoolStatus } from "../status.ts";
import type { NodeRef, Refusal, ScaleRequest } from "./contract.ts";
import {
  type GroupInput,
  type GroupMember,
  instanceId,
  isMeant,
  parseStandIn,
  type RollCall,
  rollCall,
} from "./group.ts";

/** The pool's next status, if it changes, and what was not done. */
export interface Scaled {
  readonly change?: { readonly status: HostPoolStatus; readonly message: string };
  readonly refusal?: Refusal;
}

function refuse(kind: Refusal["kind"], message: string): Scaled {
  return { refusal: { kind, message } };
}

function idOf({ providerID, name }: NodeRef): string {
  return providerID || name;
}

function entryOf(member: GroupMember, id = instanceId(member)): ChosenMember {
  const { host, served, record, system } = member;
  const token = served ? bindingOf(record.state)?.token : undefined;
  return { uid: host.metadata.uid ?? "", id, token, node: system?.node?.uid };
}

/** The size and the members that go are in one status, so that one write stores both or neither. */
function resized({ pool, group }: GroupInput, by: number, chosen: readonly ChosenMember[] = []): Scaled {
  const { status } = pool;
  if (!status?.autoscaling || (by === 0 && chosen.length === 0)) return {};
  const target = Math.max(status.autoscaling.target, group.min) + by;
  if (target < group.min || (by > 0 && target > group.max))
    return refuse("refused", `pool ${group.name} takes ${group.min} to ${group.max} members, not ${target}`);
  const removing = [...(status.autoscaling.removing ?? []), ...chosen];
  const autoscaling = { ...status.autoscaling, target, removing: removing.length > 0 ? removing : undefined };
  // What the autoscaler removes is no loss for the guard to count.
  const size = status.size === undefined ? undefined : Math.max(Math.min(status.size, target), status.size + by);
  const lowered = by < 0 ? { size } : {};
  const message = `The size goes from ${target - by} to ${target}.`;
  return { change: { status: { ...status, ...lowered, autoscaling }, message } };
}

function hasServer({ system, record, host }: GroupMember): boolean {
  const physical = record.member?.claim !== undefined;
  return (
    system !== undefined || host.spec.adopt !== undefined || (!physical && firmBinding(record.state) !== undefined)
  );
}

function decrease(input: GroupInput, delta: number): Scaled {
  const { group } = input;
  const { staying, awaited } = rollCall(input);
  const unmade = staying.filter((member) => !hasServer(member) && !member.handsOff && !awaited.has(member));
  const seats = Math.max(0, group.target - staying.length);
  if (-delta > seats + unmade.length) {
    const left = `only ${seats + unmade.length} of the members of pool ${group.name} have no server yet`;
    return refuse("refused", `${left}, and a decrease removes none that has`);
  }
  const chosen = unmade.slice(0, Math.max(0, -delta - seats)).map((member) => entryOf(member));
  return resized(input, delta, chosen);
}

function whyKept(member: GroupMember, { name, providerID }: NodeRef): string | undefined {
  if (member.handsOff) return `${member.name} is paused, in maintenance or set aside at its provider`;
  // The autoscaler acts on an old listing, or watches another cluster.
  const takenForUnregistered = member.node !== undefined && name === providerID;
  return takenForUnregistered ? `${member.name} has registered as Node ${member.node?.name}` : undefined;
}

function finderOf(members: readonly GroupMember[]): (node: NodeRef) => GroupMember | undefined {
  const byId = new Map(members.map((member) => [instanceId(member), member]));
  return (node) => byId.get(node.providerID) ?? members.find((member) => isMeant(member, node));
}

interface Meant {
  /** The members that are not sure to go already, with what the autoscaler called them. */
  readonly members: ReadonlyMap<GroupMember, NodeRef>;
  /** The place of the first seat that is given up. */
  readonly firstSeat: number;
  readonly stranger?: NodeRef;
}

function meantBy({ pool }: GroupInput, { staying, going }: RollCall, nodes: readonly NodeRef[]): Meant {
  const find = finderOf([...staying, ...going]);
  const goes = new Set([...chosenAmong(going, pool), ...going.filter((member) => !mayStayAfterAll(member))]);
  const { removing = [], removed = [] } = pool.status?.autoscaling ?? {};
  const askedBefore = new Set([...removed, ...removing.map(({ id }) => id)]);
  const members = new Map<GroupMember, NodeRef>();
  let firstSeat = Infinity;
  for (const node of nodes) {
    const [member, standIn] = [find(node), parseStandIn(node.providerID)];
    if (standIn?.pool === pool.metadata.name) firstSeat = Math.min(firstSeat, standIn.position ?? Infinity);
    else if (!member && !askedBefore.has(idOf(node))) return { members, firstSeat, stranger: node };
    else if (member && !goes.has(member)) members.set(member, node);
  }
  return { members, firstSeat };
}

function deleteNodes(input: GroupInput, nodes: readonly NodeRef[]): Scaled {
  const { pool, group } = input;
  const call = rollCall(input);
  const { members, firstSeat, stranger } = meantBy(input, call, nodes);
  if (stranger) return refuse("notFound", `"${stranger.name || idOf(stranger)}" is no member of pool ${group.name}`);
  const chosen = new Map([...members].filter(([member]) => !call.awaited.has(member)));
  const [kept] = [...chosen].flatMap(([member, node]) => whyKept(member, node) ?? []);
  if (kept) return refuse("refused", kept);
  const left = call.staying.filter((member) => !chosen.has(member));
  // A seat is given up with all those after it, so that asking twice gives up no more.
  const asked = Math.min(group.target, firstSeat - 1) - chosen.size;
  // Removing an update's last old member only ends the surge. A lower target would cost another member too.
  const floor = Math.min(group.target, left.length - (chosen.size > 0 ? mostSurge(pool.spec, left) : 0));
  const entries = [...chosen].map(([member, node]) => entryOf(member, idOf(node)));
  const scaled = resized(input, Math.max(asked, floor) - group.target, entries);
  // The others go all the same, since the autoscaler would ask for them only together with these.
  const awaited = [...members.keys()].filter((member) => call.awaited.has(member)).map(({ name }) => name);
  if (scaled.refusal || awaited.length === 0) return scaled;
  return { ...scaled, ...refuse("refused", `the update of pool ${group.name} waits for ${awaited.join(", ")}`) };
}

export function scalePool(input: GroupInput, request: ScaleRequest): Scaled {
  const { name, frozen } = input.group;
  if (request.kind === "increase" && request.delta <= 0) return refuse("invalid", "an increase needs a delta above 0");
  if (request.kind === "decrease" && request.delta >= 0) return refuse("invalid", "a decrease needs a delta below 0");
  if (frozen) return refuse("refused", `pool ${name} does not scale, because ${frozen}`);
  if (request.kind === "delete") return deleteNodes(input, request.nodes);
  return request.kind === "increase" ? resized(input, request.delta) : decrease(input, request.delta);
}
