import { checkResource, describeProblem } from "../checks.ts";
import { commonStatus, conditionOf, type Summary } from "../conditions.ts";
import { unreadConfigMaps } from "../config-maps.ts";
import { wallTime } from "../contract/clock.ts";
import type { Provider } from "../contract/provider.ts";
import { installDrift } from "../diff.ts";
import { isoTime } from "../duration.ts";
import type { Grants } from "../host/context.ts";
import { bindingOf } from "../host/state.ts";
import { isForgottenPool, want } from "../host/wanted.ts";
import { providerOf } from "../objects/uses.ts";
import { arrivingUntil, type HostPool, hasFinalizer, isRemoved, poolLabel, requestPrefix } from "../resources.ts";
import { type HostPoolStatus, recordFormat } from "../status.ts";
import { oldestFirst } from "./age.ts";
import { autoscalingStatus, withBounds } from "./autoscaled.ts";
import { cloudRoster } from "./cloud-roster.ts";
import { Groups } from "./groups.ts";
import { type Moves, type PoolAction, type PoolInput, stop, tell } from "./input.ts";
import { isRecallable, type Member, memberOf } from "./members.ts";
import { candidatesOf, isFree, isSoonFree, physicalRoster } from "./physical-roster.ts";
import { replicasOf } from "./replicas.ts";
import { takePoolRequest } from "./requests.ts";
import { type Census, isAvailable } from "./resize.ts";
import { steer } from "./steer.ts";
import { summaryOfRemoval } from "./summary.ts";
import { turnsOf } from "./turns.ts";

export interface PoolPlan {
  readonly actions: readonly PoolAction[];
  readonly summary: Summary;
  /** To be stored once the actions are done. */
  readonly status: HostPoolStatus;
  readonly needsFinalizer: boolean;
  /** The members that may go down now. */
  readonly turns: ReadonlyMap<string, Grants["poolTurn"]>;
  readonly until?: number;
  readonly wakeAt?: number;
}

/** A pool that is removed with deletionPolicy Delete takes its members with it, unless a person forgets it. */
function dissolve({ pool, removal }: PoolInput, members: readonly Member[]): Moves {
  const summary = summaryOfRemoval(members);
  if (isForgottenPool(pool)) {
    const recalled = members.filter((member) => member.leave && isRecallable(member));
    return { summary, actions: recalled.map((member) => tell(member, { kind: "stay" })) };
  }
  if (pool.spec.paused) return stop("Paused", "The pool is paused. It would destroy its members.");
  // One that was to make room would wait until a successor can be made, and none is wanted now.
  const lacksOrder = (member: Member): boolean => !member.leave || (!!member.leave.makesRoom && isRecallable(member));
  const staying = removal === "proceed" ? members.filter(lacksOrder) : [];
  return {
    summary,
    actions: staying.map((member) => tell(member, { kind: "leave", order: { cause: "PoolRemoved" } })),
  };
}

/** A forgotten pool stays until its members' marks no longer say Delete, as far as they can be written. */
function isBeingSpared({ host, leave, ...member }: Member): boolean {
  const reason = conditionOf(host.status, "Ready")?.reason;
  return reason === "Marking" || reason === "Connecting" || (leave !== undefined && isRecallable({ host, ...member }));
}

function isRenamed({ pool, fleet }: PoolInput): boolean {
  return fleet.pools.get(pool.metadata.name)?.metadata.name !== pool.metadata.name;
}

/** Whether removing the pool is to destroy its members. */
function governsRemoval(input: PoolInput, provider: Provider | undefined): boolean {
  const { pool, fleet, removal } = input;
  if (!isRemoved(pool)) return pool.spec.deletionPolicy === "Delete";
  const hostProvider = fleet.hostProviders.get(pool.spec.template.spec.provider);
  const kept = isRenamed(input) || !provider || !hostProvider || isRemoved(hostProvider) || removal === "retain";
  return pool.spec.deletionPolicy === "Delete" && hasFinalizer(pool) && !kept;
}

/** Some faults of a template show only once it is merged into a member. */
function faultOfMember({ fleet }: PoolInput, { host, record, name }: Member): string[] {
  if (conditionOf(host.status, "Drifted")?.reason !== "InvalidSpec" || record.state.kind === "Released") return [];
  return want(host, record, fleet)?.findings.map((finding) => `${name}: ${describeProblem(finding)}`) ?? [];
}

