import { describeProblem } from "../checks.ts";
import { arrivingUntil, hasFinalizer } from "../resources.ts";
import { describeDifference, differences, fieldsWith } from "./fingerprint.ts";
import { noteRequest, requestAnnotations } from "./requests.ts";
import {
  blocked,
  type Circumstances,
  type Note,
  note,
  restingPhase,
  type Step,
  type StoreAction,
  wait,
  working,
} from "./turn.ts";
import { destroysOnRemoval, type Wanted } from "./wanted.ts";

export function onStore(given: Circumstances, message: string, action: StoreAction, writeFirst = false): Step {
  const { obstacle, now } = given;
  const standing = working(restingPhase(given), "Reconciling", message);
  // No back-off of the provider's holds this up, but a write that the store has just refused does.
  if (obstacle?.action === action.kind && obstacle.until > now)
    return wait({ ...standing, message: obstacle.message }, { until: obstacle.until });
  return { kind: "act", standing, attempt: { action, writeFirst } };
}

/** Rule 5: only a Host whose removal destroys its server has the finalizer. Letting go needs no provider. */
export function keepFinalizer(given: Circumstances, wanted: Wanted | undefined): Step | undefined {
  const { host, record, fleet, superseded, grants } = given;
  const removed = host.metadata.deletionTimestamp !== undefined;
  const released = record.forgotten !== undefined && !record.forgotten.unmark;
  const retained = removed && (!wanted || superseded || grants.removal === "retain");
  const present = destroysOnRemoval(host, fleet) && !released && !retained;
  if (removed && !hasFinalizer(host))
    return wait({ phase: restingPhase(given), tone: "ready", reason: "Retained", message: "It was let go." });
  if (present === hasFinalizer(host) || (present && removed)) return undefined;
  return onStore(given, removed ? "Letting the server go." : "Recording the deletionPolicy.", {
    kind: "finalizer",
    present,
  });
}

export function takeRequests(given: Circumstances): Step | undefined {
  const annotations = requestAnnotations(given);
  const { forgotten } = given.record;
  if (annotations.length > 0)
    return noteRequest(given) ?? onStore(given, "Taking a request.", { kind: "clearRequests", annotations }, true);
  const changed =
    forgotten && !given.host.metadata.deletionTimestamp && forgotten.generation !== given.host.metadata.generation;
  return changed ? note({ forgotten: undefined }) : undefined;
}

/** A Host that cannot be used. A new one may only be ahead of an object that it refers to. */
export function refuse(given: Circumstances, message: string): Step {
  const until = arrivingUntil(given.host);
  if (given.now >= until || !given.trickles) return blocked(restingPhase(given), "InvalidSpec", message);
  return wait(working("Pending", "Arriving", message), { until });
}

/** What keeps the engine from looking at the host at all. */
export function checkHostObject(given: Circumstances, wanted: Wanted): Step | undefined {
  const { record, fleet, host } = given;
  const stop = (reason: string, message: string): Step => blocked(restingPhase(given), reason, message);
  if (record.forgotten && !record.forgotten.unmark) {
    const ending =
      wanted.pool === undefined ? "Remove the Host" : "Run `hostwright forget --unmark` to take it out of its pool";
    return stop("Forgotten", `A person let go of it. ${ending}, or run \`hostwright retry\` to manage it again.`);
  }
  if (wanted.findings.length > 0) return refuse(given, wanted.findings.map(describeProblem).join(" "));
  const { bound } = record;
  const moved =
    bound &&
    differences(
      { provider: bound.provider, ...bound.identity },
      { provider: wanted.spec.provider, ...fieldsWith(wanted, "identity") },
    );
  if (moved?.length) {
    return stop(
      "InvalidSpec",
      `This cannot change while the host has a server: ${moved.map(describeDifference).join("; ")}. Change it back, or add a new Host.`,
    );
  }
  const { previousName } = host.spec;
  if (previousName !== undefined && !bound && !wanted.removing && fleet.hosts.has(previousName)) {
    return wait(working("Pending", "Renaming", `Waiting for Host ${previousName} to be removed.`));
  }
  return checkClaim(given, wanted);
}

/** A pool that is gone leaves its physical members running, until a person asks for one back. */
function checkClaim({ record, host }: Circumstances, { poolRemoved }: Wanted): Note | undefined {
  const { claim, retire, replace, ran, intent } = record;
  if (claim === undefined) return undefined;
  if (host.spec.state !== "Available") {
    return note({ claim: undefined, retire: undefined });
  }
  if (!poolRemoved) return undefined;
  if (replace?.reason === "request") return note({ replace: undefined, retire: replace });
  return retire && retire.reason !== "request" && ran && !intent ? note({ retire: undefined }) : undefined;
}
