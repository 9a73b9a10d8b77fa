import { recorded } from "../../history/happenings.ts";
import type { HostContext } from "../context.ts";
import type { Diff } from "../server-diff.ts";
import { type Binding, type Disruptable, type HostState, type System, systemOf, withSystem } from "../state.ts";
import { blocked, command, milestone, type Note, note, type Purpose, restingPhase, type Step } from "../step.ts";

/** `diff` is there whenever the server is. */
export interface Handler<State extends HostState> {
  /** Follows what was observed. It changes nothing outside the record, so a paused host learns too. */
  learn(context: HostContext, state: State, diff: Diff | undefined): Step | undefined;
  purpose(context: HostContext, state: State, diff: Diff | undefined): Purpose;
  /** The next step towards the purpose. */
  step(context: HostContext, state: State, purpose: Purpose, diff: Diff | undefined): Step;
}

export const inspection: Purpose = { verb: "inspect", cause: "HardwareUnknown", operation: "inspect" };

/** Enters the pipeline, if the purpose calls for a disruption. */
export function beginDisruption({ now }: HostContext, from: Disruptable, purpose: Purpose): Note | undefined {
  const { operation, verb, cause } = purpose;
  return operation && note({ state: { kind: "Disrupting", from, disruption: { operation, verb, cause, since: now } } });
}

export function vanish(binding: Binding, system: System): Note {
  const { serverId = "" } = binding;
  const event = milestone("Vanished", `The system of server ${serverId} is gone.`);
  return note({ state: { kind: "Vanished", binding, system } }, recorded(event, "vanish", serverId, binding.token));
}

/** The provider of a physical machine may forget that a person has put it aside. */
export function learnSetAside({ wanted, found }: HostContext, state: HostState): Note | undefined {
  const system = systemOf(state);
  const setAside = (wanted.provider.kind === "physical" && found?.server.setAside !== undefined) || undefined;
  return system && setAside !== system.setAside ? note({ state: withSystem(state, { setAside }) }) : undefined;
}

/** Why a host that is to run nothing is to. */
export function causeOfEnd({ wanted, record, host }: HostContext): Purpose["cause"] {
  if (wanted.removing) return "HostRemoved";
  if (host.spec.state === "Absent") return "WantedAbsent";
  return record.member?.leave?.cause ?? "WantedAvailable";
}

export function awaitSecrets(context: HostContext): Step | undefined {
  const { secretProblem } = context.supplies;
  if (!secretProblem) return undefined;
  const advice = `Put it back, or let the host go untouched with ${command(context, "forget")}.`;
  return blocked(restingPhase(context), "SecretMissing", `${secretProblem} ${advice}`);
}

/** For a step that is reached only after `learn` has seen the server. */
export function unseen({ host }: HostContext): never {
  throw new Error(`a step for the server of ${host.metadata.name} was chosen without a sight of it`);
}