function refusalOf(input: PoolInput, members: readonly Member[]): Moves | undefined {
  const { pool, fleet, account, groups } = input;
  const findings = isRemoved(pool)
    ? checkResource(pool, fleet).filter(({ missing }) => missing?.kind !== "HostAddressPool")
    : [...checkResource(pool, fleet), ...unreadConfigMaps(pool.spec.template.spec, ["spec", "template", "spec"])];
  if (findings.length > 0) return stop("InvalidSpec", findings.map(describeProblem).join(" "));
  const elsewhere = members.find(({ host }) => host.spec.provider !== pool.spec.template.spec.provider)?.host.spec
    .provider;
  if (elsewhere)
    return stop("InvalidSpec", `Its members are at ${elsewhere}. Change the provider back, or add a new pool.`);
  const sight = account.kind === "known" && groups ? groups : account;
  if (sight.kind === "known") return undefined;
  const { reason, message, needsPerson } = sight;
  return { actions: [], summary: { reason, message, severity: needsPerson ? "blocked" : "unknown", unseen: true } };
}

function move(input: PoolInput, provider: Provider, members: Member[], candidates: Member[], census: Census): Moves {
  const { pool, account } = input;
  const refusal = refusalOf(input, members);
  if (refusal || account.kind !== "known") return refusal ?? { actions: [] };
  const listed =
    input.groups?.kind === "known" ? [...input.groups.view.items.values()].map(({ item }) => item) : undefined;
  const seating = listed && provider.kind === "cloud" ? new Groups(input, provider, listed, members) : undefined;
  const roster =
    provider.kind === "cloud"
      ? cloudRoster({ ...input, provider, view: account.view, seating }, members)
      : physicalRoster(input, members, candidates);
  if (roster) return roster;
  const [fault] = isRemoved(pool) ? [] : members.flatMap((member) => faultOfMember(input, member));
  if (fault) return stop("InvalidSpec", fault);
  if (isRemoved(pool)) return dissolve(input, [...census.active, ...census.leaving]);
  const recalled = census.leaving.filter((member) => member.leave?.cause === "PoolRemoved" && isRecallable(member));
  if (recalled.length > 0) return { actions: recalled.map((member) => tell(member, { kind: "stay" })) };
  return steer({ ...input, seating }, provider, census, candidates.filter(isFree));
}

function movesOf(
  input: PoolInput,
  provider: Provider | undefined,
  members: Member[],
  candidates: Member[],
  census: Census,
): Moves {
  const { pool } = input;
  if (isForgottenPool(pool) && !isRemoved(pool))
    return { actions: [{ kind: "clearRequest", annotation: `${requestPrefix}forget` }] };
  if (isRenamed(input)) return stop("Renamed", "Another pool names this one as its previousName, and has its members.");
  if (isRemoved(pool) && !governsRemoval(input, provider)) return { actions: [] };
  if (!provider)
    return stop("InvalidSpec", `There is no usable HostProvider named "${pool.spec.template.spec.provider}".`);
  return move(input, provider, members, candidates, census);
}

function hasHadServer({ record: { state } }: Member): boolean {
  return state.kind !== "Unbound" || state.replacing !== undefined;
}

/** It rises only as members really appear. With none on record, every member counts, so a loss is never understated. */
function sizeOf({ status }: HostPool, replicas: number, members: number): number {
  const reached = Math.max(status?.size ?? members, Math.min(members, replicas));
  return Math.min(reached, Math.max(members, replicas));
}

/** A status can lag behind a changed template, so the member's own record is asked as well. */
function runsTemplate({ fleet, now }: PoolInput, member: Member): boolean {
  const { host, record, system, outdated, queued } = member;
  const current = host.status?.observedGeneration === host.metadata.generation;
  if (
    !current ||
    outdated ||
    queued ||
    !isAvailable(member, now) ||
    conditionOf(host.status, "Ready")?.reason === "Comparing"
  )
    return false;
  const wanted = want(host, record, fleet, []);
  return wanted !== undefined && installDrift(wanted, system?.installed, wanted.nodeName).length === 0;
}

