import { describeFault, sentence } from "@hostwright/errors";
import { second } from "../duration.ts";
import type { HostPhase } from "../status.ts";
import { act, actOnce, actOnFreshRead, pollTime, presentMark } from "./acting.ts";
import { type Chores, updateKey, wantedPower } from "./chores.ts";
import { describeDifference } from "./fingerprint.ts";
import { revokeJoinToken, tendNode } from "./node.ts";
import { dropping, type HostRecord } from "./record.ts";
import { takeOut } from "./take-out.ts";
import { blocked, hasServer, note, ready, type ServerTurn, type Step, type Turn, wait, working } from "./turn.ts";

function usualPowerMs({ wanted: { provider } }: Turn): number {
  return provider.kind === "cloud" ? provider.usualMs.power : 30 * second;
}

export function markServer(turn: ServerTurn, phase: HostPhase, mark = presentMark(turn)): Step {
  const what = `mark ${Object.values(mark).join(" ")}`;
  return actOnce(turn, working(phase, "Marking", "Marking the server."), {
    action: { kind: "mark" },
    mark,
    what,
    usualMs: second,
    writeFirst: true,
  });
}

function setPower(turn: ServerTurn, phase: HostPhase, on: boolean): Step {
  const what = on ? "power on" : "power off";
  const standing = working(phase, "ChangingPower", on ? "Powering on." : "Powering off.");
  const request = { action: { kind: "power", on }, what, usualMs: usualPowerMs(turn) } as const;
  if (on) return actOnce(turn, standing, request);
  // A system may ignore the first request. The second lets the provider cut the power.
  return takeOut(turn) ?? actOnce(turn, standing, { ...request, tries: 2, patient: true });
}

/** The order is cleared before it is sent: a lost reboot is better than a second one. */
function reboot(turn: ServerTurn, phase: HostPhase): Step {
  if (turn.found.server.power === "off") return note({ reboot: undefined });
  const before = { reboot: undefined, sent: { what: "reboot", at: turn.now, times: 1 } };
  const attempt = { action: { kind: "reboot" }, before, refused: { reboot: true, sent: undefined } } as const;
  return drainUnlessDown(turn) ?? actOnFreshRead(turn, working(phase, "Rebooting", "Rebooting."), attempt);
}

/** Pods cannot leave a Node that is down, and a reboot is how a repair brings it back. */
function drainUnlessDown(turn: Turn): Step | undefined {
  return turn.record.rebootedAt === undefined ? takeOut(turn) : undefined;
}

/** Returns undefined when the server is ready for a request. */
function awaitSettled(turn: ServerTurn, phase: HostPhase): Step | undefined {
  const { found, record, wanted, now } = turn;
  const { state, status, fault } = found.server;
  if (state === "settled") return undefined;
  const message = `The server is ${status}.`;
  if (state === "failed") {
    const advice = "Mend it at the provider, or run `hostwright replace`.";
    return blocked(phase, "ServerFailed", `${fault ? sentence(describeFault(fault)) : message} ${advice}`);
  }
  if (!record.ran && wanted.provider.kind === "cloud") {
    const listingAt = pollTime(now, record.began?.at ?? record.wait?.since ?? now, wanted.provider.usualMs.create);
    return wait({ ...working("Provisioning", "Building", message), inFlight: true }, { listingAt });
  }
  if (record.sent)
    return wait(working(phase, "Busy", message), { listingAt: pollTime(now, record.sent.at, usualPowerMs(turn)) });
  // A migration or a status that we do not know says nothing about the host's health.
  const listingAt = pollTime(now, record.wait?.since ?? now, usualPowerMs(turn));
  return wait({ phase, tone: "unknown", reason: "Busy", message }, { listingAt });
}

/** It does not wait for the rebuild to end well: with the state lost, the old hash would get the server deleted. */
function markRebuilt(turn: ServerTurn, { mark }: Chores, phase: HostPhase): Step | undefined {
  const rebuilt = mark.some(({ field, from }) => field === "mark.hash" && from !== undefined);
  return rebuilt && turn.wanted.provider.kind === "cloud" ? markServer(turn, phase) : undefined;
}

