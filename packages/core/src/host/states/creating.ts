import { timeAt, waitStart, wallTime } from "../../contract/clock.ts";
import type { CloudProvider } from "../../contract/provider.ts";
import { isoTime } from "../../duration.ts";
import { recorded } from "../../history/happenings.ts";
import { awaitJoining, doubtAboutFounding } from "../../kubeadm/joining.ts";
import { decodeInstallation } from "../../kubeadm/mark.ts";
import type { Mark } from "../../mark.ts";
import { isRemoved } from "../../resources.ts";
import { act, awaitSlot } from "../act.ts";
import { type HostContext, hasServer, type ServerContext } from "../context.ts";
import { freshMark, presentMark } from "../marks.ts";
import { awaitFreeNodeName, deleteStaleNode } from "../node.ts";
import { likelyHostname, recover } from "../recover.ts";
import { blockDigest } from "../server-diff.ts";
import type { Creating, Settled } from "../state.ts";
import { type HostSummary, milestone, note, type Step, wait, working } from "../step.ts";
import { awaitSupplies, planJoinToken } from "../supplies.ts";
import { asksToAdopt, createCertainAt, timingOf } from "../wanted.ts";
import { awaitSecrets, causeOfEnd, type Handler } from "./handler.ts";
import { unbound } from "./unbound.ts";

/** A create that may have gone through is not repeated, or given up, until a listing would have shown its server. */
function awaitEarlierRequest(context: HostContext, { sent }: Creating, summary: HostSummary): Step | undefined {
  if (!sent) return undefined;
  const { wanted, view, now, tookOverAt } = context;
  const sentAt = waitStart(context, sent.at);
  const certainAt = createCertainAt(sentAt, tookOverAt, timingOf(wanted.hostProvider, wanted.provider));
  if (view.listedAt > certainAt) return undefined;
  const message = `A create request may have gone through. Looking for its server until ${isoTime(wallTime(context, certainAt))}.`;
  const listingAt = Math.min(now + Math.max(1000, now - Math.max(sentAt, tookOverAt ?? 0)), certainAt + 1);
  return wait({ ...summary, reason: "LookingForServer", message }, { listingAt });
}

function markOfRequest(context: HostContext, { system }: Creating): Mark {
  const { wanted, record } = context;
  if (system) return presentMark(context);
  const used = wanted.provider.kind === "physical" && wanted.spec.adopt && !asksToAdopt(wanted, record);
  return { ...freshMark(context), ...(used && { origin: "used" }) };
}

/** A repeated request keeps its token, so that a late server is known for ours. */
function request(
  context: HostContext,
  state: Creating,
  summary: HostSummary,
  placement?: { index: number; key: string },
): Step {
  const { wanted, now } = context;
  const deadline = now + timingOf(wanted.hostProvider, wanted.provider).requestTimeoutMs;
  // A date, since the next manager has to read it by its own clock.
  const sent = {
    at: wallTime(context),
    ...(placement && { placement: placement.key, blockDigest: blockDigest(context) }),
  };
  return (
    awaitSlot(context, "Pending") ??
    act(context, summary, {
      action: { kind: "create", placement: placement?.index ?? 0, deadline, handover: state.handover },
      mark: markOfRequest(context, state),
      before: { state: { ...state, sent }, ...(placement && planJoinToken(context)) },
      writeFirst: true,
      refused: { state: { ...state, sent: undefined } },
    })
  );
}

