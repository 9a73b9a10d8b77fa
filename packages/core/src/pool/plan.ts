import { checkResource, describeProblem, providerOf } from "../checks.ts";
import { commonStatus, type Outlook } from "../conditions.ts";
import type { Provider } from "../contract/provider.ts";
import { arrivingUntil, hasFinalizer, poolLabel, requestPrefix } from "../resources.ts";
import { type HostPoolStatus, recordFormat } from "../status.ts";
import { cloudRoster } from "./cloud-roster.ts";
import { freeNames, type Member, memberHost, memberOf } from "./members.ts";
import { outlookOf } from "./outlook.ts";
import { candidatesOf, isFree, physicalRoster } from "./physical-roster.ts";
import { type Moves, order, type PoolAction, type PoolCase, stop } from "./pool-case.ts";
import { planRepairs } from "./repair.ts";
import { type Census, resize } from "./resize.ts";
import { Spread } from "./spread.ts";

export interface PoolPlan {
  readonly actions: readonly PoolAction[];
  readonly outlook: Outlook;
  readonly status: HostPoolStatus;
  readonly until?: number;
}

function additions(
  { pool, fleet }: PoolCase,
  provider: Provider,
  census: Census,
  free: Member[],
  count: number,
): PoolAction[] {
  // Outdated members are about to go, so the new ones are spread as if they had.
  const spread = new Spread(census.active.filter(({ outdated }) => !outdated));
  if (provider.kind === "physical") {
    const leastWorn = free.toSorted((a, b) => (a.record.strikes ?? 0) - (b.record.strikes ?? 0));
    return spread.pick(leastWorn, count, 1).map((host) => order(host, { claim: pool.metadata.name }));
  }
  const names = freeNames(pool, (name) => fleet.hosts.has(name));
  return Array.from({ length: count }, () => {
    const seat = { name: names.next().value, location: spread.grow(pool.spec.spread?.locations ?? []) };
    return { kind: "put", why: "add", host: memberHost(pool, provider, seat) };
  });
}

/** A vanished member is dropped if the pool is whole without it, as after a restored backup, and else made anew. */
function afterVanishing({ active, replicas }: Census): PoolAction[] {
  const gone = active.filter(({ host, record }) => host.status?.phase === "Vanished" && !record.replace);
  return gone.map((member, index) =>
    order(
      member,
      index < active.length - replicas ? { retire: { reason: "vanished" } } : { replace: { reason: "vanished" } },
    ),
  );
}

function steer(poolCase: PoolCase, provider: Provider, census: Census, free: Member[]): Moves {
  const { spec, active, now } = census;
  const physical = provider.kind === "physical";
  const vanished = afterVanishing(census);
  const { add, remove, keep } = resize(census);
  const repairs = planRepairs({ ...census, physical, clusterUnwell: poolCase.clusterUnwell });
  const resizing = [
    ...keep.map((member) => order(member, { retire: undefined })),
    ...remove.map(({ member, reason }) =>
      order(member, reason === "roll" && spec.reuseHosts ? { replace: { reason } } : { retire: { reason } }),
    ),
    ...additions(poolCase, provider, census, free, add),
  ];
  const actions =
    [vanished, resizing, repairs.orders.map(({ member, patch }) => order(member, patch))].find(
      (some) => some.length > 0,
    ) ?? [];
  const outlook = outlookOf(census, census.leaving.length > 0 ? 0 : Math.max(0, add - census.spare), repairs.stopped);
  if (spec.paused)
    return actions.length > 0 ? stop("Paused", `The pool is paused. ${outlook.message}`) : { actions, outlook };
  const times = [
    repairs.until ?? Infinity,
    ...active.filter(({ health }) => health === "ready").map(({ availableAt }) => availableAt),
  ];
  const until = times.reduce((soonest, at) => (at > now ? Math.min(soonest, at) : soonest), Infinity);
  return { actions, outlook, until: until === Infinity ? undefined : until };
}

/** A pool that is removed with deletionPolicy Delete takes its members with it. */
function dissolve({ pool, removal }: PoolCase, members: Member[]): Moves {
  if (pool.spec.paused) return stop("Paused", "The pool is paused. It would destroy its members.");
  const outlook: Outlook = {
    tone: "working",
    reason: "Deleting",
    message: `${members.length} members are left to destroy.`,
  };
  if (members.length === 0) return { outlook, actions: [{ kind: "finalizer", present: false }] };
  const staying = removal === "proceed" ? members.filter(({ record }) => !record.retire) : [];
  return { outlook, actions: staying.map((member) => order(member, { retire: { reason: "pool removal" } })) };
}

function keepFinalizer({ pool, fleet, removal }: PoolCase, provider: Provider | undefined): Moves | undefined {
  const removed = pool.metadata.deletionTimestamp !== undefined;
  const renamed = fleet.pools.get(pool.metadata.name)?.metadata.name !== pool.metadata.name;
  const present = pool.spec.deletionPolicy === "Delete" && !(removed && (renamed || !provider || removal === "retain"));
  const annotation = `${requestPrefix}forget`;
  if (pool.metadata.annotations?.[annotation] !== undefined) {
    return {
      actions: [
        removed && hasFinalizer(pool) ? { kind: "finalizer", present: false } : { kind: "clearRequest", annotation },
      ],
    };
  }
  if (present !== hasFinalizer(pool) && !(present && removed)) return { actions: [{ kind: "finalizer", present }] };
  if (renamed) return stop("Renamed", "Another pool names this one as its previousName, and has its members.");
  return removed && !hasFinalizer(pool) ? { actions: [] } : undefined;
}