function doChores(turn: ServerTurn, chores: Chores, phase: HostPhase): Step | undefined {
  const { changes, power } = chores;
  if (chores.mark.length > 0) return markServer(turn, phase);
  if (changes.length > 0) {
    const standing = working(phase, "Updating", `Changing ${changes.map(describeDifference).join("; ")}.`);
    const what = updateKey(changes, turn.found.server.power);
    const disrupts = changes.some(({ effect }) => effect === "reboot");
    const request = { action: { kind: "update", changes }, what, usualMs: usualPowerMs(turn), tries: 4 } as const;
    return (disrupts ? takeOut(turn) : undefined) ?? actOnce(turn, standing, request);
  }
  if (power !== undefined) return setPower(turn, phase, power);
  return turn.record.reboot ? reboot(turn, phase) : undefined;
}

function endMaintenance({ host }: Turn): string {
  return `\`hostwright maintain ${host.metadata.name} --end\``;
}

function atRest(turn: ServerTurn, phase: HostPhase): Step {
  const { record, found, wanted } = turn;
  const running = wantedPower(turn) !== false;
  const patch = dropping(record, running ? ["sent", "drain"] : ["sent"]);
  if (patch) return note(patch);
  if (record.quarantined && !record.ran) {
    const message = `It is set aside after ${record.strikes} repairs. Mend it, then run ${endMaintenance(turn)}.`;
    return blocked("Maintenance", "Quarantined", message);
  }
  const remarks = [
    wanted.poolRemoved && `Its pool ${wanted.pool} was removed, and left it running.`,
    found.server.notice && sentence(found.server.notice),
  ].filter(Boolean);
  return ready(phase, [`Server ${found.server.id} is ${found.server.status}.`, ...remarks].join(" "));
}

/** Keeps a server that stays in step with its Host. */
export function tend(turn: ServerTurn, chores: Chores, busy: boolean): Step {
  const { wanted, record } = turn;
  const phase = wanted.poolRemoved && record.ran ? "Provisioned" : wanted.state;
  const chore =
    markRebuilt(turn, chores, phase) ?? awaitSettled(turn, phase) ?? (busy ? doChores(turn, chores, phase) : undefined);
  if (chore) return chore;
  const mended = dropping(record, chores.node.length > 0 ? [] : ["failure"]);
  if (mended && turn.node.kind !== "present") return note(mended);
  const nodeStep = wanted.state === "Provisioned" ? tendNode(turn, chores, wantedPower(turn) !== false) : undefined;
  return revokeJoinToken(turn, phase) ?? nodeStep ?? (mended && note(mended)) ?? atRest(turn, phase);
}

/** Drains the host and then keeps its hands off. */
export function maintain(turn: Turn, chores: Chores | undefined): Step {
  const resting = ready("Maintenance", `A person is working on it. Run ${endMaintenance(turn)} afterwards.`);
  if (!hasServer(turn) && turn.record.ran)
    return blocked("Maintenance", "Vanished", `Its server is gone. Run ${endMaintenance(turn)} to deal with that.`);
  if (!hasServer(turn) || !chores) return resting;
  const mayPower = turn.found.mark !== undefined && turn.found.server.state === "settled";
  return takeOut(turn) ?? (chores.power === false && mayPower ? setPower(turn, "Maintenance", false) : resting);
}

export function unmarkServer(turn: ServerTurn, phase: HostPhase, generation: number): Step {
  const { format, history, requests } = turn.record;
  // Whoever has the server next may put anything on it, so nothing that was known of it holds.
  const nothingKnown = dropping(turn.record, Object.keys(turn.record) as (keyof HostRecord)[]);
  const attempt = {
    action: { kind: "unmark" },
    accepted: { ...nothingKnown, format, history, requests, forgotten: { generation } },
  } as const;
  return act(turn, working(phase, "Unmarking", "Removing the mark."), attempt);
}
