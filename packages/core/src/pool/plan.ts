import { checkResource, describeProblem, providerOf } from "../checks.ts";
import { commonStatus, conditionOf, type Outlook } from "../conditions.ts";
import type { CloudProvider, Provider } from "../contract/provider.ts";
import type { Server } from "../contract/server.ts";
import { sameData } from "../digest.ts";
import type { Unknown } from "../host/observe.ts";
import type { RecordPatch } from "../host/record.ts";
import type { Grants } from "../host/turn.ts";
import type { Fleet } from "../host/wanted.ts";
import { matchesSelector } from "../labels.ts";
import { type Host, type HostPool, hasFinalizer, poolLabel, requestPrefix } from "../resources.ts";
import { type HostPoolStatus, recordFormat } from "../status.ts";
import { freeNames, locationOf, type Member, memberHost, memberOf } from "./members.ts";
import { planRepairs } from "./repair.ts";
import { type Census, isAvailable, resize } from "./resize.ts";
import { Spread } from "./spread.ts";

export interface PoolCase {
  readonly pool: HostPool;
  readonly fleet: Fleet;
  /** With their newest statuses, stored or not. */
  readonly members: readonly Host[];
  /** The provider's physical Hosts that are wanted Available and that no pool holds. */
  readonly unclaimed: readonly Host[];
  /** Servers that carry this pool's mark and have no Host. */
  readonly strays: readonly Server[];
  /** Set while the account cannot be seen. */
  readonly unknown?: Unknown;
  readonly clusterUnwell: boolean;
  readonly removal: Grants["removal"];
  readonly now: number;
}

export type PoolAction =
  | { readonly kind: "put"; readonly host: Host; readonly why: "add" | "rebuild" | "adopt" | "update" }
  | { readonly kind: "remove"; readonly host: Host }
  /** Changes a Host's record, by compare-and-swap. */
  | { readonly kind: "order"; readonly host: Host; readonly patch: RecordPatch }
  | { readonly kind: "clearRequest"; readonly annotation: string }
  | { readonly kind: "finalizer"; readonly present: boolean };

export interface PoolPlan {
  readonly actions: readonly PoolAction[];
  readonly outlook: Outlook;
  readonly status: HostPoolStatus;
  readonly until?: number;
}

interface Moves {
  readonly actions: readonly PoolAction[];
  readonly outlook?: Outlook;
  readonly until?: number;
}

function order({ host }: Member, patch: RecordPatch): PoolAction {
  return { kind: "order", host, patch };
}

function stop(reason: string, message: string): Moves {
  return { actions: [], outlook: { tone: "blocked", reason, message } };
}

/** Brings the members' Hosts in line with the marks and the template, which comes before any counting. */
function cloudBookkeeping({ pool, strays, fleet }: PoolCase, provider: CloudProvider, members: Member[]): PoolAction[] {
  const rebuilt = strays.map(({ mark, location }): PoolAction => {
    return { kind: "put", why: "rebuild", host: memberHost(pool, provider, { name: mark?.host ?? "", location }) };
  });
  const adopted = (pool.spec.adopt ?? [])
    .filter(({ name, serverId }) => !fleet.hosts.has(name) && !pool.status?.adopted?.includes(`${serverId}`))
    .filter(({ name }) => !strays.some(({ mark }) => mark?.host === name))
    .map(
      ({ name, serverId }): PoolAction => ({
        kind: "put",
        why: "adopt",
        host: memberHost(pool, provider, { name, adopt: { serverId } }),
      }),
    );
  const kept = members.flatMap(({ host, record }): PoolAction[] => {
    const done =
      record.retire && host.status?.phase === "Absent" && conditionOf(host.status, "Ready")?.status === "True";
    if (host.metadata.deletionTimestamp) return [];
    if (done) return [{ kind: "remove", host }];
    const wanted = memberHost(pool, provider, {
      name: host.metadata.name,
      location: locationOf(host, provider),
      adopt: host.spec.adopt,
    });
    const spec = { ...wanted.spec, paused: host.spec.paused };
    if (sameData(spec, host.spec) && sameData(wanted.metadata.labels, host.metadata.labels)) return [];
    return [
      {
        kind: "put",
        why: "update",
        host: { ...wanted, spec, metadata: { ...host.metadata, labels: wanted.metadata.labels } },
      },
    ];
  });
  return [...rebuilt, ...adopted, ...kept];
}

/** Takes back running hosts whose claim was lost or that are adopted, and follows a change of the pool's name. */
function physicalBookkeeping({ pool }: PoolCase, members: Member[], matching: Member[]): PoolAction[] {
  const claim = pool.metadata.name;
  return [
    ...matching
      .filter(({ record }) => record.unexplained)
      .map((host) => order(host, { claim, unexplained: undefined, hold: undefined })),
    ...members.filter(({ record }) => record.claim !== claim).map((member) => order(member, { claim })),
  ];
}

