import { decodeMark } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { type Call, failed, fitting, maybe, nullable, path } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { type Account, act, type CloudOutcome, readServer, relabel, relabelled, serverAction } from "./account.ts";
import { type CarryOver, carryOverLabels, carryOversIn } from "./carry-overs.ts";
import { Id, isNotFound } from "./client.ts";
import {
  claimKey,
  cloudControllerLabel,
  isReservedLabel,
  Labels,
  markPrefix,
  withHostLabels,
  without,
} from "./labels.ts";
import { addressIn } from "./pointers.ts";
import type { CloudServer, CloudTask } from "./servers.ts";

/** What others gave a server, and its successor gets too. */
export interface Handover {
  /** Other people's labels, by which firewalls and load balancers may select it, and our notes of what is to do. */
  readonly labels: Labels;
  readonly firewalls: readonly number[];
}

const Target = Type.Object({
  type: Type.String(),
  server: maybe(Type.Object({ id: Id })),
  use_private_ip: maybe(Type.Boolean()),
});
type Target = Type.Static<typeof Target>;

const Balancer = Type.Object({ id: Id, labels: Labels, targets: Type.Array(Target) });
type Balancer = Type.Static<typeof Balancer>;

const Firewall = Type.Object({ id: Id, applied_to: Type.Array(Target) });
const FloatingIp = Type.Object({ id: Id, server: nullable(Id) });

function targetIn(targets: readonly Target[], serverId: string): Target | undefined {
  return targets.find(({ type, server }) => type === "server" && String(server?.id) === serverId);
}

/** The cloud controller keeps the targets of its load balancers, and the inventory those of the ones that it made. */
function keepsOwnTargets({ labels }: Balancer, fleet: string | undefined): boolean {
  const mark = decodeMark(labels, markPrefix);
  return cloudControllerLabel in labels || (mark !== undefined && mark.fleet === fleet && mark.origin !== "adopted");
}

async function balancerPlaces({ client }: Account, { id, mark, details }: CloudServer): Promise<Result<CarryOver[]>> {
  if (details.loadBalancers.length === 0) return ok([]);
  const balancers = await client.list("load_balancers", fitting(Balancer));
  if (!balancers.ok) return balancers;
  const others = balancers.value.filter((balancer) => !keepsOwnTargets(balancer, mark?.fleet));
  return ok(
    others.flatMap((balancer): CarryOver[] => {
      const target = targetIn(balancer.targets, id);
      return target ? [{ kind: target.use_private_ip ? "private-target" : "public-target", id: balancer.id }] : [];
    }),
  );
}

/** Those that were applied to this very server, and not by its Host. */
async function othersFirewalls({ client }: Account, { id, details }: CloudServer): Promise<Result<number[]>> {
  const unclaimed = details.firewalls
    .map(({ id }) => id)
    .filter((id) => !(claimKey("firewalls", id) in details.labels));
  if (unclaimed.length === 0) return ok([]);
  const all = await client.list("firewalls", fitting(Firewall));
  if (!all.ok) return all;
  return ok(all.value.filter((it) => unclaimed.includes(it.id) && targetIn(it.applied_to, id)).map(({ id }) => id));
}

export async function handover(account: Account, task: CloudTask): Promise<Result<Handover>> {
  // A floating IP may have failed over to the server since the last listing.
  const read = await readServer(account, task.server.id);
  if (!read.ok) return read;
  const server = read.value;
  const { labels, backups, floatingIPs, pointers } = server.details;
  const places = await balancerPlaces(account, server);
  if (!places.ok) return places;
  const firewalls = await othersFirewalls(account, server);
  if (!firewalls.ok) return firewalls;
  const items: CarryOver[] = [
    // The server may have failed before it took over all that its own predecessor left.
    ...carryOversIn(labels).map(({ item }) => item),
    ...(backups ? [{ kind: "backups" } as const] : []),
    ...floatingIPs.map((id) => ({ kind: "floating-ip", id }) as const),
    ...pointers.map((pointer) => ({ kind: "pointer", ...pointer }) as const),
    ...places.value,
  ];
  const foreign = without(withHostLabels(labels), isReservedLabel);
  return ok({ labels: { ...foreign, ...carryOverLabels(items) }, firewalls: firewalls.value });
}

