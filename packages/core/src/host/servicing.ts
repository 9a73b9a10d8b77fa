import { describeFault, retryPolicies, sentence } from "@hostwright/errors";
import { pursue } from "../disruption/send.ts";
import { isServiceSent, stoppedByFailure } from "../disruption/service-turn.ts";
import type { HostPhase } from "../reasons.ts";
import type { ServerContext } from "./context.ts";
import { presentNode } from "./node.ts";
import { type Diff, machineOf } from "./server-diff.ts";
import type { InService } from "./state.ts";
import { blocked, command, type Note, note, onlyLooks, type Purpose, type Step } from "./step.ts";
import { standsBy } from "./wanted.ts";

/** Why the changes that are due cannot begin. The host goes on serving meanwhile. */
function refusal(context: ServerContext, { service }: Diff, phase: HostPhase): Step | undefined {
  const { provider } = context.wanted;
  if (service.length === 0 || provider.kind === "cloud") return undefined;
  const fault = provider.preflight?.(machineOf(context), "service");
  if (fault)
    return blocked(phase, fault.class, `${sentence(describeFault(fault))} ${retryPolicies[fault.class].advice}`);
  return stoppedByFailure(
    context,
    phase,
    service.map(({ key }) => key),
  );
}

export function mayService(context: ServerContext, diff: Diff): boolean {
  const { server } = context.found;
  // A service may begin by shutting the system down.
  const awaitsPower = server.state === "settled" && diff.power !== undefined && !isServiceSent(context.record.state);
  if (diff.service.length === 0 || awaitsPower) return false;
  return !refusal(context, diff, "Provisioned");
}

/** Follows a service to its end, and keeps what is known of the firmware up to date. It holds up no other disruption. */
export function survey(context: ServerContext, { operation }: Purpose): Step | undefined {
  const { wanted, found, record, now } = context;
  const { provider } = wanted;
  if (provider.kind === "cloud" || !provider.nextServiceMove || !found.mark) return undefined;
  if (operation !== undefined && operation !== "service") return undefined;
  const since = (record.state.kind === "InService" ? record.state.outage?.since : undefined) ?? now;
  const step = pursue(context, provider, { goal: "survey", since });
  if (step?.kind !== "act") return step;
  if (onlyLooks(step.attempt)) return { ...step, despitePause: true };
  return standsBy(wanted) ? undefined : step;
}

/** Says that the last service failed. Nothing is tried again, and no power is changed, until a person acts. */
function failure(context: ServerContext, phase: HostPhase): Step | undefined {
  const { service, setAside } = context.found.server;
  if (service?.stage !== "failed") return undefined;
  const left = setAside ? " The machine is left as it is, since it may still be writing firmware." : "";
  const advice = `Correct or undo the change, or run ${command(context, "retry")} to try it once more.`;
  return blocked(
    phase,
    setAside ? "SetAside" : "ServiceFailed",
    `${sentence(service.message ?? "The service failed")}${left} ${advice}`,
  );
}

/** For a machine that a service has left out of service. */
export function reportStranded(context: ServerContext, diff: Diff, phase: HostPhase): Step | undefined {
  return context.found.server.state === "failed" ? reportService(context, diff, phase) : undefined;
}

/** What keeps a host that is otherwise as wanted from being Ready. */
export function reportService(context: ServerContext, diff: Diff, phase: HostPhase): Step | undefined {
  return failure(context, phase) ?? refusal(context, diff, phase);
}

/**
 * A system may boot several times in a service, so the wait for it begins when that ends. The server says that one is
 * under way, so this holds after lost state too.
 */
export function learnServicing(context: ServerContext, state: InService): Note | undefined {
  const { found, now } = context;
  const { outage } = state;
  const underWay = found.server.service?.stage === "underWay";
  const become = (next: InService["outage"]): Note => note({ state: { ...state, outage: next } });
  if (!outage?.servicing) {
    return underWay && found.server.state === "busy"
      ? become({ cause: "Service", since: now, servicing: true })
      : undefined;
  }
  if (found.server.state === "settled") return become({ ...outage, since: now, servicing: undefined });
  // A boot in the middle says nothing of the last one.
  const booted = outage.bootID !== undefined && (presentNode(context)?.bootID ?? outage.bootID) !== outage.bootID;
  return booted ? become({ ...outage, bootID: undefined }) : undefined;
}