function create(context: HostContext, state: Creating, provider: CloudProvider, summary: HostSummary): Step {
  const { wanted, soldOut, record, now } = context;
  const waiting =
    deleteStaleNode(context, "Pending") ?? awaitSupplies(context, "Pending") ?? awaitFreeNodeName(context, "Pending");
  if (waiting) return waiting;
  const placements = provider.placements(wanted.subject.spec);
  const index = placements.findIndex((key) => (soldOut.get(key) ?? 0) <= now);
  const key = placements[index];
  // Only a host that has no server can be held.
  if (!state.foundsAnew && doubtAboutFounding(context))
    return note({
      state: { kind: "Unbound", lastToken: state.binding.token, replacing: { handover: state.handover } },
    });
  if (key !== undefined) {
    // It takes no turn while it waits to try again, so that it keeps no other member waiting.
    const step = request(context, state, summary, { index, key });
    return step.kind === "act" ? awaitJoining(context, "Pending", () => step) : step;
  }
  const until = Math.min(...placements.map((placement) => soldOut.get(placement) ?? now));
  const message = `There is no stock of ${placements.join(" or ")}. Asking again at ${isoTime(wallTime(context, until))}.`;
  return wait(
    { ...working("Pending", "Capacity", message), severity: record.failure ? "working" : "stalled" },
    { until },
  );
}

function arrived(context: ServerContext, state: Creating): Settled {
  const { wanted, found, now } = context;
  const { mark, server } = found;
  const { system, wasEmpty, sent } = state;
  const binding = { ...state.binding, serverId: server.id };
  if (wanted.provider.kind === "cloud") {
    const since = sent ? waitStart(context, sent.at) : now;
    const installed = mark?.hash ? { hash: mark.hash } : undefined;
    const kubernetes = decodeInstallation(mark);
    const hostname = likelyHostname(context);
    const made = { origin: "installed", hostname, installed, kubernetes, startedAt: since } as const;
    // After a step of the clock the server may be older than `since` says, so its youth proves nothing.
    const ageUnknown = sent && since > timeAt(context, sent.at);
    const created = ageUnknown ? undefined : { placement: sent?.placement, blockDigest: sent?.blockDigest };
    return { kind: "Installing", binding, system: made, since, created };
  }
  if (system) return { kind: "Adopting", binding, system, since: now };
  if (!mark) return { kind: "Foreign", binding: { ...binding, token: undefined }, since: now };
  return { kind: "Foreign", binding, since: now, tokenUnspent: mark.token === binding.token, wasEmpty };
}

export const creating: Handler<Creating> = {
  learn(context, state) {
    const physical = context.wanted.provider.kind === "physical";
    if (!hasServer(context) || !(physical || context.found.mark)) return undefined;
    // The record is from before the create, so the server may be of any age.
    if (!physical && !state.sent && context.found.mark) return recover(context, context.found.mark);
    const { id } = context.found.server;
    const arrival = milestone(physical ? "Enrolled" : "Created", `Server ${id}.`);
    const event = physical ? arrival : recorded(arrival, "create", id);
    return note({ state: arrived(context, state), ...(physical && { failure: undefined }) }, event);
  },

  purpose(context, { system, wasEmpty }) {
    if (context.wanted.state === "Absent" && (system || wasEmpty))
      return { verb: "delete", cause: causeOfEnd(context) };
    return system ? { verb: "adopt", cause: "Adoption" } : unbound.purpose(context, { kind: "Unbound" }, undefined);
  },

  step(context, state) {
    const { provider, state: wanted } = context.wanted;
    const cloud = provider.kind === "cloud";
    const doing = cloud
      ? working("Provisioning", "Creating", "Creating the server.")
      : working("Enrolling", "Enrolling", "Enrolling the machine.");
    const summary = { ...doing, inFlight: true };
    const waiting = awaitEarlierRequest(context, state, summary);
    if (waiting) return waiting;
    const unwanted = context.found !== undefined || (wanted === "Absent" && !state.system && !state.wasEmpty);
    if (unwanted) return note({ state: { kind: "Unbound", lastToken: state.binding.token } });
    const pool = context.fleet.pools.get(context.wanted.pool ?? "");
    // A removed pool gives its members their orders only once removals have stopped.
    if (cloud && pool && isRemoved(pool) && wanted !== "Absent")
      return wait(working("Pending", "Settling", "Its pool is being removed, so no server is made for it."));
    return cloud
      ? create(context, state, provider, summary)
      : (awaitSecrets(context) ?? request(context, state, summary));
  },
};
