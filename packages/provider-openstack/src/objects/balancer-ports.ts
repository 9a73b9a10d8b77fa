import type { BalancerPort } from "@hostwright/core";
import {
  type Balancer,
  hasFailed,
  isOurMember,
  isSigned,
  listenerOn,
  listenersOf,
  type Member,
  type Pool,
  poolOf,
  type Subject,
  sign,
} from "./balancer-parts.ts";
import { api, type Need, post, put, remove, type Write } from "./calls.ts";

type Ports = Pick<Member, "protocol_port" | "monitor_port">;
export type WantedMember = Ports & Pick<Member, "name" | "address" | "subnet_id">;

export function memberPorts({ port, targetPort = port, healthCheck }: BalancerPort): Ports {
  const checked = healthCheck?.port ?? targetPort;
  return { protocol_port: targetPort, monitor_port: checked === targetPort ? null : checked };
}

export function asWanted({ name, address, subnet_id, protocol_port, monitor_port }: Member): WantedMember {
  return { name, address, subnet_id, protocol_port, monitor_port };
}

function bodyOf({ subnet_id, ...member }: WantedMember): object {
  return { ...member, subnet_id: subnet_id ?? undefined };
}

/**
 * The next request that brings a pool to these members. A batch takes the place of the whole pool, so where anybody
 * else has members, ours go one at a time.
 */
export function memberWrite(pool: Pool, wanted: readonly WantedMember[]): Write | undefined {
  const members = api.members(pool.id);
  const same = (a: WantedMember, b: WantedMember): boolean =>
    a.address === b.address && a.protocol_port === b.protocol_port;
  const wishFor = (member: Member): WantedMember | undefined => wanted.find((each) => same(each, member));
  const missing = wanted.find((each) => !pool.members.some((member) => same(each, member)));
  const surplus = pool.members.find((member) => !wishFor(member));
  const rechecked = pool.members.find(
    (member) => wishFor(member) && wishFor(member)?.monitor_port !== member.monitor_port,
  );
  if (!missing && !surplus && !rechecked) return undefined;
  if (pool.members.every(isOurMember)) {
    const json = { members: wanted.filter((each, at) => wanted.findIndex((it) => same(it, each)) === at).map(bodyOf) };
    return { service: "octavia", operation: "set members", method: "PUT", path: members.root, json };
  }
  if (missing) return post(members, bodyOf(missing));
  if (surplus) return remove(members, surplus.id);
  return rechecked && put(members, rechecked.id, { monitor_port: wishFor(rechecked)?.monitor_port });
}

function monitorNeed({ adopted }: Subject, { healthCheck }: BalancerPort, pool: Pool): Omit<Need, "field"> | undefined {
  const { monitor } = pool;
  const url_path = healthCheck?.path;
  const type = url_path ? "HTTP" : "TCP";
  const words = (...parts: unknown[]): string => parts.filter(Boolean).join(" ");
  const change = { from: monitor && words(monitor.type, monitor.url_path), to: words(type, url_path) };
  const theirs = adopted && !(monitor ?? pool).name.startsWith(sign);
  if (theirs && url_path === undefined) return undefined;
  if (monitor === undefined) {
    const timing = { delay: 5, timeout: 3, max_retries: 2, max_retries_down: 3 };
    const web = url_path ? { url_path, expected_codes: "200-399" } : {};
    return { ...change, write: post(api.monitors, { pool_id: pool.id, name: sign, type, ...timing, ...web }) };
  }
  if (monitor.type !== type || hasFailed(monitor)) return { ...change, write: remove(api.monitors, monitor.id) };
  return change.from === change.to ? undefined : { ...change, write: put(api.monitors, monitor.id, { url_path }) };
}

/** Other people's members keep their ports. If no member has the one in the spec, that is drift. */
function targetPortNeed(port: BalancerPort, pool: Pool): Omit<Need, "field"> | undefined {
  const ports = memberPorts(port);
  const words = (it: Ports): string => `${it.protocol_port}${it.monitor_port ? `, checked on ${it.monitor_port}` : ""}`;
  const astray = pool.members.filter((member) => words(member) !== words(ports));
  const first = astray.find(isOurMember) ?? (astray.length === pool.members.length ? astray[0] : undefined);
  const wanted = pool.members.map((member) => ({ ...asWanted(member), ...(isOurMember(member) && ports) }));
  return first && { from: words(first), to: words(ports), write: memberWrite(pool, wanted) };
}

