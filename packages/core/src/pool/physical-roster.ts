import { conditionOf } from "../conditions.ts";
import { matchesSelector } from "../labels.ts";
import { type Member, memberOf } from "./members.ts";
import { type Moves, order, type PoolCase } from "./pool-case.ts";

/** The unclaimed hosts that the pool's selector matches. */
export function candidatesOf({ pool, unclaimed }: PoolCase): Member[] {
  const { hostSelector } = pool.spec;
  return unclaimed
    .filter(
      ({ metadata }) => hostSelector && matchesSelector(hostSelector, metadata.labels) && !metadata.deletionTimestamp,
    )
    .map((host) => memberOf(host, pool, undefined));
}

export function isFree({ host, record, handsOff }: Member): boolean {
  const { status, metadata } = host;
  const ready = status?.observedGeneration === metadata.generation && conditionOf(status, "Ready")?.status === "True";
  return ready && status?.phase === "Available" && !handsOff && !record.quarantined;
}

/** It is still being looked at, and may turn out to be a member. One that is stuck is not waited for. */
function isUndecided({ host, record, stalled }: Member): boolean {
  const adopting =
    host.spec.adopt !== undefined &&
    record.adopted === undefined &&
    !record.cleared &&
    host.status?.phase !== "Available";
  return (
    !stalled &&
    (!host.status?.record || adopting || record.intent?.kind === "adopt" || record.intent?.kind === "verify")
  );
}

/**
 * Takes back running hosts whose claim was lost or that are adopted, and follows a change of the pool's name.
 * Undefined once the members can be counted.
 */
export function physicalRoster(
  { pool }: PoolCase,
  members: readonly Member[],
  candidates: readonly Member[],
): Moves | undefined {
  const claim = pool.metadata.name;
  const actions = [
    ...candidates
      .filter(({ record }) => record.unexplained && !record.forgotten)
      .map((host) => order(host, { claim, unexplained: undefined, hold: undefined })),
    ...members.filter(({ record }) => record.claim !== claim).map((member) => order(member, { claim })),
  ];
  if (actions.length > 0) return { actions };
  const undecided = candidates.find(isUndecided);
  return (
    undecided && {
      actions,
      outlook: { tone: "working", reason: "Adopting", message: `Waiting to see what runs on ${undecided.name}.` },
    }
  );
}