function move(poolCase: PoolCase, provider: Provider, members: Member[], census: Omit<Census, "spare">): Moves {
  const { pool, fleet, account } = poolCase;
  const providerName = pool.spec.template.spec.provider;
  const findings = checkResource(pool, fleet);
  if (findings.length > 0) return stop("InvalidSpec", findings.map(describeProblem).join(" "));
  const elsewhere = members.find(({ host }) => host.spec.provider !== providerName)?.host.spec.provider;
  if (elsewhere)
    return stop("InvalidSpec", `Its members are at ${elsewhere}. Change the provider back, or add a new pool.`);
  if (account.kind === "unknown")
    return { actions: [], outlook: { ...account, tone: account.needsPerson ? "blocked" : "unknown", unseen: true } };

  const candidates = candidatesOf(poolCase);
  const roster =
    provider.kind === "cloud"
      ? cloudRoster({ ...poolCase, provider, view: account.view }, members)
      : physicalRoster(poolCase, members, candidates);
  if (roster) return roster;
  if (pool.metadata.deletionTimestamp) return dissolve(poolCase, [...census.active, ...census.leaving]);
  const recalled = census.leaving.filter(
    ({ record }) => record.retire?.reason === "pool removal" && !record.intent && record.ran,
  );
  if (recalled.length > 0) return { actions: recalled.map((member) => order(member, { retire: undefined })) };

  const free = candidates.filter(isFree);
  const moves = steer(
    poolCase,
    provider,
    { ...census, spare: provider.kind === "cloud" ? Infinity : free.length },
    free,
  );
  const observing = fleet.hostProviders.get(providerName)?.spec.mode === "Observe" && moves.actions.length > 0;
  return {
    ...(observing ? stop("Observing", `The provider's mode is Observe. ${moves.outlook?.message}`) : moves),
    counted: true,
  };
}

/** Without `replicas` a pool never scales down: it grows by whoever joins it, apart from the surge of an update. */
function replicasOf({ spec, status }: PoolCase["pool"], active: readonly Member[]): number {
  if (spec.replicas !== undefined) return spec.replicas;
  if (status?.assumedReplicas === undefined) return Math.max(1, active.length);
  const surging = spec.strategy !== "OnDelete" && !spec.reuseHosts && active.some(({ outdated }) => outdated);
  return Math.max(status.assumedReplicas, active.length - (surging ? (spec.maxSurge ?? 1) : 0));
}

/** An entry of `adopt` is used up once its server has been a member, so that a roll does not bring it back. */
function adoptedBy({ spec, status }: PoolCase["pool"], members: readonly Member[]): string[] | undefined {
  const taken = new Set([...(status?.adopted ?? []), ...members.map(({ record }) => record.serverId)]);
  const adopted = (spec.adopt ?? []).map(({ serverId }) => `${serverId}`).filter((id) => taken.has(id));
  return adopted.length > 0 ? adopted : undefined;
}

/** The pool planner. Its actions change only Hosts in the store; the host state machine does the rest. */
export function planPool(poolCase: PoolCase): PoolPlan {
  const { pool, fleet, now } = poolCase;
  const template = pool.spec.template.spec;
  const provider = providerOf(template, fleet);
  const members = poolCase.members.map((host) =>
    memberOf(host, pool, provider?.kind === "cloud" ? provider : undefined),
  );
  const counted = members.filter(({ record }) => !record.forgotten);
  const isLeaving = ({ record, host }: Member): boolean =>
    record.retire !== undefined || host.metadata.deletionTimestamp !== undefined;
  const active = counted.filter((member) => !isLeaving(member));
  const replicas = replicasOf(pool, active);
  const census = { spec: pool.spec, replicas, active, leaving: counted.filter(isLeaving), now };

  const moves =
    keepFinalizer(poolCase, provider) ??
    (provider
      ? move(poolCase, provider, members, census)
      : stop("InvalidSpec", `There is no usable HostProvider named "${template.provider}".`));
  const found: Outlook = moves.outlook ?? {
    tone: "working",
    reason: "Reconciling",
    message: "Taking stock of its members.",
  };
  const arriving = poolCase.trickles && found.reason === "InvalidSpec" && now < arrivingUntil(pool);
  const outlook: Outlook = arriving ? { ...found, tone: "working", reason: "Arriving" } : found;
  const status: HostPoolStatus = {
    ...commonStatus(pool, outlook, now),
    format: recordFormat,
    replicas: active.length,
    readyReplicas: active.filter(({ health }) => health === "ready").length,
    updatedReplicas: active.filter(({ outdated }) => !outdated).length,
    selector: `${poolLabel}=${pool.metadata.name}`,
    assumedReplicas: moves.counted ? replicas : pool.status?.assumedReplicas,
    adopted: adoptedBy(pool, members),
  };
  return { actions: moves.actions, outlook, status, until: arriving ? arrivingUntil(pool) : moves.until };
}
