import type { Hold, HostPhase } from "../status.ts";
import { dropping } from "./record.ts";
import {
  blocked,
  type Note,
  note,
  type Purpose,
  restingPhase,
  type Step,
  type Turn,
  wait,
  warning,
  working,
} from "./turn.ts";

/** Waits for a person. The hold gets a new id each time, so that an approval cannot reach a later one. */
export function hold(turn: Turn, phase: HostPhase, reason: Hold["reason"], message: string): Step {
  const held = turn.record.hold;
  if (held?.reason !== reason || held.message !== message) {
    return note({ hold: { id: turn.entropy.slice(0, 10), reason, message } }, warning(reason, message));
  }
  return blocked(phase, reason, `${message} Run \`hostwright approve\` to allow it.`);
}

const verbs: Partial<Record<Purpose["verb"], string>> = {
  delete: "destroyed",
  wipe: "wiped",
  replace: "replaced",
  recreate: "made anew",
};

/** Rule 6: a counted destruction needs the guard's permit. Returns undefined once it has one. */
export function awaitPermit(turn: Turn, purpose: Purpose): Step | undefined {
  const { record, grants } = turn;
  if (!purpose.counted || record.permitted) return undefined;
  const phase = purpose.verb === "recreate" ? "Vanished" : restingPhase(turn);
  if (grants.permit === "granted") return note({ permitted: true, hold: undefined });
  if (record.hold?.reason === "MassChange" || (grants.permit === "held" && !record.approved)) {
    const message = `More servers would be lost within an hour than maxDestroy allows. This one would be ${verbs[purpose.verb]}: ${purpose.reason}.`;
    return hold(turn, phase, "MassChange", message);
  }
  return wait(working(phase, "AwaitingGuard", `It is to be ${verbs[purpose.verb]}: ${purpose.reason}.`), {
    needs: "permit",
  });
}

/** Rule 1: a named host whose system is gone is held. Returns undefined once it may be made anew. */
export function awaitRecreation(turn: Turn, purpose: Purpose, what: string): Step | undefined {
  const { wanted, record } = turn;
  if (wanted.pool !== undefined && !record.replace) {
    return wait({
      phase: "Vanished",
      tone: "stalled",
      reason: "Vanished",
      message: `${what} Its pool decides what follows.`,
    });
  }
  const allowed = wanted.spec.onVanished === "Recreate" || record.approved || record.replace;
  return (
    awaitPermit(turn, purpose) ??
    (allowed ? undefined : hold(turn, "Vanished", "Vanished", `${what} It would be made anew, empty.`))
  );
}

function overwriteAllowed({ wanted, now }: Turn): boolean {
  const until = wanted.spec.overwriteUntil;
  if (until === undefined) return false;
  return now <= Date.parse(until.includes("T") ? until : `${until}T23:59:59.999Z`);
}

/** Rule 4: whether the machine is known to hold nothing of value. */
export function mayOverwrite(turn: Turn): boolean {
  const { record, found } = turn;
  return record.cleared === true || record.ran === true || found?.content !== "unknown" || overwriteAllowed(turn);
}

/** A permit, a hold or an approval lapses with the destruction that it was for. */
export function withdraw({ record }: Turn, { verb, reason, counted }: Purpose): Note | undefined {
  const doom = counted ? `${verb}: ${reason}` : undefined;
  const unwanted =
    record.hold?.reason === "UnknownMachine"
      ? ["none", "update", "adopt"].includes(verb)
      : doom !== record.doom || !counted;
  const lapsed = {
    ...(doom !== record.doom && { doom, ...dropping(record, ["permitted", "approved"]) }),
    ...(unwanted && dropping(record, ["hold"])),
    ...(verb === "none" && dropping(record, ["verified"])),
  };
  return Object.keys(lapsed).length > 0 ? note(lapsed) : undefined;
}

/** Rule 6: the server of a removed Host waits until removals have stopped, so that they are judged together. */
export function awaitLull(turn: Turn): Step | undefined {
  const { wanted, grants, record } = turn;
  if (!wanted.removing || grants.removal !== "settling" || record.permitted || record.hold) return undefined;
  return wait(working(restingPhase(turn), "Settling", "Waiting until objects have stopped being removed."));
}
