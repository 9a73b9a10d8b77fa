import { describeProblem } from "../checks.ts";
import { describeDifference, differences, identityFields } from "../diff.ts";
import { second } from "../duration.ts";
import { finalizerChange } from "../finalizer.ts";
import { arrivingUntil, hasFinalizer, isRemoved } from "../resources.ts";
import type { HostInput } from "./context.ts";
import { markKey } from "./observe.ts";
import { managedAgain, noteRequest, requestAnnotations } from "./requests.ts";
import { bindingOf, firmBinding, type HostState, type Released, settledState, systemOf, withSystem } from "./state.ts";
import { blocked, command, type Note, note, restingPhase, type Step, type StoreAction, wait, working } from "./step.ts";
import { destroysOnRemoval, type Wanted } from "./wanted.ts";

export function onStore(input: HostInput, message: string, action: StoreAction, writeFirst = false): Step {
  const { obstacle, now } = input;
  const summary = working(restingPhase(input), "Reconciling", message);
  // No back-off of the provider's delays this, but a write that the store has just refused does.
  if (obstacle?.action === action.kind && obstacle.until > now) {
    return wait({ ...summary, message: obstacle.message }, { until: obstacle.until });
  }
  return { kind: "act", summary, attempt: { action, writeFirst } };
}

/** A removed Host that is forgotten waits this long at most for its mark to say so. */
export function forgetDeadline({ since }: Released): number {
  return since + 30 * second;
}

function isLetGo({ host, record: { state }, now }: HostInput): boolean {
  if (state.kind !== "Released" || state.pending === "unmark") return false;
  return state.pending === undefined || !isRemoved(host) || now >= forgetDeadline(state);
}

function hasBegunToGo(state: HostState): boolean {
  if (state.kind === "Disrupting") return state.disruption.sentAt !== undefined;
  return state.kind === "Deleting" || state.kind === "Wiping" || state.kind === "Unbound";
}

/** Whether a removed Host's server is kept whatever its policy. Letting it go needs no provider. */
function isRetained({ superseded, grants, record }: HostInput, wanted: Wanted | undefined): boolean {
  if (!wanted || superseded || grants.removal === "retain") return true;
  return isRemoved(wanted.hostProvider) && !hasBegunToGo(record.state);
}

export function keepFinalizer(input: HostInput, wanted: Wanted | undefined): Step | undefined {
  const { host, fleet } = input;
  const removed = isRemoved(host);
  if (removed && !hasFinalizer(host)) {
    return wait({ phase: restingPhase(input), severity: "ready", reason: "Retained", message: "It was let go." });
  }
  const needed = destroysOnRemoval(host, fleet) && !isLetGo(input) && !(removed && isRetained(input, wanted));
  const present = finalizerChange(host, needed);
  if (present === undefined) return undefined;
  return onStore(input, removed ? "Letting the server go." : "Recording the deletionPolicy.", {
    kind: "finalizer",
    present,
  });
}

export function takeRequests(input: HostInput): Step | undefined {
  const annotations = requestAnnotations(input);
  if (annotations.length > 0) {
    return noteRequest(input) ?? onStore(input, "Taking a request.", { kind: "clearRequests", annotations }, true);
  }
  const { host, record } = input;
  const changed = record.state.kind === "Released" && record.state.generation !== host.metadata.generation;
  return changed && !isRemoved(host) ? note(managedAgain(input)) : undefined;
}

/** A Host that cannot be used. A new one may only be ahead of an object that it refers to. */
export function refuse(input: HostInput, message: string): Step {
  const until = arrivingUntil(input.host, input);
  if (input.now >= until || input.atomicApply) return blocked(restingPhase(input), "InvalidSpec", message);
  return wait(working("Pending", "Arriving", message), { until });
}

export function checkIdentity(input: HostInput, wanted: Wanted): Step | undefined {
  const { state } = input.record;
  const binding = bindingOf(state);
  if (!binding) return undefined;
  const moved = differences(
    { provider: binding.provider, ...binding.identity },
    { provider: wanted.spec.provider, ...identityFields(wanted) },
  );
  if (moved.length === 0) return undefined;
  if (!firmBinding(state)) return note({ state: { kind: "Unbound" } });
  const message = `This cannot change while the host has a server: ${moved.map(describeDifference).join("; ")}.`;
  return blocked(restingPhase(input), "InvalidSpec", `${message} Change it back, or add a new Host.`);
}

/** A pool that is gone leaves its members running, until a person asks for a physical one back. */
function checkMembership({ record, host }: HostInput, { pool, poolRemoved, provider }: Wanted): Note | undefined {
  const { member, state } = record;
  const replace = systemOf(state)?.replace;
  if (pool === undefined) {
    if (replace?.unscheduled) return note({ state: withSystem(state, { replace: { cause: "Request" } }) });
    return member && note({ member: undefined });
  }
  if (member?.claim && state.kind === "Unbound" && host.spec.state === "Absent") return note({ member: undefined });
  if (!poolRemoved) return undefined;
  if (replace && provider.kind === "physical") {
    const leave = replace.cause === "Request" ? { cause: replace.cause } : undefined;
    return note({ state: withSystem(state, { replace: undefined }), member: { ...member, leave } });
  }
  const recalled = member?.leave && member.leave.cause !== "Request" && settledState(state).kind === "InService";
  return recalled && !hasBegunToGo(state) ? note({ member: { ...member, leave: undefined } }) : undefined;
}

/** A delete needs only the server's id. A wipe follows the spec, so that has to be valid. */
function checkSpec(input: HostInput, { findings, removing, provider }: Wanted): Step | undefined {
  if (findings.length === 0) return undefined;
  const problems = findings.map(describeProblem).join(" ");
  if (!removing) return refuse(input, problems);
  if (!firmBinding(input.record.state))
    return onStore(input, "It has no server.", { kind: "finalizer", present: false });
  const advice = `Mend the Host, or let go of it with ${command(input, "forget")}.`;
  return provider.kind === "cloud" ? undefined : refuse(input, `${problems} ${advice}`);
}

/** A Host whose record is lost is past its rename if a server carries its present name. */
function hasOwnMark({ account }: HostInput, { subject: { fleet, name } }: Wanted): boolean {
  if (account.kind !== "known") return false;
  const { marked, items } = account.view;
  return marked.get(markKey(fleet, name))?.some((id) => items.get(id)?.item.mark?.host === name) ?? false;
}

/** What keeps the engine from looking at the host at all. */
export function checkHostObject(input: HostInput, wanted: Wanted): Step | undefined {
  const { record, fleet, host } = input;
  const { state } = record;
  if (state.kind === "Released" && !state.pending) {
    const ending =
      wanted.pool === undefined
        ? "Remove the Host"
        : `Take it out of its pool with ${command(input, "forget", "--unmark")}`;
    const surplus = wanted.pool === undefined ? "" : " If the pool then has too many members, it may destroy this one.";
    const message = `A person let go of it. ${ending}, or run ${command(input, "retry")} to manage it again.${surplus}`;
    return blocked(restingPhase(input), "Forgotten", message);
  }
  const invalid = checkSpec(input, wanted);
  if (invalid) return invalid;
  const { previousName } = host.spec;
  const isNew = state.kind === "Unbound" && state.lastToken === undefined && !hasOwnMark(input, wanted);
  if (previousName !== undefined && isNew && !wanted.removing && fleet.hosts.has(previousName)) {
    return wait(working("Pending", "Renaming", `Waiting for Host ${previousName} to be removed.`));
  }
  return checkIdentity(input, wanted) ?? checkMembership(input, wanted);
}
