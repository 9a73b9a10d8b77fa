import { isoTime, minute } from "../duration.ts";
import type { Mark } from "../mark.ts";
import { act, awaitSlot, binding, joinPlan, newIntent } from "./acting.ts";
import type { Intent } from "./record.ts";
import { type Standing, type Step, type Turn, wait } from "./turn.ts";
import { timingOf } from "./wanted.ts";

/** How far the clocks of two managers may disagree. An intent older than this is taken at its word. */
const widestSkewMs = 15 * minute;

/** Rule 2: a create that may have gone through is not repeated until a listing would have shown its server. */
export function awaitEarlierCreate(turn: Turn, standing: Standing): Step | undefined {
  const { record, wanted, view, now } = turn;
  if (record.intent?.kind !== "create") return undefined;
  const { listingLagMs, requestTimeoutMs } = timingOf(wanted.hostProvider, wanted.provider);
  const { at } = record.intent;
  const sentBy = Math.max(at, Math.min(turn.tookOverAt ?? at, at + widestSkewMs));
  const certainAt = sentBy + requestTimeoutMs + listingLagMs;
  if (view.listedAt > certainAt) return undefined;
  const message = `A create request may have gone through. Looking for its server until ${isoTime(certainAt)}.`;
  const listingAt = Math.min(now + Math.max(1000, now - sentBy), certainAt + 1);
  return wait({ ...standing, reason: "LookingForServer", message }, { listingAt });
}

interface Creation {
  readonly standing: Standing;
  readonly markWith: (token: string) => Mark;
  readonly placement?: { readonly index: number; readonly key: string };
}

/** Creates a cloud server or enrols a physical one, with the intent stored first. */
export function createServer(turn: Turn, { standing, markWith, placement }: Creation): Step {
  const { record, wanted, now } = turn;
  const queued = awaitSlot(turn, "Pending");
  if (queued) return queued;
  // A repeated create keeps its token, so that a late server is known for ours. So does a machine in service.
  const kept = record.intent?.kind === "create" ? record.intent.token : record.ran ? record.token : undefined;
  const fresh = newIntent(turn, "create");
  const intent: Intent = { ...fresh, token: kept ?? fresh.token, placement: placement?.key };
  const deadline = now + timingOf(wanted.hostProvider, wanted.provider).requestTimeoutMs;
  const installs = placement && { began: { at: now, placement: placement.key }, ...joinPlan(turn) };
  return act(turn, standing, {
    action: { kind: "create", placement: placement?.index ?? 0, deadline },
    mark: markWith(intent.token),
    before: { ...binding(turn), ...installs, intent },
    writeFirst: true,
    refused: { intent: undefined, bound: record.ran ? record.bound : undefined },
  });
}
