import { type BalancerPort, contains, parseAddress, parseCidr, type SeenTarget, type Target } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { fitting } from "@hostwright/provider-kit";
import type { Context } from "../observe.ts";
import {
  type Balancer,
  hasFailed,
  isSigned,
  listenerOn,
  type Pool,
  poolOf,
  type Subject,
  sign,
} from "./balancer-parts.ts";
import { asWanted, memberPorts, memberWrite, type WantedMember } from "./balancer-ports.ts";
import { api, readOne, remove, type Write } from "./calls.ts";
import { Subnet } from "./network-needs.ts";

type Place = Pick<WantedMember, "name" | "address" | "subnet_id">;

/**
 * The address that the balancer already uses, or else one on its own subnet. Failing that, it goes through a router: to
 * a private address of the project's server, and to a public one of any other.
 */
function placeOf(target: Target, { details, targets = [] }: Balancer, subnet: Subnet | undefined): Place | undefined {
  const range = parseCidr(subnet?.cidr ?? "");
  const usable = target.addresses.flatMap(({ type, address }) => {
    const span = parseAddress(address);
    if (!span || span.bits !== parseAddress(details.address)?.bits) return [];
    return [
      { type, address, near: target.serverId !== undefined && typeof range !== "string" && contains(range, span) },
    ];
  });
  const chosen =
    usable.find(({ address }) => targets.some((seen) => seen.address === address)) ??
    usable.find(({ near }) => near) ??
    usable.find(({ type }) => type === (target.serverId ? "InternalIP" : "ExternalIP")) ??
    usable[0];
  return (
    chosen && {
      name: `${sign} ${target.host}`,
      address: chosen.address,
      subnet_id: chosen.near ? details.subnetId : null,
    }
  );
}

function additionTo(pool: Pool, port: BalancerPort, places: readonly Place[]): Write | undefined {
  const broken = pool.members.find((member) => hasFailed(member) && places.some((it) => it.address === member.address));
  if (broken) return remove(api.members(pool.id), broken.id);
  const added = places
    .filter(({ address }) => !pool.members.some((member) => member.address === address))
    .map((place) => ({ ...place, ...memberPorts(port) }));
  return memberWrite(pool, [...pool.members.map(asWanted), ...added]);
}

export async function addTargets(
  context: Context,
  { spec }: Subject,
  balancer: Balancer,
  targets: readonly Target[],
): Promise<Result<Write[]>> {
  const { details } = balancer;
  const subnet = await readOne(context, api.subnets, fitting(Subnet), details.subnetId);
  if (!subnet.ok) return subnet;
  const places = targets.map((target) => placeOf(target, balancer, subnet.value));
  const writes = spec.ports.flatMap((port) => {
    const pool = poolOf(details, listenerOn(details, port.port));
    return (
      (pool &&
        isSigned(pool) &&
        additionTo(
          pool,
          port,
          places.filter((place) => place !== undefined),
        )) ||
      []
    );
  });
  const unreachable = targets.find((_, at) => places[at] === undefined);
  if (writes.length > 0 || unreachable === undefined) return ok(writes.slice(0, 1));
  return fail(fault("InvalidSpec", "add target", `${unreachable.host} has no address of the balancer's family`));
}

export function removeTargets({ details }: Balancer, targets: readonly SeenTarget[]): Write | undefined {
  const leaving = new Set(targets.map(({ address }) => address));
  const writes = details.pools.filter(isSigned).flatMap((pool) => {
    const staying = pool.members.filter(({ address }) => !leaving.has(address));
    return memberWrite(pool, staying.map(asWanted)) ?? [];
  });
  return writes[0];
}
