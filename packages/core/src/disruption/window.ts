import { conditionOf } from "../conditions.ts";
import { type Moment, timeAt, wallTime } from "../contract/clock.ts";
import type { Provider } from "../contract/provider.ts";
import { second } from "../duration.ts";
import type { HostContext } from "../host/context.ts";
import type { HostRecord } from "../host/record.ts";
import { type HostState, type Order, settledState, systemOf } from "../host/state.ts";
import { blocked, note, type Purpose, type Step, wait, warning } from "../host/step.ts";
import { provisioningTimeoutMs } from "../host/wanted.ts";
import { holdsKeys } from "../kubeadm/installation.ts";
import type { Host } from "../resources.ts";
import type { HostPoolSpec } from "../schema/host-pool.ts";
import { describeOpening, type WindowState, windowAt } from "../windows.ts";
import { describeDisruption } from "./approval.ts";
import { countLifeMs } from "./budget.ts";
import { hasBegun, noteProgress, progressed, type Review } from "./disruption.ts";

/** Updates wait. Scaling, removals, repair, `powered: false` and what a person asks for do not. */
function isUpdate({ cause, operation }: Pick<Purpose, "cause" | "operation">): boolean {
  if (operation === undefined) return false;
  return (
    cause === "Roll" ||
    cause === "Outdated" ||
    cause === "Service" ||
    (cause === "InPlaceChange" && operation !== "powerOff")
  );
}

/** A window protects work, so it keeps neither an install that never finished nor a founder from being replaced. */
export function mayHaveWork(state: HostState): boolean {
  return settledState(state).kind === "InService" && !holdsKeys(systemOf(state));
}

/** A token that is stored may be in the mark already, so that counts too. */
export function isUnderWay(state: HostState): boolean {
  return state.kind === "Disrupting" && (hasBegun(state.disruption) || state.disruption.startedAt !== undefined);
}

/**
 * The window for the member that an order is about. An exchange begins with its successor, so the member may go for as
 * long after the window as the successor has to come up.
 */
export function windowForOrder(
  { windows, template, minReadySeconds = 0 }: HostPoolSpec,
  provider: Provider,
  { makesRoom }: Pick<Order, "makesRoom">,
  date: number,
): WindowState {
  const state = windowAt(windows, date);
  if (state.kind === "open" || makesRoom) return state;
  const comingUpMs = provisioningTimeoutMs({ spec: template.spec, provider }) + minReadySeconds * second;
  return windowAt(windows, date, comingUpMs);
}

/** Undefined unless this has to wait for a window. A member follows its pool's windows. */
export function shutWindow(
  {
    wanted,
    fleet,
    record,
    found: machine,
    now,
    clockStep,
  }: Pick<HostContext, "wanted" | "fleet" | "record" | "found"> & Moment,
  purpose: Pick<Purpose, "cause" | "operation">,
): (WindowState & { readonly kind: "shut" }) | undefined {
  const { state, member } = record;
  // A machine that a failed service has left out of service has no work to protect.
  if (!isUpdate(purpose) || !mayHaveWork(state) || machine?.server.service?.stage === "resumable") return undefined;
  const present = state.kind === "Disrupting" && isUnderWay(state) ? state.disruption : undefined;
  const same = present?.provisional || present?.operation === purpose.operation;
  if (same && present?.cause === purpose.cause) return undefined;
  const pool = fleet.pools.get(wanted.pool ?? "")?.spec;
  const order = purpose.cause === "Roll" ? (member?.leave ?? systemOf(state)?.replace) : undefined;
  const date = wallTime({ now, clockStep });
  const found =
    pool && order ? windowForOrder(pool, wanted.provider, order, date) : windowAt((pool ?? wanted.spec).windows, date);
  return found.kind === "shut" ? found : undefined;
}

/** What the host was last seen to wait for, if that lies past the window's gate. */
export function whyNotBegun(host: Host, { wait: waited }: HostRecord): string | undefined {
  const late = waited?.reason === "WaitingForOthers" || waited?.reason === "WaitingForHook";
  return late ? (conditionOf(host.status, "Ready")?.message ?? "") : undefined;
}

/** The host is as well as it was, so waiting for a window leaves it Ready. */
export function maintenanceWindow(review: Review): Step | undefined {
  const { context, disruption, phase } = review;
  const shut = shutWindow(context, disruption);
  if (!shut) return undefined;
  if (!shut.next) return blocked(phase, "InvalidSpec", "Its pool has no valid window.");
  const missed = whyNotBegun(context.host, context.record);
  if (missed !== undefined) {
    const event = warning("WindowMissed", `The update did not begin in its window. ${missed}`);
    return note({ state: progressed(review, { missed }), wait: undefined }, event);
  }
  // A place in the guard's count that was kept for days would hold up repairs, so it is given back and asked for anew.
  const { consent } = disruption;
  const lapsesAt = (consent?.permittedAt ?? Infinity) + countLifeMs;
  if (context.now >= lapsesAt)
    return noteProgress(review, { consent: { ...consent, permittedAt: undefined, deferred: true } });
  const last = disruption.missed ? ` It missed the last one: ${disruption.missed}` : "";
  const message = `${describeDisruption(review)} That waits for ${describeOpening(shut.next)}.${last}`;
  return wait(
    { phase, severity: "ready", reason: "WaitingForWindow", message, nextWindow: shut.next },
    { until: Math.min(timeAt(context, shut.next.at), lapsesAt) },
  );
}
