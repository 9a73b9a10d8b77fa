import { isIPv4 } from "node:net";
import type { ServerTask } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import { type Done, mergeMetadata, waiting } from "./actions.ts";
import { disown } from "./floating-ip-marks.ts";
import {
  allocate,
  attaching,
  byAddress,
  descriptionFor,
  edit,
  type FloatingIp,
  find,
  freeNamed,
  isFree,
  ownedBy,
  release,
  straysOf,
} from "./floating-ips.ts";
import { notes } from "./metadata.ts";
import type { Context } from "./observe.ts";
import { portsOf } from "./ports.ts";
import { withIds } from "./references.ts";
import type { OpenStackShape } from "./servers.ts";

type Task = ServerTask<OpenStackShape>;
type Wish = { readonly address: string } | Pick<FloatingIp, "floating_network_id">;

interface Target {
  readonly port_id: string;
  readonly fixed_ip_address: string;
}

/** Stands in the note for an address that Neutron has yet to choose. */
const allocating = "allocating";

async function targetOf(context: Context, { host, server }: Task): Promise<Result<Target>> {
  const [ports, networks] = await Promise.all([
    portsOf(context, server.id),
    context.catalog.resolveAll("network", withIds(host).networks.slice(0, 1)),
  ]);
  if (!ports.ok) return ports;
  if (!networks.ok) return networks;
  for (const { id, network_id, fixed_ips = [] } of ports.value) {
    const address = fixed_ips.map((fixed) => fixed.ip_address).find((text) => isIPv4(text));
    if (address && network_id === networks.value[0]) return ok({ port_id: id, fixed_ip_address: address });
  }
  return fail(fault("InvalidSpec", attaching, `the server has no IPv4 address on network "${host.spec.networks[0]}"`));
}

/** An address that an earlier server left behind: this host's own if there is one, or else any of the fleet's. */
async function spare(context: Context, { mark }: Task, networkId: string): Promise<Result<FloatingIp | undefined>> {
  const onNetwork = (ip: FloatingIp): boolean => ip.floating_network_id === networkId;
  const owned = await ownedBy(context, mark);
  if (!owned.ok) return owned;
  for (const ip of owned.value.filter(onNetwork)) {
    const free = await isFree(context, ip);
    if (!free.ok) return free;
    if (free.value) return ok(ip);
  }
  const strays = await straysOf(context, mark.fleet);
  return strays.ok ? ok(strays.value.filter(onNetwork).find(({ id }) => context.strays.take(id))) : strays;
}

/** Releases an address that we allocated, where the cloud's policy allows that, and otherwise detaches it. */
async function takeOff(context: Context, { mark }: Task, ip: FloatingIp): Promise<Result<unknown>> {
  const released = ip.description === descriptionFor(mark) ? await release(context, ip) : undefined;
  if (released && (released.ok || released.fault.status !== 403)) return released;
  return edit(context, "detach floating IP", ip, { port_id: null });
}

/** A port takes one address from each external network. One that the Host never asked for is only ever reported. */
async function makeRoom(context: Context, task: Task, present: FloatingIp | undefined): Promise<Result<unknown>> {
  if (present === undefined) return ok(true);
  const { floating_ip_address: address, description } = present;
  if (description === descriptionFor(task.mark) || address === task.server.details.floatingAddress) {
    return takeOff(context, task, present);
  }
  const message = `the server has ${address}, which Hostwright did not attach; detach it first`;
  return fail(fault("Conflict", attaching, message));
}

async function ensureAttached(context: Context, task: Task, wish: Wish): Promise<Result<FloatingIp> | Done> {
  const target = await targetOf(context, task);
  if (!target.ok) return target;
  const found = await find(context, { port_id: target.value.port_id });
  if (!found.ok) return found;
  const present = found.value.filter((ip) => ip.port_id === target.value.port_id);
  const fitting = present.find((ip) =>
    "address" in wish ? ip.floating_ip_address === wish.address : ip.floating_network_id === wish.floating_network_id,
  );
  if (fitting) return ok(fitting);

  const chosen = await ("address" in wish
    ? freeNamed(context, wish.address)
    : spare(context, task, wish.floating_network_id));
  if (!chosen.ok) return chosen;
  const room = await makeRoom(context, task, present[0]);
  if (!room.ok) return room;
  // The note comes first, so that no crash leaves an address on the server that would never be taken off.
  const noted = await note(context, task, chosen.value?.floating_ip_address ?? allocating);
  if (noted.kind !== "accepted") return noted;
  const fields = { ...target.value, ...(!("address" in wish) && { description: descriptionFor(task.mark) }) };
  return chosen.value ? edit(context, attaching, chosen.value, fields) : allocate(context, { ...fields, ...wish });
}

function note(context: Context, { server }: Task, address = "", network = ""): Promise<Done> {
  return mergeMetadata(context, server, { [notes.floatingAddress]: address, [notes.floatingNetwork]: network });
}

async function detach(context: Context, task: Task): Promise<Done> {
  const { id, details } = task.server;
  const { floatingAddress = "" } = details;
  const [found, ports] = await Promise.all([
    floatingAddress === allocating ? ownedBy(context, task.mark) : byAddress(context, floatingAddress),
    portsOf(context, id),
  ]);
  if (!found.ok) return failed(found.fault);
  if (!ports.ok) return failed(ports.fault);
  // Somebody may have moved it to another server.
  const ip = [found.value ?? []].flat().find(({ port_id }) => ports.value.some((port) => port.id === port_id));
  const taken = ip ? await takeOff(context, task, ip) : ok(true);
  return taken.ok ? note(context, task) : failed(taken.fault);
}

export async function updateFloatingIp(context: Context, task: Task): Promise<Done> {
  const { floatingIP } = task.host.spec;
  if (floatingIP === undefined) return detach(context, task);
  const { address = "", network } = floatingIP;
  const networkId = network === undefined ? undefined : await context.catalog.resolve("network", network);
  if (networkId && !networkId.ok) return failed(networkId.fault);
  const ip = await ensureAttached(context, task, networkId ? { floating_network_id: networkId.value } : { address });
  if ("kind" in ip) return ip;
  if (!ip.ok) return failed(ip.fault);
  const kept = networkId ? ip : await disown(context, task.mark, ip.value);
  if (!kept.ok) return failed(kept.fault);
  const { floatingAddress, floatingNetwork } = task.server.details;
  const noted = floatingAddress === ip.value.floating_ip_address && floatingNetwork === network;
  return noted
    ? waiting("Nova does not show the floating IP yet")
    : note(context, task, ip.value.floating_ip_address, network);
}
