import { sentence } from "@hostwright/errors";
import type { Assessment } from "../contract/provider.ts";
import { digest } from "../digest.ts";
import { formatDuration, isoTime } from "../duration.ts";
import { isOurs } from "../mark.ts";
import { recordFormat } from "../status.ts";
import { act } from "./acting.ts";
import { suppliesOf } from "./boot-data.ts";
import { type Chores, choresOf } from "./chores.ts";
import { cloudStep } from "./cloud.ts";
import { awaitLull, withdraw } from "./holds.ts";
import { checkHostObject, keepFinalizer, onStore, refuse, takeRequests } from "./host-object.ts";
import { learn } from "./learn.ts";
import { seeNode } from "./node.ts";
import { type Observation, observe, type Sighting } from "./observe.ts";
import { physicalStep } from "./physical.ts";
import { purposeOf } from "./purpose.ts";
import { amend, dropping, type HostRecord } from "./record.ts";
import { noteChangedInputs, withSetback } from "./setbacks.ts";
import { maintain, tend, unmarkServer } from "./tend.ts";
import {
  type Attempt,
  type Awaiting,
  blocked,
  type Circumstances,
  type Found,
  type HostEvent,
  hasServer,
  type Note,
  note,
  type Purpose,
  restingPhase,
  type Standing,
  type Step,
  type Turn,
  wait,
} from "./turn.ts";
import { provisioningTimeoutMs, standsBy, type Wanted, want } from "./wanted.ts";

/** The next record, at most one action, and when to look again. */
export interface Decision extends Awaiting {
  readonly record: HostRecord;
  readonly standing: Standing;
  readonly events: readonly HostEvent[];
  readonly attempt?: Attempt;
  readonly wanted?: Wanted;
  /** Set when the server is known to be present or absent. */
  readonly turn?: Turn;
  readonly purpose?: Purpose;
  readonly chores?: Chores;
}

type Choice = { readonly step: Step } & Pick<Decision, "turn" | "purpose" | "chores">;

export const emptyRecord: HostRecord = { format: recordFormat };
const historyKept = 12;

function assess(given: Circumstances, wanted: Wanted, { server, readAt }: Sighting, secretsDigest: string): Found {
  const { provider, subject, spec } = wanted;
  const machine = { host: subject, server, memory: given.record.memory, secretsDigest };
  const assessed: Assessment = provider.kind === "physical" ? provider.assess(machine) : { content: "installed" };
  const mark = server.mark ?? assessed.mark;
  const ours = isOurs(mark, subject.fleet) && (mark.host === subject.name || mark.host === spec.previousName);
  return { server, readAt, content: assessed.content, hardware: assessed.hardware, mark: ours ? mark : undefined };
}

function turnOf(given: Circumstances, wanted: Wanted, view: Turn["view"], seen: Observation): Turn {
  const supplies = suppliesOf(wanted, given.secrets);
  const secretsDigest = wanted.provider.secretsOf
    ? digest(wanted.hostProvider.status?.pinned?.salt ?? "", supplies.secrets)
    : "";
  const found = seen.kind === "present" ? assess(given, wanted, seen.sighting, secretsDigest) : undefined;
  const lossFault = seen.kind === "absent" ? seen.fault : undefined;
  const node = seeNode(given, wanted, found?.server);
  // The spread goes last: V8 is many times slower at adding fields to a copy.
  return { wanted, view, supplies, secretsDigest, found, lossFault, node, ...given };
}

function stepTowards(turn: Turn, purpose: Purpose, chores: Chores | undefined): Step {
  const { provider, removing } = turn.wanted;
  if (purpose.verb === "maintain") return maintain(turn, chores);
  const step = provider.kind === "cloud" ? cloudStep(turn, provider, purpose) : physicalStep(turn, provider, purpose);
  if (removing && step?.kind === "wait" && step.standing.tone === "ready") {
    return onStore(turn, "The server is gone.", { kind: "finalizer", present: false });
  }
  if (step) return step;
  if (!hasServer(turn) || !chores) throw new Error(`nothing to tend for ${turn.host.metadata.name}`);
  return tend(turn, chores, purpose.verb === "update");
}

/** A paused host, or one whose provider only observes, says what it would do. */
function standBy(turn: Turn, purpose: Purpose, step: Step): Step {
  if (!standsBy(turn.wanted)) return step;
  const observing = turn.wanted.hostProvider.spec.mode === "Observe";
  const idle = purpose.verb === "none" && (step.kind !== "act" || step.attempt.action.kind === "finalizer");
  if (idle) return step;
  const would =
    purpose.verb === "none" ? "It has tidying left to do" : `It would ${purpose.verb} the host: ${purpose.reason}`;
  const [reason, why] = observing
    ? ["Observing", "The provider's mode is Observe"]
    : ["Paused", "The host or its pool is paused"];
  return blocked(restingPhase(turn), reason, `${why}. ${would}.`);
}

