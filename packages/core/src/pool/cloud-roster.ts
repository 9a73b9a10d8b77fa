import { conditionOf } from "../conditions.ts";
import type { CloudProvider } from "../contract/provider.ts";
import type { Server } from "../contract/server.ts";
import { installDrift } from "../diff.ts";
import { sameData } from "../digest.ts";
import { recordOf } from "../host/migrate.ts";
import type { AccountView } from "../host/observe.ts";
import { bindingOf } from "../host/state.ts";
import { membership, poolOfMark } from "../host/wanted.ts";
import { isOurs, type Mark } from "../mark.ts";
import { type Host, type HostPool, isRemoved, poolLabel } from "../resources.ts";
import { subjectOf } from "../subject.ts";
import type { Groups } from "./groups.ts";
import { type Moves, type PoolAction, type PoolInput, stop } from "./input.ts";
import { locationOf, type Member, memberHost } from "./members.ts";
import { spillOver } from "./spill.ts";

export interface CloudRoster extends PoolInput {
  readonly provider: CloudProvider;
  readonly view: AccountView;
  readonly seating?: Groups;
}

/** The servers that carry this pool's mark, by the name of their Host. */
function markedFor({ pool, fleet, view }: CloudRoster): Map<string, { server: Server; mark: Mark }> {
  const fleetName = fleet.hostProviders.get(pool.spec.template.spec.provider)?.spec.fleet ?? "";
  const marked = new Map<string, { server: Server; mark: Mark }>();
  for (const { item: server } of view.items.values()) {
    const { mark } = server;
    if (!mark?.pool || !isOurs(mark, fleetName) || server.state === "deleting") continue;
    if (poolOfMark(mark, fleet)?.metadata.name === pool.metadata.name) marked.set(mark.host, { server, mark });
  }
  return marked;
}

/** A server may stand elsewhere than its Host said, as on a fallback. The hash in its mark tells what the Host said. */
function rebuilt({ pool, provider, seating }: CloudRoster, server: Server, { host: name, hash, fleet }: Mark): Host {
  const asMarked = ({ spec }: Host): boolean =>
    hash !== undefined &&
    installDrift({ provider, spec, subject: subjectOf(name, spec, provider, fleet) }, { hash }, server.name).length ===
      0;
  const group = seating && (seating.holding(server.id) ?? seating.vacant());
  const seats = (pool.spec.spread?.locations ?? []).map((location) =>
    memberHost(pool, provider, { name, location, group }),
  );
  return seats.find(asMarked) ?? memberHost(pool, provider, { name, location: server.location, group });
}

/** A backup may have a member's Host under a name that the pool had before two renames. The mark is the newer. */
function reclaimed(roster: CloudRoster, server: Server, mark: Mark): PoolAction[] {
  const { pool, fleet } = roster;
  const host = fleet.hosts.get(mark.host);
  if (!host || isRemoved(host) || isRemoved(pool) || host.metadata.labels?.[poolLabel] === undefined) return [];
  const owner = fleet.pools.get(membership(host, recordOf(host), fleet) ?? "");
  if (owner && !isRemoved(owner)) return [];
  const member = rebuilt(roster, server, mark);
  const metadata = { ...host.metadata, labels: member.metadata.labels };
  return [{ kind: "put", why: "update", host: { ...member, metadata } }];
}

/** The entries of `adopt` that have not been taken in. An id that the account lacks was a mistake, or is long gone. */
function awaited({ pool, view }: CloudRoster, members: readonly Member[]): NonNullable<HostPool["spec"]["adopt"]> {
  if (isRemoved(pool)) return [];
  const taken = new Set([
    ...(pool.status?.adopted ?? []),
    ...members.map(({ record }) => bindingOf(record.state)?.serverId),
  ]);
  const names = new Set(members.map(({ name }) => name));
  return (pool.spec.adopt ?? []).filter(
    ({ name, serverId }) => !taken.has(`${serverId}`) && !names.has(name) && view.items.has(`${serverId}`),
  );
}

function kept({ pool, provider, seating }: CloudRoster, member: Member, movedTo?: string): PoolAction[] {
  const { host, record, name } = member;
  if (host.metadata.deletionTimestamp) return [];
  const gone = host.status?.phase === "Absent" && conditionOf(host.status, "Ready")?.status === "True";
  const { state } = record;
  const unmarked = state.kind === "Released" && !state.pending && state.from.kind === "Unbound";
  if ((record.member?.leave && gone) || unmarked) return [{ kind: "remove", host }];
  if (state.kind === "Released") return [];
  const wanted = memberHost(pool, provider, {
    name,
    location: movedTo ?? locationOf(host, provider),
    group: seating?.of(member),
    adopt: host.spec.adopt,
  });
  const spec = { ...wanted.spec, paused: host.spec.paused };
  const { labels } = wanted.metadata;
  if (sameData(spec, host.spec) && sameData(labels, host.metadata.labels)) return [];
  return [{ kind: "put", why: "update", host: { ...wanted, spec, metadata: { ...host.metadata, labels } } }];
}

/** Brings the members' Hosts in line with the marks and the template. Undefined once they can be counted. */
export function cloudRoster(roster: CloudRoster, members: readonly Member[]): Moves | undefined {
  const { pool, provider, view, fleet } = roster;
  const marked = [...markedFor(roster)];
  const strays = new Map(marked.filter(([name]) => !roster.isNameTaken(name)));
  const adoptees = awaited(roster, members).filter(({ name }) => !strays.has(name));
  const spilled = spillOver(roster, provider, members);
  const actions = [
    ...[...strays.values()].map(
      ({ server, mark }): PoolAction => ({ kind: "put", why: "rebuild", host: rebuilt(roster, server, mark) }),
    ),
    ...marked.flatMap(([, { server, mark }]) => reclaimed(roster, server, mark)),
    ...adoptees
      .filter(({ name }) => !fleet.hosts.has(name))
      .map(({ name, serverId }): PoolAction => {
        const { location } = view.items.get(`${serverId}`)?.item ?? {};
        return { kind: "put", why: "adopt", host: memberHost(pool, provider, { name, location, adopt: { serverId } }) };
      }),
    ...members.flatMap((member) => kept(roster, member, spilled.get(member.name))),
    ...(roster.seating?.missing() ?? []),
  ];
  if (actions.length > 0) return { actions };
  // Its mark may say that a person has let go of it, and then it is no member to count or to scale down for.
  const unread = members.find(
    ({ record, availability, stalled }) => record.state.kind === "Unbound" && availability === "unknown" && !stalled,
  );
  const uncompared = members.some(
    ({ host, stalled }) => conditionOf(host.status, "Ready")?.reason === "Comparing" && !stalled,
  );
  if (unread || uncompared) return { actions };
  if (adoptees[0]) return stop("Adopting", `Waiting for Host ${adoptees[0].name} to be removed, to adopt its server.`);

  // With no member to show that the pool has run before, a missing server is a typo and not one that was rolled away.
  const missing = pool.spec.adopt?.find(
    ({ serverId }) => !view.items.has(`${serverId}`) && !pool.status?.adopted?.includes(`${serverId}`),
  );
  const hasRun = members.some(({ host }) => !host.spec.adopt);
  return missing && !hasRun && !pool.metadata.deletionTimestamp
    ? stop("InvalidSpec", `There is no server ${missing.serverId} in this account to adopt.`)
    : undefined;
}