function pointerCall({ id, addresses, details }: CloudServer, suffix: string, name: string): Call | undefined {
  if (details.pointers.some((pointer) => pointer.suffix === suffix && pointer.name === name)) return undefined;
  const external = addresses.filter(({ type }) => type === "ExternalIP");
  const network = external.find(({ prefix }) => prefix)?.prefix;
  const ip = suffix ? network && addressIn(network, suffix) : external.find(({ prefix }) => !prefix)?.address;
  return ip ? serverAction("set reverse DNS", id, "change_dns_ptr", { ip, dns_ptr: name }) : undefined;
}

async function floatingIpCall({ client }: Account, server: CloudServer, id: number): Promise<Result<Call | undefined>> {
  const ips = await client.list("floating_ips", fitting(FloatingIp));
  if (!ips.ok) return ips;
  // One that has been given to another server meanwhile stays there.
  if (!ips.value.some((ip) => ip.id === id && ip.server === null)) return ok(undefined);
  const json = { server: Number(server.id) };
  return ok({ operation: "assign floating IP", method: "POST", path: path`/floating_ips/${id}/actions/assign`, json });
}

/** Undefined once there is nothing left to do for it. */
async function callFor(account: Account, server: CloudServer, item: CarryOver): Promise<Result<Call | undefined>> {
  const { id, details } = server;
  switch (item.kind) {
    case "backups":
      return ok(details.backups ? undefined : serverAction("enable backups", id, "enable_backup"));
    case "pointer":
      return ok(pointerCall(server, item.suffix, item.name));
    case "floating-ip":
      return floatingIpCall(account, server, item.id);
    default: {
      if (details.loadBalancers.includes(item.id)) return ok(undefined);
      const json = { type: "server", server: { id: Number(id) }, use_private_ip: item.kind === "private-target" };
      const target = path`/load_balancers/${item.id}/actions/add_target`;
      return ok({ operation: "join load balancer", method: "POST", path: target, json });
    }
  }
}

/** Takes over one thing that the server's predecessor had, and removes its label once the server shows it. */
export async function takeOverNext(account: Account, task: CloudTask): Promise<CloudOutcome> {
  const { server } = task;
  const [next] = carryOversIn(server.details.labels);
  if (!next) return { kind: "accepted", server };
  const call = await callFor(account, server, next.item);
  if (!call.ok) return failed(call.fault);
  const outcome = call.value && (await act(account, server.id, call.value));
  if (outcome && outcome.kind !== "failed") return outcome;
  if (outcome && !isNotFound(outcome.fault) && outcome.fault.code !== "target_already_defined") {
    const advice = `the replaced server had this; to do without, remove the label ${next.key}`;
    return failed({ ...outcome.fault, message: `${outcome.fault.message}; ${advice}` });
  }
  return relabelled(await relabel(account, task, (labels) => without(labels, (key) => key === next.key)));
}

export function lostWith({ addresses, details }: CloudServer): string[] {
  const unclaimed = (kind: "networks" | "volumes" | "primary-ips", id: number | undefined): boolean =>
    id !== undefined && !(claimKey(kind, id) in details.labels);
  const external = addresses.filter(({ type }) => type === "ExternalIP");
  const own = external.filter(({ prefix }) =>
    unclaimed("primary-ips", prefix ? details.primaryIPv6 : details.primaryIPv4),
  );
  return [
    ...(details.backups ? ["its automatic backups"] : []),
    ...own.map(({ address, prefix }) => `its address ${prefix ?? address}`),
    ...details.networks.filter(({ id }) => unclaimed("networks", id)).map(({ id }) => `its place in network ${id}`),
    ...details.volumes.filter(({ id }) => unclaimed("volumes", id)).map(({ id }) => `its attachment to volume ${id}`),
  ];
}
