import { fault } from "@hostwright/errors";
import type { CloudProvider } from "../contract/provider.ts";
import { isoTime, minute } from "../duration.ts";
import type { HostPhase } from "../status.ts";
import {
  act,
  actOnce,
  actOnFreshRead,
  awaitSupplies,
  freshMark,
  joinPlan,
  newIntent,
  pollTime,
  presentMark,
} from "./acting.ts";
import { awaitEarlierCreate, createServer } from "./create.ts";
import { awaitPermit, awaitRecreation } from "./holds.ts";
import { deleteStaleNode, revokeJoinToken } from "./node.ts";
import { dropping, type Intent, nodeLeftBehind, outOfService } from "./record.ts";
import { inputsDigest, noteFault } from "./setbacks.ts";
import { takeOut } from "./take-out.ts";
import { markServer } from "./tend.ts";
import {
  blocked,
  hasServer,
  milestone,
  note,
  type Purpose,
  ready,
  restingPhase,
  type ServerTurn,
  type Step,
  type Turn,
  wait,
  working,
} from "./turn.ts";

const retiredKept = 3;

/** Closes the books on a server that a listing and a read agree is gone. */
function bury(turn: Turn, provider: CloudProvider, serverId: string): Step {
  const { record, host, wanted } = turn;
  const expected = record.intent?.kind === "delete" || record.ran || wanted.state === "Absent";
  if (!expected && record.failure?.serverId !== serverId) {
    const cause =
      turn.lossFault ?? fault("OperationFailed", "create server", `server ${serverId} vanished before it ever ran`);
    return noteFault(
      turn,
      cause.class === "Capacity" || cause.class === "Quota" ? cause : { ...cause, class: "OperationFailed" },
      serverId,
    );
  }
  const accepted = {
    ...outOfService(record, host.status?.providerID),
    ...dropping(record, ["serverId", "bound", "intent"]),
    // Sweeping is not the retry that a failed create waits for.
    failure: record.ran ? undefined : record.failure,
    retired: [...(record.retired ?? []), serverId].slice(-retiredKept),
  };
  const standing = working(
    "Deleting",
    "Sweeping",
    `Server ${serverId} is gone. Removing what ${provider.title} made beside it.`,
  );
  return act(turn, standing, { action: { kind: "sweep" }, accepted });
}

function create(turn: Turn, provider: CloudProvider): Step {
  const { wanted, soldOut, now } = turn;
  const standing = { ...working("Provisioning", "Creating", "Creating the server."), inFlight: true };
  const waiting = awaitEarlierCreate(turn, standing) ?? awaitSupplies(turn, "Pending");
  if (waiting) return waiting;
  const placements = provider.placements(wanted.subject.spec);
  const index = placements.findIndex((key) => (soldOut.get(key) ?? 0) <= now);
  const key = placements[index];
  if (key !== undefined)
    return createServer(turn, { standing, markWith: (token) => freshMark(turn, token), placement: { index, key } });
  const until = Math.min(...placements.map((placement) => soldOut.get(placement) ?? now));
  const message = `There is no stock of ${placements.join(" or ")}. Asking again at ${isoTime(until)}.`;
  return wait(
    { ...working("Pending", "Capacity", message), tone: turn.record.failure ? "working" : "stalled" },
    { until },
  );
}

function withoutServer(turn: Turn, provider: CloudProvider, purpose: Purpose): Step {
  const { record, wanted } = turn;
  if (record.serverId !== undefined) {
    const held =
      purpose.verb === "recreate" ? awaitRecreation(turn, purpose, `Server ${record.serverId} is gone.`) : undefined;
    return held ?? bury(turn, provider, record.serverId);
  }
  if (wanted.state !== "Absent") return deleteStaleNode(turn, "Pending") ?? create(turn, provider);
  const leftovers = dropping(record, ["intent", "bound", "began", "failure", "hiccup"]);
  return (
    awaitEarlierCreate(turn, working("Deleting", "Deleting", "")) ??
    deleteStaleNode(turn, "Deleting") ??
    revokeJoinToken(turn, "Deleting") ??
    (leftovers ? note(leftovers) : ready("Absent", "It has no server."))
  );
}

function deleteServer(turn: ServerTurn, provider: CloudProvider, purpose: Purpose): Step {
  const { record, found, now } = turn;
  const standing = working("Deleting", "Deleting", `Deleting server ${found.server.id}: ${purpose.reason}.`);
  const intent: Intent =
    record.intent?.kind === "delete" ? record.intent : { kind: "delete", token: record.token ?? "", at: now };
  if (found.server.state === "deleting") {
    if (intent !== record.intent) return note({ intent });
    return wait(standing, { listingAt: pollTime(now, intent.at, provider.usualMs.delete) });
  }
  const request = { action: { kind: "delete" }, what: "delete", usualMs: provider.usualMs.delete } as const;
  return actOnce(
    turn,
    standing,
    { ...request, before: { intent }, refused: { intent: record.intent } },
    actOnFreshRead,
  );
}