function isFree({ host, record, handsOff }: Member): boolean {
  const ready = conditionOf(host.status, "Ready");
  const current = host.status?.observedGeneration === host.metadata.generation;
  return current && host.status?.phase === "Available" && ready?.status === "True" && !handsOff && !record.quarantined;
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

function outlookOf({ active, leaving, replicas, spec, now }: Census, lacking: number, repairStopped?: string): Outlook {
  const available = active.filter((member) => isAvailable(member, now)).length;
  const outdated = spec.strategy === "OnDelete" ? 0 : active.filter((member) => member.outdated).length;
  const counts = `${available} of ${replicas} members are available${outdated > 0 ? `, and ${outdated} outdated` : ""}.`;
  const stuck = [...active, ...leaving].find(({ stalled }) => stalled);
  if (repairStopped)
    return { tone: "stalled", reason: "RepairStopped", message: `${counts} Repair has stopped: ${repairStopped}.` };
  if (stuck) {
    const cause = `${stuck.name}: ${conditionOf(stuck.host.status, "Stalled")?.message}`;
    if (outdated === 0) return { tone: "stalled", reason: "MemberStalled", message: `${counts} ${cause}` };
    return { tone: "stalled", reason: "RolloutStopped", message: `${counts} The update waits for ${cause}` };
  }
  if (lacking > 0) {
    return {
      tone: "working",
      reason: "NoFreeHost",
      message: `${counts} Waiting for ${lacking} more Available hosts that match the hostSelector.`,
    };
  }
  const serving = active.filter((member) => isAvailable(member, now) || member.handsOff).length;
  if (outdated > 0) return { tone: "working", reason: "Updating", message: counts };
  const whole = serving === replicas && active.length === replicas && leaving.length === 0;
  return whole
    ? { tone: "ready", reason: "Available", message: counts }
    : { tone: "working", reason: "Scaling", message: counts };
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
function dissolve({ removal }: PoolCase, members: Member[]): Moves {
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
  const { pool, fleet, unknown, unclaimed } = poolCase;
  const findings = checkResource(pool, fleet);
  if (findings.length > 0) return stop("InvalidSpec", findings.map(describeProblem).join(" "));
  const elsewhere = members.find(({ host }) => host.spec.provider !== pool.spec.template.spec.provider)?.host;
  if (elsewhere)
    return stop(
      "InvalidSpec",
      `Its members are at ${elsewhere.spec.provider}. Change the provider back, or add a new pool.`,
    );
  if (unknown)
    return { actions: [], outlook: { ...unknown, tone: unknown.needsPerson ? "blocked" : "unknown", unseen: true } };

  const { hostSelector } = pool.spec;
  const matching = unclaimed
    .filter(
      ({ metadata }) => hostSelector && matchesSelector(hostSelector, metadata.labels) && !metadata.deletionTimestamp,
    )
    .map((host) => memberOf(host, pool, undefined));
  const bookkeeping =
    provider.kind === "cloud"
      ? cloudBookkeeping(poolCase, provider, members)
      : physicalBookkeeping(poolCase, members, matching);
  if (bookkeeping.length > 0) return { actions: bookkeeping };
  if (pool.metadata.deletionTimestamp)
    return dissolve(
      poolCase,
      members.filter(({ record }) => !record.forgotten),
    );

  const recalled = census.leaving.filter(
    ({ record }) => record.retire?.reason === "pool removal" && !record.intent && record.ran,
  );
  if (recalled.length > 0) return { actions: recalled.map((member) => order(member, { retire: undefined })) };
  // A host that has not been looked at yet may turn out to be a member.
  if (
    matching.some(
      ({ host }) =>
        host.status?.record === undefined ||
        host.status.phase === "Adopting" ||
        host.status.record.intent?.kind === "verify",
    )
  )
    return { actions: [] };
  const free = matching.filter(isFree);
  const moves = steer(
    poolCase,
    provider,
    { ...census, spare: provider.kind === "cloud" ? Infinity : free.length },
    free,
  );
  const observing = fleet.hostProviders.get(pool.spec.template.spec.provider)?.spec.mode === "Observe";
  return observing && moves.actions.length > 0
    ? stop("Observing", `The provider's mode is Observe. ${moves.outlook?.message}`)
    : moves;
}

/** The pool planner. Its actions change only Hosts in the store; the host state machine does the rest. */
export function planPool(poolCase: PoolCase): PoolPlan {
  const { pool, fleet, now } = poolCase;
  const provider = providerOf(pool.spec.template.spec, fleet);
  const members = poolCase.members.map((host) =>
    memberOf(host, pool, provider?.kind === "cloud" ? provider : undefined),
  );
  const counted = members.filter(({ record }) => !record.forgotten);
  const isLeaving = ({ record, host }: Member): boolean =>
    record.retire !== undefined || host.metadata.deletionTimestamp !== undefined;
  const active = counted.filter((member) => !isLeaving(member));
  const replicas = pool.spec.replicas ?? pool.status?.assumedReplicas ?? Math.max(1, active.length);
  const census = { spec: pool.spec, replicas, active, leaving: counted.filter(isLeaving), now };

  const moves =
    keepFinalizer(poolCase, provider) ??
    (provider
      ? move(poolCase, provider, members, census)
      : stop("InvalidSpec", `There is no usable HostProvider named "${pool.spec.template.spec.provider}".`));
  const outlook = moves.outlook ?? { tone: "working", reason: "Reconciling", message: "Taking stock of its members." };
  const taken = (pool.spec.adopt ?? []).filter(
    ({ name, serverId }) => fleet.hosts.has(name) || pool.status?.adopted?.includes(`${serverId}`),
  );
  const status: HostPoolStatus = {
    ...commonStatus(pool, outlook, now),
    format: recordFormat,
    replicas: active.length,
    readyReplicas: active.filter(({ health }) => health === "ready").length,
    updatedReplicas: active.filter(({ outdated }) => !outdated).length,
    selector: `${poolLabel}=${pool.metadata.name}`,
    // Not before the members are rebuilt from their marks, or lost state would shrink the pool.
    assumedReplicas:
      moves.outlook && !outlook.unseen && outlook.reason !== "InvalidSpec" ? replicas : pool.status?.assumedReplicas,
    adopted: taken.length > 0 ? taken.map(({ serverId }) => `${serverId}`) : undefined,
  };
  return { actions: moves.actions, outlook, status, until: moves.until };
}
