import { ok, type Result } from "@hostwright/errors";
import { freeNamed } from "../floating-ips.ts";
import type { Context } from "../observe.ts";
import { idOrName } from "../references.ts";
import { externalNetwork } from "../verify.ts";
import { attachedIp, type Balancer, type BalancerIp, type Subject } from "./balancer-parts.ts";
import { api, isNetwork, type Need, nameOf, post, put, remove, type Write } from "./calls.ts";
import { partMark } from "./marks.ts";

export function networkOf({ block, ids }: Subject): string {
  return idOrName(ids, "HostNetwork", block.network);
}

/** What only a new balancer, with a new address, could have. */
function fixedNeeds(subject: Subject, { details }: Balancer): Need[] {
  const { block } = subject;
  const differing = (["address", "driver", "flavorID", "availabilityZone"] as const)
    .filter((field) => block[field] !== undefined && block[field] !== details[field])
    .map((field) => ({ field, from: details[field], to: block[field] }));
  const moved = { field: "network", from: nameOf(details.network), to: block.network };
  return isNetwork(details.network, networkOf(subject)) ? differing : [moved, ...differing];
}

async function attach(context: Context, subject: Subject, { details }: Balancer): Promise<Result<Write>> {
  const { network, address = "" } = subject.block.floatingIP ?? {};
  const port_id = details.portId;
  if (network === undefined) {
    const named = await freeNamed(context, address);
    return named.ok ? ok(put(api.floatingIps, named.value.id, { port_id })) : named;
  }
  const loose = details.floatingIps.find((ip) => !ip.port_id && isNetwork(ip.network, network));
  if (loose) return ok(put(api.floatingIps, loose.id, { port_id }));
  const external = await externalNetwork(context, network);
  if (!external.ok) return external;
  const description = partMark("balancer", { fleet: subject.fleet, host: subject.name });
  // With the port in the same request, Neutron refuses a repetition.
  return ok(post(api.floatingIps, { floating_network_id: external.value.id, port_id, description }));
}

/** Clients know the balancer by its floating IP, so one that it has is never exchanged or taken away. */
function floatingNeeds(subject: Subject, balancer: Balancer): Need[] {
  const wanted = subject.block.floatingIP;
  const present = attachedIp(balancer.details);
  const change = { field: "floatingIP", from: present?.floating_ip_address, to: wanted };
  if (wanted === undefined) return present?.ours ? [change] : [];
  if (present === undefined) {
    const moved = wanted.network && balancer.details.floatingIps.find(({ port_id }) => port_id);
    return moved
      ? [{ ...change, from: `${moved.floating_ip_address}, which was moved to port ${moved.port_id}` }]
      : [{ ...change, write: (context) => attach(context, subject, balancer) }];
  }
  if (wanted.network !== undefined) return isNetwork(present.network, wanted.network) ? [] : [change];
  if (wanted.address !== present.floating_ip_address) return [change];
  return present.ours ? [{ ...change, write: disown(present) }] : [];
}

/** An address that the inventory names is the project's own from then on. */
function disown({ id }: BalancerIp): Write {
  return put(api.floatingIps, id, { description: "" });
}

export function addressNeeds(subject: Subject, balancer: Balancer): Need[] {
  return [...fixedNeeds(subject, balancer), ...floatingNeeds(subject, balancer)];
}

/** An address that somebody has moved to another port stays there. */
export function releases({ block }: Subject, ips: readonly BalancerIp[], portId?: string): Write[] {
  return ips
    .filter(({ ours }) => ours)
    .map((ip) => {
      const kept = ip.floating_ip_address === block.floatingIP?.address || (ip.port_id && ip.port_id !== portId);
      return kept ? disown(ip) : remove(api.floatingIps, ip.id);
    });
}
