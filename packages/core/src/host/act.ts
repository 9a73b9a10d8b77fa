import { fault, sentence } from "@hostwright/errors";
import { formatDuration, minute, second } from "../duration.ts";
import type { HostPhase } from "../reasons.ts";
import type { HostContext, HostInput, ServerContext } from "./context.ts";
import { noteFault, retryTime } from "./retry.ts";
import { type Attempt, type CheckKind, type HostSummary, note, type Step, wait, working } from "./step.ts";

/** The wait that a back-off or an obstacle puts before this attempt, if there is one. */
export function awaitRetry(input: HostInput, summary: HostSummary, attempt: Attempt): Step | undefined {
  const { record, now } = input;
  const obstacle = input.obstacle?.action === attempt.action.kind ? input.obstacle : undefined;
  const backOff = attempt.besideFailure ? (record.transientError?.retryAt ?? 0) : retryTime(record);
  const until = Math.max(backOff, obstacle?.until ?? 0);
  return until > now ? wait(withObstacle(input, summary, attempt), { until }) : undefined;
}

function withObstacle({ obstacle }: HostInput, summary: HostSummary, { action }: Attempt): HostSummary {
  return obstacle?.action === action.kind ? { ...summary, message: sentence(obstacle.message) } : summary;
}

/** Makes the attempt, unless a back-off or an obstacle says to wait. */
export function act(input: HostInput, summary: HostSummary, attempt: Attempt): Step {
  return (
    awaitRetry(input, summary, attempt) ?? { kind: "act", summary: withObstacle(input, summary, attempt), attempt }
  );
}

/** Each member of a roll waits up to this long after the provider has finished, unless the step was overdue. */
const slowestUsualPollMs = 15 * second;

/** Polls often just after a request, and less as it takes longer than it usually does. */
export function pollTime(now: number, since: number, usualMs: number): number {
  const elapsed = now - since;
  const slowest = elapsed < 2 * usualMs ? Math.min(Math.max(usualMs / 4, second), slowestUsualPollMs) : minute;
  return now + Math.min(Math.max(elapsed / 2, second / 4), slowest);
}

export function usualPowerMs({ wanted: { provider } }: HostContext): number {
  return provider.kind === "cloud" ? provider.usualMs.power : 30 * second;
}

/** A request whose effect shows in a later listing. */
export interface Repeatable {
  /** What is being done, for the fault that says that it had no effect. */
  readonly operation: string;
  /** Names the request and the state that it was sent in. */
  readonly key: string;
  readonly usualMs: number;
  /** How often it may be sent with no visible effect before that is a failure. Default once. */
  readonly tries?: number;
  /** Every try gets the full wait for its effect, and not only the last. */
  readonly patient?: boolean;
}

/** Waits for the effect of a request that was accepted, and takes the lack of one for a failure. */
export function awaitEffect(context: ServerContext, summary: HostSummary, request: Repeatable): Step | undefined {
  const { now, record, found, view } = context;
  const { operation, key, usualMs, tries = 1, patient } = request;
  const { sent } = record;
  if (sent?.key !== key) return undefined;
  const patience = sent.times < tries && !patient ? sent.times * second : Math.max(minute, 2 * usualMs);
  if (view.listedAt < sent.at + patience) {
    return wait(summary, { listingAt: Math.min(pollTime(now, sent.at, usualMs), Math.max(now, sent.at + patience)) });
  }
  if (sent.times < tries) return undefined;
  const words = found.server.fault?.message ?? `the server is still ${found.server.status}`;
  const message = `accepted, but without effect after ${formatDuration(patience)}: ${words}`;
  const { patch, event } = noteFault(context, fault("OperationFailed", operation, message));
  return note({ ...patch, sent: undefined }, event);
}

/** The attempt, with a note of when it was accepted, for `awaitEffect`. */
export function counted<A extends Omit<Attempt, "action">>(
  { record, now }: HostInput,
  request: Repeatable,
  attempt: A,
): A {
  const times = (record.sent?.key === request.key ? record.sent.times : 0) + 1;
  const accepted = { ...attempt.accepted, sent: { key: request.key, at: now, times } };
  return { ...attempt, accepted, settleMs: pollTime(now, now, request.usualMs) - now };
}

export function actOnce(context: ServerContext, summary: HostSummary, request: Repeatable, attempt: Attempt): Step {
  return awaitEffect(context, summary, request) ?? act(context, summary, counted(context, request, attempt));
}

export function hasPassed({ checks, now }: HostInput, kind: CheckKind, key: string, withinMs = Infinity): boolean {
  const check = checks[kind];
  return check?.key === key && now - check.at <= withinMs;
}

export function awaitSlot({ grants }: HostInput, phase: HostPhase): Step | undefined {
  if (grants.slot) return undefined;
  return wait(working(phase, "Queued", "Waiting for room under the provider's maxInFlight."), { needsSlot: true });
}
