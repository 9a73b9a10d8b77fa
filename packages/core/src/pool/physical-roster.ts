import { conditionOf } from "../conditions.ts";
import { isQuarantined } from "../host/record.ts";
import { settledState } from "../host/state.ts";
import { isRemoved } from "../resources.ts";
import { type Moves, type PoolInput, tell } from "./input.ts";
import { type Member, memberOf } from "./members.ts";

/** The unclaimed hosts that the pool's selector matches. A pool that is being removed takes none. */
export function candidatesOf({ pool, unclaimed, now, clockStep }: PoolInput): Member[] {
  if (!pool.spec.hostSelector || isRemoved(pool)) return [];
  return unclaimed
    .map((it) => memberOf(it, pool, undefined, { now, clockStep }))
    .filter(({ selected, host }) => selected && !isRemoved(host));
}

export function isFree({ host, record, handsOff }: Member): boolean {
  const { status, metadata } = host;
  const ready = status?.observedGeneration === metadata.generation && conditionOf(status, "Ready")?.status === "True";
  const { state } = record;
  // One that only waits to be serviced gets that as it is installed.
  const due = state.kind === "Disrupting" && state.from.kind === "Clean" && state.disruption.operation === "service";
  const clean = due || (ready && state.kind === "Clean" && status?.phase === "Available");
  return clean && !handsOff && !isQuarantined(record);
}

/** Every candidate is wanted Available, so one that nothing stops will be. */
export function isSoonFree({ record, handsOff, stalled }: Member): boolean {
  return record.state.kind !== "Released" && !handsOff && !stalled && !isQuarantined(record);
}

/** Its name says that it is installed, and its disk has yet to say with what. */
function isBeingRead({ record: { state }, stalled }: Member): boolean {
  return !stalled && state.kind === "Foreign" && state.lookedAt !== undefined;
}

/** It is still being looked at, and may turn out to be a member. One that is stuck is not waited for. */
function isUndecided({ host, record, stalled, availability }: Member): boolean {
  const { state } = record;
  if (stalled) return false;
  if (state.kind === "Adopting" || (state.kind === "Unbound" && availability === "unknown")) return true;
  const asks = host.spec.adopt !== undefined && record.adopted === undefined;
  return asks && ["Unbound", "Creating", "Foreign"].includes(state.kind);
}

/**
 * Takes back running hosts whose claim was lost or that are adopted, follows a change of the pool's name, and lets go
 * of hosts that no longer match before anything is installed on them. Undefined once the members can be counted.
 */
export function physicalRoster(
  { pool }: PoolInput,
  members: readonly Member[],
  candidates: readonly Member[],
): Moves | undefined {
  const claim = { kind: "claim", pool: pool.metadata.name } as const;
  const unsuited = ({ selected, leaving, record }: Member): boolean =>
    !selected && !leaving && ["Clean", "Wiping", "Vanished"].includes(settledState(record.state).kind);
  const actions = [
    ...candidates
      .filter(({ system, record }) => system?.unclaimed && record.state.kind !== "Released")
      .map((it) => tell(it, claim)),
    ...members.filter(({ record }) => record.member?.claim !== claim.pool).map((it) => tell(it, claim)),
    ...members.filter(unsuited).map((it) => tell(it, { kind: "leave", order: { cause: "ScaleDown" } })),
  ];
  if (actions.length > 0) return { actions };
  const undecided = candidates.find(isUndecided) ?? [...candidates, ...members].find(isBeingRead);
  const message = `Waiting to see what runs on ${undecided?.name}.`;
  return undecided && { actions, summary: { severity: "working", reason: "Adopting", message } };
}
