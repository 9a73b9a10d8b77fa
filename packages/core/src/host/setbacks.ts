import { describeFault, type Fault, retryDelay, retryPolicies, sentence } from "@hostwright/errors";
import { digest } from "../digest.ts";
import { isoTime } from "../duration.ts";
import { secretNamesOf } from "./boot-data.ts";
import type { HostRecord, Setback } from "./record.ts";
import { type Circumstances, type Note, note, type Standing } from "./turn.ts";
import type { Wanted } from "./wanted.ts";

type Inputs = Pick<Circumstances, "host" | "record" | "secrets" | "now" | "entropy"> & { readonly wanted?: Wanted };

/** Attempts are counted for one spec and one set of secrets. */
export function inputsDigest({ host, wanted, secrets }: Inputs): string {
  const names = wanted ? [wanted.hostProvider.spec.secretRef.name, ...secretNamesOf(wanted)] : [];
  return digest(host.metadata.uid ?? "", [wanted?.spec, wanted?.state, names.map((name) => secrets.get(name))]);
}

function soldOutBy(fault: Fault, { intent, began, ran }: HostRecord): string | undefined {
  return fault.class === "Capacity" && !ran ? (intent?.placement ?? began?.placement) : undefined;
}

/** Counts a fault and sets the time of the next attempt. */
export function noteFault(turn: Inputs, fault: Fault, serverId?: string): Note {
  const slot = retryPolicies[fault.class].passes ? "hiccup" : "failure";
  const attempts = (turn.record[slot]?.attempts ?? 0) + 1;
  const soldOut = soldOutBy(fault, turn.record);
  const jitter = Number.parseInt(turn.entropy.slice(-2), 16) / 256;
  // Lack of stock pauses the placement for all hosts, not this host, which may have a fallback.
  const retryAt = turn.now + (soldOut === undefined ? retryDelay(fault, attempts, jitter) : 0);
  const setback: Setback = { fault, attempts, retryAt, inputs: inputsDigest(turn), serverId };
  return note(
    { [slot]: setback },
    { type: "Warning", reason: fault.class, message: describeFault(fault), fault, soldOut, minor: slot === "hiccup" },
  );
}

/** Makes a waiting retry due now, and starts the count again. */
export function retryNow(setback: Setback | undefined, now: number, inputs?: string): Setback | undefined {
  return setback && { ...setback, attempts: 0, retryAt: setback.retryAt && now, inputs: inputs ?? setback.inputs };
}

export function noteChangedInputs(turn: Inputs): Note | undefined {
  const { failure } = turn.record;
  const inputs = failure && inputsDigest(turn);
  return inputs === failure?.inputs ? undefined : note({ failure: retryNow(failure, turn.now, inputs) });
}

export function retryTime({ failure, hiccup }: HostRecord): number {
  return Math.max(failure?.retryAt ?? 0, hiccup?.retryAt ?? 0);
}

const needPerson: readonly Fault["class"][] = ["InvalidSpec", "Credentials", "Conflict", "Quota"];

/** A host that is still working shows its last fault until it has recovered. */
export function withSetback(standing: Standing, record: HostRecord, now: number): Standing {
  const setback = record.failure ?? record.hiccup;
  if (!setback || standing.tone !== "working") return standing;
  const { fault, attempts } = setback;
  const { passes, advice } = retryPolicies[fault.class];
  const retryAt = retryTime(record);
  const waiting = retryAt > now;
  const next = waiting ? `Next attempt at ${isoTime(retryAt)}.` : `Now: ${sentence(standing.message)}`;
  const stalledTone = waiting && needPerson.includes(fault.class) ? "blocked" : "stalled";
  return {
    phase: standing.phase,
    tone: passes ? "working" : stalledTone,
    reason: fault.class,
    message: `${sentence(describeFault(fault))} ${attempts > 1 ? `It has failed ${attempts} times. ` : ""}${next} ${advice}`,
    inFlight: standing.inFlight && !waiting,
  };
}
