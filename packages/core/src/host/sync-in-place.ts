import { describeFault, sentence } from "@hostwright/errors";
import { describeDifference } from "../diff.ts";
import type { HostPhase } from "../reasons.ts";
import { actOnce, pollTime, usualPowerMs } from "./act.ts";
import { type HostContext, hasServer, type ServerContext } from "./context.ts";
import { awaitObjects } from "./dependencies.ts";
import { markServer } from "./marks.ts";
import { type Diff, listUpdates, updateKey } from "./server-diff.ts";
import { mayService } from "./servicing.ts";
import { systemOf } from "./state.ts";
import { asWanted, blocked, command, note, type Purpose, ready, type Step, wait, working } from "./step.ts";

/** The purpose of a server that stays. What needs no stop comes first, and only then what goes through the pipeline. */
export function upkeep(context: HostContext, diff: Diff | undefined): Purpose {
  if (!hasServer(context) || !diff) return asWanted;
  const { found, record } = context;
  const reboot = systemOf(record.state)?.reboot;
  const changes = [...listUpdates(diff), ...(reboot ? [{ field: "reboot", effect: "reboot" } as const] : [])];
  if (changes.length === 0) return asWanted;
  const purpose = { verb: "update", cause: diff.service.length > 0 ? "Service" : "InPlaceChange", changes } as const;
  const { state, power } = found.server;
  const servicing = mayService(context, diff) ? ({ ...purpose, operation: "service" } as const) : purpose;
  // Nothing else can be done to a machine until it is back in service.
  if (found.server.service?.stage === "resumable") return servicing;
  if (diff.mark.length > 0 || diff.inPlace.length > 0) return purpose;
  if (state === "settled" && diff.resize.length > 0) return { ...purpose, operation: "resize" };
  if (state === "settled" && diff.power === false) return { ...purpose, cause: "InPlaceChange", operation: "powerOff" };
  const mayReboot = power !== "off" && (state === "settled" || (state === "failed" && reboot === "Request"));
  return reboot && mayReboot ? { ...purpose, cause: reboot, operation: "reboot" } : servicing;
}

/** Returns undefined when the server is ready for a request. */
function awaitSettled(context: ServerContext, phase: HostPhase): Step | undefined {
  const { found, record, now } = context;
  const { id, state, status, fault, setAside } = found.server;
  if (setAside) return blocked(phase, "SetAside", `Server ${id} is left alone: ${setAside.replace(/\.$/, "")}.`);
  if (state === "settled") return undefined;
  const message = `The server is ${status}.`;
  if (state === "failed") {
    const advice = `It may hold data, so it is kept. Mend it at the provider, or run ${command(context, "replace")}.`;
    return blocked(phase, "ServerFailed", `${fault ? sentence(describeFault(fault)) : message} ${advice}`);
  }
  const askedAt = record.sent?.at ?? (record.state.kind === "InService" ? record.state.outage?.since : undefined);
  const listingAt = pollTime(now, askedAt ?? record.wait?.since ?? now, usualPowerMs(context));
  // A migration or a status that we do not know says nothing about the host's health.
  return wait(
    { ...working(phase, "Busy", message), severity: askedAt === undefined ? "unknown" : "working" },
    { listingAt },
  );
}

function powerOn(context: ServerContext, phase: HostPhase): Step {
  const { record, now } = context;
  const { state } = record;
  const accepted =
    state.kind === "InService" && state.outage ? { state: { ...state, outage: { ...state.outage, since: now } } } : {};
  const request = { operation: "power", key: "power on", usualMs: usualPowerMs(context) };
  return actOnce(context, working(phase, "ChangingPower", "Powering on."), request, {
    action: { kind: "powerOn" },
    accepted,
  });
}

/** Brings the server in step with its Host as far as that stops nothing. Returns undefined once it is. */
export function syncServer(context: ServerContext, diff: Diff, phase: HostPhase): Step | undefined {
  const { inPlace: changes } = diff;
  // A failed server is marked too: with the state lost, an old hash could get it replaced.
  const markable = context.found.server.state === "failed" && context.wanted.provider.kind === "cloud";
  if (diff.mark.length > 0 && markable) return markServer(context, phase);
  const unsettled = awaitSettled(context, phase);
  if (unsettled) return unsettled;
  if (diff.mark.length > 0) return markServer(context, phase);
  if (changes.length === 0) return diff.power ? powerOn(context, phase) : undefined;
  const summary = working(phase, "Updating", `Changing ${changes.map(describeDifference).join("; ")}.`);
  const request = { operation: "update", key: updateKey(context, changes), usualMs: usualPowerMs(context), tries: 4 };
  return awaitObjects(context, phase) ?? actOnce(context, summary, request, { action: { kind: "update", changes } });
}

const unlistedRemark =
  "The provider's listing leaves it out, so it is read by id after each listing. Check what the login may list.";

export function atRest({ record, found, view }: ServerContext, phase: HostPhase, ...remarks: string[]): Step {
  if (record.sent || record.failure) return note({ sent: undefined, failure: undefined });
  const { id, status, notice } = found.server;
  const unlisted = view.items.get(id)?.unlisted && unlistedRemark;
  const sentences = [`Server ${id} is ${status}.`, ...remarks, notice && sentence(notice), unlisted];
  return ready(phase, sentences.filter(Boolean).join(" "));
}

/** For a machine that runs no system of this host. */
export function syncInPlace(context: ServerContext, diff: Diff, phase: HostPhase): Step {
  return syncServer(context, diff, phase) ?? atRest(context, phase);
}