/** The token goes on first and the new hash last, so a crash in between repeats the rebuild and never skips it. */
function rebuild(turn: ServerTurn, provider: CloudProvider): Step {
  const { record, found, now, view } = turn;
  const { intent } = record;
  const standing = {
    ...working("Provisioning", "Rebuilding", `Rebuilding server ${found.server.id}.`),
    inFlight: true,
  };
  if (intent?.kind !== "rebuild") return note({ intent: newIntent(turn, "rebuild") });
  if (intent.accepted) {
    // Just after the request, a listing may still show the old system running.
    const begun = found.server.state !== "settled" || view.listedAt > intent.at + minute;
    if (begun) return note({ intent: undefined, token: intent.token });
    return wait(standing, { listingAt: pollTime(now, intent.at, provider.usualMs.power) });
  }
  if (found.mark?.token !== intent.token) return markServer(turn, "Provisioning", presentMark(turn));
  if (found.server.state !== "settled" && found.server.state !== "failed") {
    return wait(standing, { listingAt: pollTime(now, intent.at, provider.usualMs.create) });
  }
  // The new system would register under the old Node, so that goes first.
  const leftBehind = nodeLeftBehind(record, found.server.providerID);
  const nodeStep = leftBehind ? note(leftBehind) : deleteStaleNode(turn, "Provisioning");
  if (nodeStep) return nodeStep;
  const accepted = {
    ...outOfService(record, found.server.providerID),
    hostname: record.hostname,
    installed: { hash: freshMark(turn, intent.token).hash ?? "" },
    began: { at: now },
    // The server still holds the only copy of its id and addresses, so a failed rebuild does not delete it.
    ran: true,
    intent: { ...intent, at: now, accepted: true },
  };
  return actOnFreshRead(turn, standing, {
    action: { kind: "rebuild" },
    before: joinPlan(turn),
    accepted,
    settleMs: 250,
  });
}

/** Nothing is destroyed to make room for a server that could not be made. */
function awaitVerified(turn: Turn, phase: HostPhase): Step | undefined {
  const inputs = inputsDigest(turn);
  if (turn.record.verified === inputs) return undefined;
  const standing = working(phase, "Verifying", "Checking that the new server can be made.");
  return act(turn, standing, { action: { kind: "verify" }, accepted: { verified: inputs } });
}

function destroy(turn: ServerTurn, provider: CloudProvider, purpose: Purpose): Step {
  const { record, found } = turn;
  const { server } = found;
  const phase = restingPhase(turn);
  if (record.intent?.accepted) return rebuild(turn, provider);
  if (
    !record.ran &&
    server.state === "failed" &&
    purpose.verb === "replace" &&
    record.failure?.serverId !== server.id
  ) {
    const cause = server.fault ?? fault("OperationFailed", "create server", `the server is ${server.status}`);
    return noteFault(turn, cause.class === "Transient" ? { ...cause, class: "OperationFailed" } : cause, server.id);
  }
  if (server.state === "deleting") return deleteServer(turn, provider, purpose);
  if (server.protection)
    return blocked(
      phase,
      "Protected",
      `Server ${server.id} is protected: ${server.protection}. Lift that at the provider to go on.`,
    );

  const replaces =
    (purpose.verb === "replace" || record.retire?.reason === "roll") && record.ran && record.intent?.kind !== "delete";
  const waiting =
    awaitPermit(turn, purpose) ??
    (replaces ? (awaitSupplies(turn, phase) ?? awaitVerified(turn, phase)) : undefined) ??
    takeOut(turn);
  if (waiting) return waiting;
  const changes = purpose.changes ?? [];
  const inPlace =
    replaces &&
    !record.replace &&
    !record.retire &&
    changes.length > 0 &&
    changes.every(({ effect }) => effect === "rebuild");
  return inPlace ? rebuild(turn, provider) : deleteServer(turn, provider, purpose);
}

function adopt(turn: ServerTurn): Step {
  const { intent } = turn.record;
  if (intent?.kind === "adopt") return markServer(turn, "Adopting", freshMark(turn, intent.token));
  // With no binding, the record is rebuilt from the new mark once that is seen.
  return note(
    { intent: newIntent(turn, "adopt"), bound: undefined },
    milestone("Adopting", `Server ${turn.found.server.id}.`),
  );
}

/** The next step for a cloud host, or undefined if its server only needs tending. */
export function cloudStep(turn: Turn, provider: CloudProvider, purpose: Purpose): Step | undefined {
  if (!hasServer(turn)) return withoutServer(turn, provider, purpose);
  const { record, found, view, now } = turn;
  if (!found.mark) return adopt(turn);
  if (purpose.verb === "delete" || purpose.verb === "replace") return destroy(turn, provider, purpose);
  if (record.intent?.kind === "delete") {
    // A delete that was sent cannot be withdrawn. One that has had no effect for a minute never arrived.
    if (found.server.state === "deleting" || view.listedAt < record.intent.at + 2 * minute) {
      const standing = working(
        "Deleting",
        "Deleting",
        `Server ${found.server.id} was being deleted when the Host changed.`,
      );
      return wait(standing, { listingAt: pollTime(now, record.intent.at, provider.usualMs.delete) });
    }
  }
  if (record.intent) return note({ intent: undefined, token: found.mark.token });
  return deleteStaleNode(turn, restingPhase(turn));
}
