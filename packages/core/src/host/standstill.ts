import { checkHost, describeProblem } from "../checks.ts";
import { type HostContext, type HostInput, hasServer } from "./context.ts";
import { checkIdentity } from "./host-object.ts";
import { learnSafeguards } from "./learn.ts";
import { availabilityOf } from "./readiness.ts";
import { followMark } from "./recover.ts";
import { firmBinding, settledState } from "./state.ts";
import { writeSafeguards } from "./states/index.ts";
import { release } from "./states/released.ts";
import { asWanted, blocked, ready, type Step, wait } from "./step.ts";
import { marksByName, type Wanted } from "./wanted.ts";

/**
 * What is wrong with the pool's template, or with a ConfigMap, of a host that is in service. That is no fault of the
 * host's, so it is still judged by how it runs. Nothing is done to it meanwhile.
 */
export function standstillOf({ host, record: { state }, fleet }: HostInput, wanted: Wanted): string | undefined {
  const { findings, removing, provider, pool } = wanted;
  if (findings.length === 0 || removing || host.spec.state === "Absent") return undefined;
  if (state.kind === "Released" || settledState(state).kind !== "InService") return undefined;
  // A cloud member's own spec is a copy of the template.
  const copied = provider.kind === "cloud" && pool !== undefined;
  if (checkHost(host.metadata.name, host.spec, fleet).some(({ missing }) => missing || !copied)) return undefined;
  return `${findings.map(describeProblem).join(" ")} Nothing is done to this host until that is mended.`;
}

export function standStill(context: HostContext, message: string): { step: Step; context?: HostContext } {
  const refusal = { step: blocked("Provisioned", "InvalidSpec", message) };
  // A record that its mark overrules tells nothing of the server.
  if (!hasServer(context) || followMark(context)) return refusal;
  const availability = availabilityOf(context.record, context);
  if (availability === "out") return { ...refusal, context };
  if (availability === "unknown")
    return { step: wait({ phase: "Provisioned", severity: "unknown", reason: "InvalidSpec", message }), context };
  const { id, status } = context.found.server;
  return { step: ready("Provisioned", `Server ${id} is ${status}.`), context };
}

/** Whether the spec is at fault, and still tells which server is the host's. */
export function onlySpares(input: HostInput, wanted: Wanted): boolean {
  const { findings, removing, spec, provider } = wanted;
  const { state } = input.record;
  if (findings.length === 0 || removing || (state.kind === "Released" && !state.pending)) return false;
  return firmBinding(state) !== undefined && spec[provider.type] !== undefined && !checkIdentity(input, wanted);
}

/** A Retain, a `forget` or a maintenance reaches the mark whatever else is wrong, since it has to outlive the state. */
export function spare(context: HostContext): Step | undefined {
  const { record, wanted } = context;
  if (!hasServer(context) || (record.state.kind !== "Released" && followMark(context))) return undefined;
  // Where the mark is a name, writing it would rename the server by a spec that is at fault.
  if (marksByName(wanted) && context.found.server.name !== wanted.subject.hostname) return undefined;
  const { state } = record;
  const learnt = learnSafeguards(context);
  return learnt ?? (state.kind === "Released" ? release(context, state) : writeSafeguards(context, asWanted));
}
