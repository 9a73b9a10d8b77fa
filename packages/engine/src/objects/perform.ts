import {
  type ObjectAction,
  type ObjectContext,
  type ObjectKind,
  type ObjectOutcome,
  type ObjectSession,
  second,
} from "@hostwright/core";
import { fault } from "@hostwright/errors";
import type { Link } from "../accounts/link.ts";
import { withheld } from "../accounts/withheld.ts";
import type { Context } from "../context.ts";

export type Request = Exclude<ObjectAction, { kind: "finalizer" | "clearRequests" | "remove" }>;

/** `unconfirmed` means that a read found nothing where the listing still shows something. */
export type Performed = ObjectOutcome & { readonly unconfirmed?: boolean };

async function read(
  { clock }: Context,
  link: Link,
  kind: ObjectKind,
  session: ObjectSession,
  id: string,
): Promise<Performed> {
  const { index, begun } = link.objects(kind);
  const readAt = clock.now();
  const reading = await session.read(id);
  if (!reading.ok) return { kind: "failed", fault: reading.fault };
  if (!reading.value) return { kind: "accepted", unconfirmed: !index.confirmGone(id, { kind: "gone" }, clock.now()) };
  // One that listings have yet to show is kept for as long as they may lag.
  const expectedUntil = index.items.has(id) ? undefined : clock.now() + link.listingLagMs;
  index.tell(reading.value, Math.max(begun, link.objects(kind).begun), { readAt, expectedUntil });
  return { kind: "accepted" };
}

function write(
  session: ObjectSession,
  action: Exclude<Request, { kind: "read" }>,
  { wanted: { subject }, found }: ObjectContext,
): Promise<ObjectOutcome> | ObjectOutcome | undefined {
  const task = { subject, mark: action.mark };
  if (action.kind === "create") return session.create({ ...task, deadline: action.deadline });
  if (action.kind === "sweep") return session.sweep?.(task) ?? { kind: "accepted" };
  const existing = found && { ...task, object: found.object };
  if (action.kind === "update") return existing && session.update?.(existing, action.edits);
  return existing && session[action.kind]?.(existing);
}

async function request(
  context: Context,
  link: Link,
  kind: ObjectKind,
  action: Request,
  seen?: ObjectContext,
): Promise<Performed> {
  const session = await link.objectSession(kind);
  if (!session.ok) return { kind: "failed", fault: session.fault };
  if (action.kind === "read") return read(context, link, kind, session.value, action.id);
  const outcome = seen && (await write(session.value, action, seen));
  return outcome ?? { kind: "failed", fault: fault("InvalidSpec", action.kind, "this provider cannot do that") };
}

export async function atProvider(
  context: Context,
  link: Link,
  kind: ObjectKind,
  action: Request,
  seen?: ObjectContext,
): Promise<Performed> {
  const outcome = await request(context, link, kind, action, seen);
  if (outcome.kind !== "failed") return outcome;
  const { code, message, retryAfterMs = second } = outcome.fault;
  if (code === withheld) return { kind: "waiting", message, retryMs: retryAfterMs };
  // A login may lack the right to one kind, as to load balancers, and still serve the hosts.
  if (outcome.fault.class === "RateLimited") link.account.takeFault(outcome.fault);
  return outcome;
}
