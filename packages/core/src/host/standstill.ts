import { checkHost, describeProblem } from "../checks.ts";
import { type HostContext, type HostInput, hasServer } from "./context.ts";
import { availabilityOf } from "./readiness.ts";
import { followMark } from "./recover.ts";
import { settledState } from "./state.ts";
import { blocked, ready, type Step, wait } from "./step.ts";
import type { Wanted } from "./wanted.ts";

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
