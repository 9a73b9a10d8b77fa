import { describeFault, retryPolicies, sentence } from "@hostwright/errors";
import type { Goal, Move, PhysicalProvider } from "../contract/provider.ts";
import type { Mark } from "../mark.ts";
import type { HostPhase } from "../status.ts";
import { act, actOnFreshRead, awaitSlot, binding, freshMark, joinPlan, newIntent, presentMark } from "./acting.ts";
import { dropping, type Intent, latestToken, type RecordPatch } from "./record.ts";
import { noteFault } from "./setbacks.ts";
import {
  blocked,
  milestone,
  type Note,
  note,
  type Purpose,
  type ServerTurn,
  type Standing,
  type Step,
  type Turn,
  wait,
  working,
} from "./turn.ts";
import { adopteeOf } from "./wanted.ts";

const phases: Readonly<Record<Goal, HostPhase>> = {
  verify: "Enrolling",
  inspect: "Inspecting",
  adopt: "Adopting",
  install: "Provisioning",
  wipe: "Wiping",
  release: "Deleting",
  abandon: "Deleting",
};

export function markFor(turn: Turn, goal: Goal | "enrol", token: string | undefined): Mark {
  const installs = goal === "install" || (!turn.record.installed && (goal === "adopt" || goal === "enrol"));
  return installs && token && turn.wanted.state === "Provisioned" ? freshMark(turn, token) : presentMark(turn, token);
}

function follow(turn: ServerTurn, goal: Goal, move: Exclude<Move, { kind: "done" }>, mark: Mark): Step {
  const { record, now } = turn;
  const phase = goal === "verify" && record.ran ? "Provisioned" : phases[goal];
  const paced = !["Adopting", "Provisioned", "Deleting"].includes(phase);
  const standing = (message: string): Standing => ({ ...working(phase, phase, sentence(message)), inFlight: paced });
  if (move.kind === "blocked") {
    return blocked(
      phase,
      move.fault.class,
      `${sentence(describeFault(move.fault))} ${retryPolicies[move.fault.class].advice}`,
    );
  }
  if (move.kind === "wait") {
    return wait(
      standing(move.message),
      move.on === "listing" ? { listingAt: now + move.pollMs } : { until: now + move.pollMs },
    );
  }
  if (move.after && record.failure?.retryAt === undefined) {
    // It was tried and it failed, whatever the cause, so it counts.
    return noteFault(
      turn,
      retryPolicies[move.after.class].passes ? { ...move.after, class: "OperationFailed" } : move.after,
    );
  }
  const { intent } = record;
  const accepted = phase === "Deleting" && intent ? { intent: { ...intent, accepted: true } } : undefined;
  const before = goal === "install" ? joinPlan(turn) : undefined;
  const attempt = {
    action: { kind: "step", step: move.step },
    mark,
    before,
    accepted,
    writeFirst: goal !== "verify",
    settleMs: 50,
  } as const;
  const step = (move.destructive ? actOnFreshRead : act)(turn, standing(move.summary), attempt);
  return (paced && step.kind === "act" && awaitSlot(turn, record.intent ? phase : "Pending")) || step;
}

/** The provider's next move towards a goal, or undefined once it is reached. */
export function pursue(turn: ServerTurn, provider: PhysicalProvider, goal: Goal): Step | undefined {
  const { wanted, found, record, node, secretsDigest, now } = turn;
  const mark = markFor(turn, goal, latestToken(record));
  const move = provider.nextMove({
    host: wanted.subject,
    server: found.server,
    memory: record.memory,
    secretsDigest,
    goal,
    mark,
    startedAt: record.intent?.at ?? now,
    now,
    nodeReady: node.kind === "present" && node.node.ready,
  });
  return move.kind === "done" ? undefined : follow(turn, goal, move, mark);
}

/** Whether the token that is on the server already can name this goal too, which saves stamping another. */
function keepsToken({ record, found, wanted }: ServerTurn, goal: Goal): boolean {
  if (goal === "inspect") return false;
  if (record.tokenUnspent || phases[goal] === "Deleting") return true;
  // Nothing follows a last wipe that would have to be told apart from it.
  const last = goal === "wipe" && wanted.state === "Absent" && found.server.mark !== undefined;
  return record.ran === true && (last || goal === "adopt" || goal === "verify");
}

export function open(turn: ServerTurn, goal: Goal, purpose: Purpose): Note {
  const { record, found, now } = turn;
  const fresh = newIntent(turn, goal);
  // Any token that `verify` finds on a disk is newer than none.
  const kept = latestToken(record) ?? (goal === "verify" ? "" : fresh.token);
  const intent: Intent = keepsToken(turn, goal) ? { ...fresh, token: kept } : fresh;
  const patch: RecordPatch = {
    ...binding(turn),
    ...dropping(record, ["tokenUnspent", "hold", "sent"]),
    ...(goal !== "adopt" && goal !== "verify" && { cleared: true }),
    // An `adopt` stands until the machine is really overwritten.
    ...((goal === "install" || goal === "wipe") && { adopted: adopteeOf(turn.wanted) }),
    ...(goal === "install" && { began: { at: now }, replace: undefined }),
    serverId: found.server.id,
    intent,
  };
  return note(
    patch,
    phases[goal] === "Deleting" || goal === "verify"
      ? undefined
      : milestone(phases[goal], `Begun because ${purpose.reason}.`),
  );
}

/** Opens the goal if it is not open, works towards it, and returns undefined once it is reached. */
export function reach(turn: ServerTurn, provider: PhysicalProvider, goal: Goal, purpose: Purpose): Step | undefined {
  return turn.record.intent?.kind === goal ? pursue(turn, provider, goal) : open(turn, goal, purpose);
}

export function closed({ record }: Turn): RecordPatch {
  return { intent: undefined, token: latestToken(record) || undefined, failure: undefined };
}
