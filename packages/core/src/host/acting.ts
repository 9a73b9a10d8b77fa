import { fault, sentence } from "@hostwright/errors";
import type { BootData } from "../contract/session.ts";
import { formatDuration, minute, second } from "../duration.ts";
import { type Mark, markFormat, mintToken } from "../mark.ts";
import type { DataSource } from "../schema/host.ts";
import type { HostPhase } from "../status.ts";
import { renderBootData } from "./boot-data.ts";
import { fieldsWith, installHash, saltFrom } from "./fingerprint.ts";
import { type Intent, latestToken, type RecordPatch } from "./record.ts";
import { noteFault, retryTime } from "./setbacks.ts";
import {
  type Attempt,
  blocked,
  type Circumstances,
  type ServerTurn,
  type Standing,
  type Step,
  type Turn,
  wait,
  working,
} from "./turn.ts";
import type { Wanted } from "./wanted.ts";

/** Makes the attempt, unless a back-off or an obstacle says to wait. */
export function act(turn: Circumstances, standing: Standing, attempt: Attempt): Step {
  const { record, now } = turn;
  // A read comes before the action that met the obstacle, so it waits too.
  const obstacle = ["read", turn.obstacle?.action].includes(attempt.action.kind) ? turn.obstacle : undefined;
  const shown = obstacle ? { ...standing, message: sentence(obstacle.message) } : standing;
  const until = Math.max(retryTime(record), obstacle?.until ?? 0);
  return until > now ? wait(shown, { until }) : { kind: "act", standing: shown, attempt };
}

/** How old a read may be when something is destroyed on its word. */
const freshMs = 5 * second;

/** For anything destructive: the mark is checked in a fresh read, and the record is stored first. */
export function actOnFreshRead(turn: ServerTurn, standing: Standing, attempt: Attempt): Step {
  const { server, readAt } = turn.found;
  const fresh = turn.now - readAt <= freshMs;
  return act(turn, standing, fresh ? { ...attempt, writeFirst: true } : { action: { kind: "read", id: server.id } });
}

/** Polls often just after a request, and less as it takes longer than it usually does. */
export function pollTime(now: number, since: number, usualMs: number): number {
  const elapsed = now - since;
  const slowest = elapsed < 2 * usualMs ? Math.max(usualMs / 4, second) : minute;
  return now + Math.min(Math.max(elapsed / 2, second / 4), slowest);
}

interface Repeatable extends Attempt {
  /** Names the request and the state that it was sent in. */
  readonly what: string;
  readonly usualMs: number;
  /** How often it may be sent with no visible effect before that is a failure. Default once. */
  readonly tries?: number;
  /** Every try gets the full wait for its effect, and not only the last. */
  readonly patient?: boolean;
}

/** Sends a request once, waits a minute for its effect, and takes the lack of one for a failure. */
export function actOnce(
  turn: ServerTurn,
  standing: Standing,
  request: Repeatable,
  how = act as typeof actOnFreshRead,
): Step {
  const { now, record, found, view } = turn;
  const { what, usualMs, tries = 1, patient, ...attempt } = request;
  const sent = record.sent?.what === what ? record.sent : undefined;
  if (sent) {
    const patience = sent.times < tries && !patient ? sent.times * second : Math.max(minute, 2 * usualMs);
    if (view.listedAt < sent.at + patience) {
      return wait(standing, {
        listingAt: Math.min(pollTime(now, sent.at, usualMs), Math.max(now, sent.at + patience)),
      });
    }
    if (sent.times >= tries) {
      const words = found.server.fault?.message ?? `the server is still ${found.server.status}`;
      const message = `accepted, but without effect after ${formatDuration(patience)}: ${words}`;
      const { patch, event } = noteFault(turn, fault("OperationFailed", attempt.action.kind, message));
      return { kind: "note", patch: { ...patch, sent: undefined }, event };
    }
  }
  const accepted = { ...attempt.accepted, sent: { what, at: now, times: (sent?.times ?? 0) + 1 } };
  return how(turn, standing, { ...attempt, accepted, settleMs: pollTime(now, now, usualMs) - now });
}

export function newIntent({ record, now, entropy }: Turn, kind: Intent["kind"]): Intent {
  return { kind, token: mintToken(now, entropy, latestToken(record)), at: now };
}

export function binding({ wanted }: Turn): RecordPatch {
  return { bound: { provider: wanted.spec.provider, identity: fieldsWith(wanted, "identity") } };
}

/** The mark of the system that is on the server now. */
export function presentMark({ wanted, record }: Turn, token = latestToken(record) || undefined): Mark {
  const { fleet, name } = wanted.subject;
  const pool = record.retire && wanted.provider.kind === "physical" ? undefined : wanted.pool;
  return { format: markFormat, fleet, host: name, pool, token, hash: record.installed?.hash };
}

/** The mark of a system that is installed, or adopted, from the spec as it is now. */
export function freshMark(turn: Turn, token: string): Mark {
  return { ...presentMark(turn, token), hash: installHash(turn.wanted, saltFrom(token)) };
}

/** The join token's id is in the record before the token exists, so that it can always be revoked. */
export function joinPlan({ wanted, supplies, record, entropy }: Turn): RecordPatch {
  const cluster = wanted.spec.node?.cluster;
  if (!supplies.needsJoinToken || cluster === undefined || record.join?.cluster === cluster) return {};
  return {
    join: { cluster, tokenId: Number.parseInt(entropy.slice(0, 12), 16).toString(36).padStart(6, "0").slice(-6) },
  };
}

/** The provider's check of the inventory saw neither what a secret holds nor what placeholders become. */
function refusalOf({ provider, subject }: Wanted, { userData, networkData }: BootData): string | undefined {
  const inline = (text: string | undefined): DataSource | undefined => (text === undefined ? text : { inline: text });
  const common = { ...subject.common, userData: inline(userData), networkData: inline(networkData) };
  return provider.check?.(subject.spec, { installs: false, common })[0]?.message;
}

/** Why an install cannot begin. It is asked before anything is destroyed to make room for one, too. */
export function awaitSupplies(turn: Turn, phase: HostPhase): Step | undefined {
  const { wanted, supplies, node } = turn;
  const rendered = renderBootData(wanted, supplies);
  if (rendered.kind === "invalid") return blocked(phase, "BootDataUnavailable", rendered.message);
  const refusal = refusalOf(wanted, rendered.data);
  if (refusal) return blocked(phase, "InvalidSpec", `The boot data cannot be used: ${refusal}.`);
  if (!supplies.needsJoinToken || node.kind !== "unknown") return undefined;
  return wait(
    working(phase, "WaitingForCluster", `A join token is needed from ${wanted.spec.node?.cluster}: ${node.reason}`),
  );
}

export function awaitSlot({ grants }: Turn, phase: HostPhase): Step | undefined {
  if (grants.slot) return undefined;
  return wait(working(phase, "Queued", "Waiting for its turn under the provider's maxInFlight."), { needs: "slot" });
}
