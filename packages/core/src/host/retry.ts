import { describeFault, type Fault, retryDelay, retryPolicies, sentence } from "@hostwright/errors";
import type { Summary } from "../conditions.ts";
import { type Moment, wallTime } from "../contract/clock.ts";
import { digest } from "../digest.ts";
import { isoTime, minute } from "../duration.ts";
import { secretNamesOf } from "./boot-data.ts";
import type { HostInput } from "./context.ts";
import type { HostRecord, RetryState } from "./record.ts";
import { settledState } from "./state.ts";
import { type HostEvent, type HostSummary, type Note, note, type Step } from "./step.ts";
import type { Wanted } from "./wanted.ts";

type Inputs = Pick<HostInput, "host" | "secrets"> & { readonly wanted?: Wanted };
type Failing = Inputs & Pick<HostInput, "record" | "now" | "entropy">;

/** Attempts are counted for one spec and one set of secrets. */
export function inputsDigest({ host, wanted, secrets }: Inputs): string {
  const names = wanted ? [wanted.hostProvider.spec.secretRef.name, ...secretNamesOf(wanted, secrets)] : [];
  const ids = wanted?.objects.map(({ status }) => status?.id) ?? [];
  return digest(host.metadata.uid ?? "", [wanted?.spec, wanted?.state, names.map((name) => secrets.get(name)), ...ids]);
}

function placementOf({ state }: HostRecord): string | undefined {
  const settled = settledState(state);
  if (settled.kind === "Creating") return settled.sent?.placement;
  return settled.kind === "Installing" ? settled.created?.placement : undefined;
}

export function nextRetry(
  last: RetryState | undefined,
  fault: Fault,
  inputs: string,
  { now, entropy }: Pick<HostInput, "now" | "entropy">,
): RetryState {
  const attempts = (last?.attempts ?? 0) + 1;
  const jitter = Number.parseInt(entropy.slice(-2), 16) / 256;
  return { fault, attempts, retryAt: now + retryDelay(fault, attempts, jitter), inputs };
}

export function faultEvent(fault: Fault): HostEvent {
  const minor = retryPolicies[fault.class].passes;
  return { type: "Warning", reason: fault.class, message: describeFault(fault), fault, minor };
}

/**
 * Counts a fault and sets the time of the next attempt.
 * @param apart Keeps it apart from the host's failure, whatever its class.
 */
export function noteFault(input: Failing, fault: Fault, apart = false): Note {
  const slot = apart || retryPolicies[fault.class].passes ? "transientError" : "failure";
  const soldOut = fault.class === "Capacity" ? placementOf(input.record) : undefined;
  const retry = nextRetry(input.record[slot], fault, inputsDigest(input), input);
  // Lack of stock pauses the placement for all hosts, not this host, which may have a fallback.
  const due = soldOut === undefined ? retry : { ...retry, retryAt: input.now };
  return note({ [slot]: due }, { ...faultEvent(fault), soldOut });
}

/** For work that was accepted and then went wrong. It counts as a failure whatever the cause. */
export function noteFailure(input: Failing, fault: Fault): Note {
  return noteFault(input, retryPolicies[fault.class].passes ? { ...fault, class: "OperationFailed" } : fault);
}

/** Makes a waiting retry due now, and starts the count again. */
export function retryNow(retry: RetryState | undefined, now: number, inputs?: string): RetryState | undefined {
  return retry && { ...retry, attempts: 0, retryAt: retry.retryAt && now, inputs: inputs ?? retry.inputs };
}

export function noteChangedInputs(input: Failing): Note | undefined {
  const { failure } = input.record;
  const inputs = failure && inputsDigest(input);
  return inputs === failure?.inputs ? undefined : note({ failure: retryNow(failure, input.now, inputs) });
}

type Retries = Pick<HostRecord, "failure" | "transientError">;

export function retryTime({ failure, transientError }: Retries): number {
  return Math.max(failure?.retryAt ?? 0, transientError?.retryAt ?? 0);
}

/** A retry that is this overdue is not what the host waits for. */
const overdueMs = 5 * minute;

/** Forgets a passing fault that nothing has tried again, since it would hide what the host is really waiting for. */
export function outliveFault(step: Step, { transientError }: Retries, now: number): Step {
  if (step.kind !== "wait" || step.summary.severity !== "working" || !transientError) return step;
  const until = (transientError.retryAt ?? 0) + overdueMs;
  return now < until ? { ...step, until: Math.min(step.until ?? until, until) } : note({ transientError: undefined });
}

const needPerson: readonly Fault["class"][] = ["InvalidSpec", "Credentials", "Conflict", "Quota"];

/**
 * Whatever is still working shows its last fault until it has recovered.
 * @param retryCommand With the name of what failed, so that it can be run as it is shown.
 */
export function withLastFault<S extends Summary & Pick<HostSummary, "inFlight">>(
  summary: S,
  record: Retries,
  moment: Moment,
  retryCommand: string,
): S {
  const retry = record.failure ?? record.transientError;
  if (!retry || summary.severity !== "working") return summary;
  const { fault, attempts } = retry;
  const { passes, advice } = retryPolicies[fault.class];
  const retryAt = retryTime(record);
  const waiting = retryAt > moment.now;
  // Nothing is tried before the host has its turn, so the fault's advice would lead nowhere.
  if (!waiting && summary.reason === "WaitingForOthers") return summary;
  const next = waiting ? `Next attempt at ${isoTime(wallTime(moment, retryAt))}.` : `Now: ${sentence(summary.message)}`;
  // Its waits grow to hours, and nothing that the manager can see tells it that the cause is gone.
  const shortcut = fault.class === "OperationFailed" ? ` Then run ${retryCommand} to skip the wait.` : "";
  const stalled = waiting && needPerson.includes(fault.class) ? "blocked" : "stalled";
  return {
    ...summary,
    severity: passes ? "working" : stalled,
    reason: fault.class,
    message: `${sentence(describeFault(fault))} ${attempts > 1 ? `It has failed ${attempts} times. ` : ""}${next} ${advice}${shortcut}`,
    inFlight: summary.inFlight && !waiting,
  };
}
