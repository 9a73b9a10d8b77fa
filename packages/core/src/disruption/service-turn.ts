import type { ServerState, ServiceReport } from "../contract/server.ts";
import { second } from "../duration.ts";
import type { ServerContext } from "../host/context.ts";
import { locateNode } from "../host/node.ts";
import type { HostRecord } from "../host/record.ts";
import type { HostState } from "../host/state.ts";
import { type Awaiting, blocked, type HostSummary, type Step, wait, working } from "../host/step.ts";
import { isOurs } from "../mark.ts";
import type { HostPhase } from "../reasons.ts";
import type { Review } from "./disruption.ts";

/**
 * The name of another host whose service is so. The listing tells, so it holds from the first moment after lost state.
 * Hosts that a person has removed, forgotten or taken in hand do not count.
 */
function otherHostWith(
  context: ServerContext,
  matches: (service: ServiceReport, state: ServerState) => boolean,
): string | undefined {
  const { view, found, wanted, fleet } = context;
  for (const { item } of view.items.values()) {
    const { id, mark, service, state } = item;
    if (!service || id === found.server.id || !isOurs(mark, wanted.subject.fleet) || !matches(service, state)) continue;
    if (fleet.hosts.has(mark.host) && !/^(maintenance|forgotten)/.test(mark.aside ?? "")) return mark.host;
  }
  return undefined;
}

function isOf(service: ServiceReport, keys: readonly (string | undefined)[]): boolean {
  return service.keys.some((key) => keys.includes(key));
}

/** A change that has failed on one machine is begun on no other. */
export function stoppedByFailure(
  context: ServerContext,
  phase: HostPhase,
  keys: readonly (string | undefined)[] = [],
): Step | undefined {
  if (keys.length === 0) return undefined;
  const other = otherHostWith(context, (it) => it.stage === "failed" && isOf(it, keys));
  if (other === undefined) return undefined;
  const advice = `Correct the change, or run \`hostwright retry ${other}\`. To go on without that host, run \`hostwright maintain ${other}\`.`;
  return blocked(phase, "RolloutStopped", `It is not serviced, because the same change failed on ${other}. ${advice}`);
}

/** Hosts that neither a pool nor a cluster limits go one at a time, so that a bad image reaches only the first. */
export function otherServices({ context, from, diff, disruption, phase }: Review): Step | undefined {
  if (disruption.operation !== "service" || disruption.sentAt !== undefined) return undefined;
  const sight = locateNode(context)?.sight.kind;
  const limited = context.wanted.pool !== undefined || sight === "present" || sight === "unknown";
  const sideBySide = limited && from.kind === "InService";
  const keys = diff.service.map(({ key }) => key);
  // A host that is paused, or on its way out, notes no result, and its service may have failed.
  const unjudged = otherHostWith(context, (it, state) => it.stage === "underWay" && state !== "busy" && isOf(it, keys));
  const other = unjudged ?? (sideBySide ? undefined : otherHostWith(context, ({ stage }) => stage === "underWay"));
  const summary = working(phase, "WaitingForOthers", `Waiting until ${other ?? "another host"} has been serviced.`);
  if (other !== undefined) return wait(summary, { until: context.now + 10 * second });
  if (sideBySide) return undefined;
  return context.grants.serviceTurn ? undefined : wait(summary, { serviceTurn: "asks" });
}

export function isServiceSent(state: HostState): boolean {
  return (
    state.kind === "Disrupting" && state.disruption.operation === "service" && state.disruption.sentAt !== undefined
  );
}

/** A host keeps the turn from its last gate until the provider has done with it. */
export function serviceTurnOf(
  { state }: HostRecord,
  step: Awaiting,
  { severity }: HostSummary,
): Awaiting["serviceTurn"] {
  const begun = state.kind === "Wiping" ? state.forService : state.kind === "InService" && state.outage?.servicing;
  // A clean that fails for a BIOS setting is tried again, and would take every other spare machine with it.
  const goesOn = severity === "working" || (severity === "stalled" && state.kind === "Wiping");
  return (begun || isServiceSent(state)) && goesOn ? "has" : step.serviceTurn;
}