function chooseFor(turn: Turn): Choice {
  const { record, rivalry, wanted, found } = turn;
  if (rivalry && !record.bound && !(found?.mark && found.server.mark)) {
    const letGo = onStore(turn, "It never had a server.", { kind: "finalizer", present: false });
    return { step: wanted.removing ? letGo : blocked("Pending", "Conflict", rivalry) };
  }
  const learnt = learn(turn) ?? noteChangedInputs(turn);
  if (learnt) return { step: learnt };
  if (record.forgotten) {
    const { generation } = record.forgotten;
    const marked = hasServer(turn) && turn.found.mark;
    return {
      turn,
      step: marked ? unmarkServer(turn, restingPhase(turn), generation) : note({ forgotten: { generation } }),
    };
  }
  const chores = hasServer(turn) ? choresOf(turn) : undefined;
  const purpose = purposeOf(turn, chores);
  const step = withdraw(turn, purpose) ?? awaitLull(turn) ?? standBy(turn, purpose, stepTowards(turn, purpose, chores));
  return { turn, purpose, chores, step };
}

function choose(given: Circumstances, wanted: Wanted | undefined): Choice {
  const { account, record, host, fleet } = given;
  const phase = restingPhase(given);
  const early = takeRequests(given) ?? keepFinalizer(given, wanted) ?? (wanted && checkHostObject(given, wanted));
  if (early) return { step: early };
  if (!wanted) return { step: refuse(given, `There is no usable HostProvider named "${host.spec.provider}".`) };
  if (account.kind === "unknown") {
    const { reason, message, needsPerson } = account;
    return { step: wait({ phase, tone: needsPerson ? "blocked" : "unknown", reason, message, unseen: true }) };
  }
  const seen = observe(wanted, record, account.view, fleet);
  if (seen.kind === "conflict") return { step: blocked(phase, "Conflict", seen.message) };
  if (seen.kind !== "unlisted") return chooseFor(turnOf(given, wanted, account.view, seen));
  const tone = record.intent || !record.ran ? "working" : "unknown";
  const standing: Standing = {
    phase,
    tone,
    reason: "Unlisted",
    message: `The listing lacks server ${seen.id}. Reading it by id.`,
    unseen: tone === "unknown",
  };
  // A failed read waits out its own back-off, and no other.
  return {
    step: act({ ...given, record: amend(record, { failure: undefined }) }, standing, {
      action: { kind: "read", id: seen.id },
    }),
  };
}

export function withNote(record: HostRecord, { patch, event }: Note, now: number): HostRecord {
  if (!event) return amend(record, patch);
  const entry = { at: isoTime(now), reason: event.reason, message: event.message.slice(0, 300) };
  // A fault that repeats keeps one entry, so that it does not push out the story before it.
  const earlier = (record.history ?? []).filter(
    (old, index, all) => index < all.length - 1 || old.message !== entry.message,
  );
  return amend(record, { ...patch, history: [...earlier, entry].slice(-historyKept) });
}

/** Rule 8: a wait that outlasts its deadline is reported, and goes on. */
function withDeadline(decision: Decision, now: number): Decision {
  const { record, standing, wanted } = decision;
  if (!wanted || standing.unseen) return decision;
  if (standing.tone !== "working" && standing.tone !== "unknown") {
    const settled = dropping(record, standing.tone === "ready" ? ["wait", "hiccup"] : ["wait"]);
    return settled ? { ...decision, record: amend(record, settled) } : decision;
  }
  const since = record.wait?.reason === standing.reason ? record.wait.since : now;
  const limit = provisioningTimeoutMs(wanted);
  const timed = {
    ...decision,
    record:
      since === record.wait?.since && record.wait.reason === standing.reason
        ? record
        : amend(record, { wait: { reason: standing.reason, since } }),
  };
  if (now < since + limit) return { ...timed, until: Math.min(decision.until ?? Infinity, since + limit) };
  const message = `${sentence(standing.message)} This has lasted over ${formatDuration(limit)}. Look at the host at its provider, or run \`hostwright explain\`.`;
  return { ...timed, standing: { ...standing, tone: "stalled", message, unseen: standing.tone === "unknown" } };
}

/** More notes in a row than any real story has mean that two of them undo each other. */
const mostNotes = 40;

/** The host state machine. `plan` and the engine both call it. */
export function decideHost(circumstances: Circumstances): Decision {
  const { host, fleet, now } = circumstances;
  let { record } = circumstances;
  let wanted = want(host, record, fleet);
  const events: HostEvent[] = [];
  for (let notes = 0; notes < mostNotes; notes++) {
    const { step, turn, purpose, chores } = choose({ ...circumstances, record }, wanted);
    if (step.kind !== "note") {
      const standing = withSetback(step.standing, record, now);
      const attempt = step.kind === "act" ? step.attempt : undefined;
      const { until, listingAt, needs }: Awaiting = step.kind === "wait" ? step : {};
      return withDeadline(
        { record, standing, events, attempt, until, listingAt, needs, wanted, turn, purpose, chores },
        now,
      );
    }
    record = withNote(record, step, now);
    if (step.event) events.push(step.event);
    if (["claim", "retire", "replace", "hostname"].some((field) => field in step.patch))
      wanted = want(host, record, fleet);
  }
  throw new Error(`the record of ${host.metadata.name} does not settle`);
}