/** An entry of `adopt` is used up once its server has been a member, so that a roll does not bring it back. */
function adoptedBy({ spec, status }: HostPool, members: readonly Member[]): string[] | undefined {
  const taken = new Set([
    ...(status?.adopted ?? []),
    ...members.map(({ record }) => bindingOf(record.state)?.serverId),
  ]);
  const adopted = (spec.adopt ?? []).map(({ serverId }) => `${serverId}`).filter((id) => taken.has(id));
  return adopted.length > 0 ? adopted : undefined;
}

function needsFinalizer(
  input: PoolInput,
  provider: Provider | undefined,
  { active, leaving }: Census,
  moves: Moves,
): boolean {
  const { pool } = input;
  if (!governsRemoval(input, provider)) return false;
  if (!isRemoved(pool)) return true;
  const members = [...active, ...leaving];
  if (isForgottenPool(pool)) return moves.summary?.severity !== "blocked" && members.some(isBeingSpared);
  return members.length > 0 || moves.summary?.reason !== "Deleting";
}

function mayRecall(action: PoolAction): boolean {
  return action.kind === "order" || (action.kind === "put" && action.why === "update");
}

/** The pool planner. Its actions change only Hosts in the store, and the host state machine does the rest. */
export function planPool(input: PoolInput): PoolPlan {
  const { pool, fleet, now } = input;
  const provider = providerOf(pool.spec.template.spec, fleet);
  const cloud = provider?.kind === "cloud" ? provider : undefined;
  const members = input.members.map((it) => memberOf(it, pool, cloud, input));
  const candidates = candidatesOf(input);
  const counted = members.filter(({ record }) => record.state.kind !== "Released");
  const active = oldestFirst(
    pool.spec,
    counted.filter(({ leaving }) => !leaving),
  );
  const replicas = replicasOf(pool, active);
  const census: Census = {
    spec: pool.spec,
    replicas: isRemoved(pool) ? 0 : replicas,
    size: sizeOf(pool, replicas, active.filter(hasHadServer).length),
    active,
    leaving: counted.filter(({ leaving }) => leaving),
    spare: cloud ? Infinity : candidates.filter(isFree).length,
    spareSoon: candidates.some(isSoonFree),
    proven: active.some((member) => runsTemplate(input, member)),
    now,
    clockStep: input.clockStep,
  };

  const moves = takePoolRequest(input, members) ?? movesOf(input, provider, members, candidates, census);
  const steered = pool.spec.autoscaling && provider && moves.size !== undefined;
  const autoscaling = steered ? autoscalingStatus(input, provider, census, candidates) : undefined;
  const told = moves.summary && autoscaling ? withBounds(moves.summary, input, autoscaling) : moves.summary;
  const found: Summary = told ?? {
    severity: "working",
    reason: "Reconciling",
    message: "Taking stock of its members.",
  };
  const arriving = !input.atomicApply && found.reason === "InvalidSpec" && now < arrivingUntil(pool, input);
  const summary: Summary = arriving ? { ...found, severity: "working", reason: "Arriving" } : found;
  const status: HostPoolStatus = {
    ...commonStatus(pool, summary, wallTime(input)),
    format: recordFormat,
    replicas: active.length,
    readyReplicas: active.filter(({ availability }) => availability === "serving").length,
    updatedReplicas: active.filter(({ outdated }) => !outdated).length,
    nextWindow: summary.nextWindow && isoTime(summary.nextWindow.at),
    selector: `${poolLabel}=${pool.metadata.name}`,
    assumedReplicas: moves.size === undefined ? pool.status?.assumedReplicas : replicas,
    size: moves.size ?? pool.status?.size,
    requests: moves.requests ?? pool.status?.requests,
    adopted: adoptedBy(pool, members),
    autoscaling: pool.spec.autoscaling && (autoscaling ?? pool.status?.autoscaling),
  };
  // The size is the other pool's now, and would be out of date if the rename were reverted.
  const unsized = isRenamed(input) && { assumedReplicas: undefined, size: undefined, autoscaling: undefined };
  // An order may be about to be taken back, so nobody gets a turn on a plan that still has orders to give.
  const turns = moves.actions.some(mayRecall) ? new Map() : turnsOf(census, input.turns);
  const until = arriving ? arrivingUntil(pool, input) : moves.until;
  return {
    actions: moves.actions,
    summary,
    status: { ...status, ...unsized },
    needsFinalizer: needsFinalizer(input, provider, census, moves),
    turns,
    until,
    wakeAt: moves.wakeAt,
  };
}