function newPool({ driver }: Balancer["details"], listener_id: string, port: BalancerPort): Write {
  return post(api.pools, {
    listener_id,
    name: `${sign} port ${port.port}`,
    description: sign,
    protocol: port.proxyProtocol ? "PROXY" : "TCP",
    // OVN has no other algorithm.
    lb_algorithm: driver === "ovn" ? "SOURCE_IP_PORT" : "ROUND_ROBIN",
  });
}

/** A pool's protocol cannot change, so the pool is made anew, unless that would cost other people their members. */
function poolNeeds(subject: Subject, { details, mark }: Balancer, port: BalancerPort, pool: Pool): Need[] {
  const field = `port ${port.port}`;
  const expendable = !subject.adopted || (pool.members.every(isOurMember) && listenersOf(details, pool).length === 1);
  const write = expendable ? remove(api.pools, pool.id) : undefined;
  if (hasFailed(pool)) return [{ field, from: "a pool in ERROR", to: "open", write }];
  const [proxied, wanted = subject.adopted && proxied] = [pool.protocol.startsWith("PROXY"), port.proxyProtocol];
  const signing = put(api.pools, pool.id, { description: `${pool.description} ${sign}`.trim() });
  const [monitor, targetPort] = [monitorNeed(subject, port, pool), targetPortNeed(port, pool)];
  return [
    ...(proxied === wanted ? [] : [{ field: `${field} proxyProtocol`, from: proxied, to: wanted, write }]),
    ...(isSigned(pool) || !mark
      ? []
      : [{ field: `${field} targets`, from: "set by hand", to: "from the inventory", write: signing }]),
    ...(monitor ? [{ field: `${field} healthCheck`, ...monitor }] : []),
    ...(targetPort ? [{ field: `${field} targetPort`, ...targetPort }] : []),
  ];
}

function portNeeds(subject: Subject, balancer: Balancer, port: BalancerPort): Need[] {
  const { id, details } = balancer;
  const change = { field: `port ${port.port}`, from: undefined, to: "open" };
  const listener = listenerOn(details, port.port);
  if (listener === undefined) {
    const fields = {
      loadbalancer_id: id,
      name: change.field,
      description: sign,
      protocol: "TCP",
      protocol_port: port.port,
    };
    return [{ ...change, write: post(api.listeners, fields) }];
  }
  if (hasFailed(listener) || listener.protocol !== "TCP") {
    const from = `a listener ${hasFailed(listener) ? "in ERROR" : `for ${listener.protocol}`}`;
    const ours = !subject.adopted || listener.description === sign;
    return [{ ...change, from, write: ours ? remove(api.listeners, listener.id) : undefined }];
  }
  const pool = poolOf(details, listener);
  return pool ? poolNeeds(subject, balancer, port, pool) : [{ ...change, write: newPool(details, listener.id, port) }];
}

/** Our pools that serve no port of the spec. Core says which ports close, and one that stays open is let go. */
function spareNeeds({ spec, adopted }: Subject, { details }: Balancer): Need[] {
  return details.pools.filter(isSigned).flatMap((pool) => {
    const listeners = listenersOf(details, pool);
    const change = { field: `pool ${pool.id}`, from: "from the inventory", to: undefined };
    const ours = !adopted || pool.members.every(isOurMember);
    if (listeners.length === 0 && ours) return [{ ...change, write: remove(api.pools, pool.id) }];
    if (spec.ports.some(({ port }) => poolOf(details, listenerOn(details, port)) === pool)) return [];
    const write = put(api.pools, pool.id, { description: pool.description.replace(sign, "").trim() });
    return adopted ? [{ ...change, write }] : [];
  });
}

export function portsNeeds(subject: Subject, balancer: Balancer): Need[] {
  return [
    ...spareNeeds(subject, balancer),
    ...subject.spec.ports.flatMap((port) => portNeeds(subject, balancer, port)),
  ];
}

/** The pool goes first, since nothing leads to it once its listener is gone. */
export function closePort({ details }: Balancer, port: number): Write | undefined {
  const listener = details.listeners.find(({ protocol_port }) => protocol_port === port);
  const pool = poolOf(details, listener);
  if (pool && listenersOf(details, pool).length === 1) return remove(api.pools, pool.id);
  return listener && remove(api.listeners, listener.id);
}
