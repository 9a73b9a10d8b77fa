import type { BalancerPort, Edit, ExistingObjectTask } from "@hostwright/core";
import { fail, ok, type Result } from "@hostwright/errors";
import { fitting } from "@hostwright/provider-kit";
import type { Context } from "../observe.ts";
import { addressNeeds, networkOf, releases } from "./balancer-address.ts";
import {
  brokenBalancer,
  floatingIpsOf,
  inspect,
  isCloudControllers,
  RawBalancer,
  toBalancer,
} from "./balancer-observe.ts";
import {
  attachedIp,
  type Balancer,
  type BalancerShape,
  type Listener,
  poolOf,
  type Subject,
} from "./balancer-parts.ts";
import { closePort, portsNeeds } from "./balancer-ports.ts";
import { addTargets, removeTargets } from "./balancer-targets.ts";
import { api, firstWrite, type Need, nameOf, put, remove, type Write } from "./calls.ts";
import type { Kind } from "./kind.ts";
import { partMark } from "./marks.ts";

export function balancerNeeds(subject: Subject, balancer: Balancer): Need[] {
  return [...portsNeeds(subject, balancer), ...addressNeeds(subject, balancer)];
}

/** Octavia takes one change at a time, so this is never more than one request. */
async function update(
  context: Context,
  { subject, object }: ExistingObjectTask<BalancerShape>,
  edits: readonly Edit[],
): Promise<Result<Write[]>> {
  if (object.state === "failed") return fail(brokenBalancer);
  const leaving = edits.flatMap((edit) => (edit.kind === "removeTarget" ? [edit.target] : []));
  const [closing] = edits.flatMap((edit) => (edit.kind === "closePort" && closePort(object, edit.port)) || []);
  const removal = removeTargets(object, leaving) ?? closing;
  if (removal) return ok([removal]);
  const writes = await firstWrite(context, balancerNeeds(subject, object));
  const joining = edits.flatMap((edit) => (edit.kind === "addTarget" ? [edit.target] : []));
  return writes.ok && writes.value.length === 0 && joining.length > 0
    ? addTargets(context, subject, object, joining)
    : writes;
}

function portOf({ details }: Balancer, listener: Listener): BalancerPort {
  const port = listener.protocol_port;
  const pool = poolOf(details, listener);
  const { protocol_port: targetPort = port, monitor_port } = pool?.members[0] ?? {};
  const path = pool?.monitor?.type === "HTTP" ? pool.monitor.url_path : undefined;
  const healthCheck = { ...(monitor_port && { port: monitor_port }), ...(path && { path }) };
  return {
    port,
    ...(targetPort !== port && { targetPort }),
    ...(pool?.protocol.startsWith("PROXY") && { proxyProtocol: true }),
    ...(Object.keys(healthCheck).length > 0 && { healthCheck }),
  };
}

export const balancers: Kind<BalancerShape, RawBalancer> = {
  collection: api.balancers,
  read: fitting(RawBalancer),
  fromListing: (raw) => (isCloudControllers(raw) ? toBalancer(raw) : undefined),
  inspect,
  update,

  async blueprint({ catalog }, { subject }) {
    const { address, driver, flavorID, availabilityZone } = subject.block;
    const network = await catalog.resolve("network", networkOf(subject));
    if (!network.ok) return network;
    const place = { vip_network_id: network.value, vip_address: address, availability_zone: availabilityZone };
    return ok({ ...place, provider: driver, flavor_id: flavorID });
  },

  teardown: ({ subject, object: { id, details } }) => [
    ...releases(subject, details.floatingIps, details.portId),
    { ...remove(api.balancers, id), query: { cascade: "true" } },
  ],

  handOver: ({ details }, to) =>
    details.floatingIps
      .filter(({ ours }) => ours)
      .map(({ id }) => put(api.floatingIps, id, { description: partMark("balancer", to) })),

  async sweep(context, { subject, mark }) {
    const ips = await floatingIpsOf(context, mark);
    return ips.ok ? ok(releases(subject, ips.value)) : ips;
  },

  describe(balancer) {
    const { details } = balancer;
    const address = attachedIp(details)?.floating_ip_address;
    const ports = details.listeners.filter(({ protocol }) => protocol === "TCP").map((it) => portOf(balancer, it));
    return {
      spec: { ports: ports.sort((a, b) => a.port - b.port) },
      block: { network: nameOf(details.network), ...(address && { floatingIP: { address } }) },
    };
  },
};
