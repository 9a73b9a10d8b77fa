import {
  type Attempt,
  bindingOf,
  type Decision,
  type DisruptiveRequest,
  type Outcome,
  onlyLooks,
  type Performed,
  type ProviderAction,
  type ServerTask,
  second,
  type Task,
} from "@hostwright/core";
import { fault, ok } from "@hostwright/errors";
import type { Session } from "../accounts/connection.ts";
import type { Link } from "../accounts/link.ts";
import { withheld } from "../accounts/withheld.ts";
import type { Context } from "../context.ts";
import type { HostController } from "../controllers/host.ts";
import { accepted, outcomeOf, waiting } from "./outcomes.ts";
import { taskOf } from "./task.ts";

type ProviderAttempt = Attempt & { readonly action: ProviderAction };
type Request = Exclude<ProviderAction, { kind: "read" }>;

export function awaitListing({ clock }: Context, host: HostController, { account }: Link, afterMs: number): void {
  host.awaitsListing = account.listingsBegun + 1;
  account.wantListing(clock.now() + afterMs);
}

/** The only calls in the engine that can stop or destroy a system. Their requests come from the pipeline alone. */
function disrupt(session: Session, request: DisruptiveRequest, task: ServerTask): Promise<Outcome> | undefined {
  switch (request.kind) {
    case "reboot":
      return session.reboot(task, request.resumed);
    case "powerOff":
      return session.power(task, false);
    case "resize":
      return session.update(task, request.changes);
    case "step":
      return "perform" in session ? session.perform(task, request.step) : undefined;
    case "delete":
    case "rebuild":
      return "delete" in session ? session[request.kind]?.(task) : undefined;
  }
}

async function onServer(session: Session, action: Request, task: ServerTask): Promise<Performed | Outcome | undefined> {
  switch (action.kind) {
    case "verify":
      return outcomeOf(
        (await session.verify?.(task.host, action.by && { server: task.server, by: action.by })) ?? ok(undefined),
      );
    case "aliases": {
      const aliases = (await session.aliases?.(task)) ?? ok({});
      // What the provider does not know has no other name.
      if (!aliases.ok && aliases.fault.class !== "InvalidSpec") return outcomeOf(aliases);
      return { outcome: accepted, learnt: action.onResult(aliases.ok ? aliases.value : {}) };
    }
    case "handover": {
      const handover = ("delete" in session && (await session.handover?.(task))) || ok(undefined);
      return handover.ok ? { outcome: accepted, learnt: action.onResult(handover.value) } : outcomeOf(handover);
    }
    case "mark":
    case "unmark":
      return session[action.kind](task);
    case "powerOn":
      return session.power(task, true);
    case "update":
      return session.update(task, action.changes);
    case "cleared":
      return disrupt(session, action.request, task);
    default:
      return undefined;
  }
}

async function call(
  session: Session,
  action: Request,
  task: Task,
  { context: seen }: Decision,
): Promise<Performed | Outcome | undefined> {
  if (action.kind === "sweep") return ("delete" in session && (await session.sweep?.(task))) || accepted;
  if (action.kind === "create") {
    const { placement, deadline, handover } = action;
    return session.create?.({ ...task, placement, deadline, handover });
  }
  return (
    seen?.found &&
    onServer(session, action, { ...task, server: seen.found.server, memory: bindingOf(seen.record.state)?.memory })
  );
}

async function read(
  context: Context,
  host: HostController,
  link: Link,
  session: Session,
  id: string,
): Promise<Performed> {
  const reading = await session.read(id);
  if (!reading.ok) return { outcome: outcomeOf(reading) };
  const { index, listingsBegun } = link.account;
  const now = context.clock.now();
  if (reading.value.kind === "present") index.tell(reading.value.server, listingsBegun, { readAt: now });
  else if (!index.confirmGone(id, reading.value, now)) awaitListing(context, host, link, second);
  return { outcome: accepted };
}

async function request(
  context: Context,
  host: HostController,
  link: Link,
  decision: Decision,
  attempt: ProviderAttempt,
): Promise<Performed> {
  const { action } = attempt;
  const session = await link.session;
  if (!session.ok) return { outcome: outcomeOf(session) };
  if (action.kind === "read") return read(context, host, link, session.value, action.id);
  const seen = decision.context;
  if (!seen) throw new Error(`${action.kind} was decided without an observation`);
  const cluster = context.controllers.HostCluster.get(seen.wanted.spec.node?.cluster ?? "");
  // A member may be given up, with approval, in a cluster that does not answer.
  const joins = seen.supplies.needsJoinToken && cluster?.controlPlane?.isAnswering !== false;
  const joinable = action.kind === "verify" && joins ? await cluster?.cluster?.checkJoin?.() : undefined;
  // Whatever the cluster said, it says nothing of the provider's account.
  if (joinable?.ok === false)
    return { outcome: { kind: "failed", fault: fault("Transient", "prepare the join", joinable.fault.message) } };
  const answer = await call(
    session.value,
    action,
    taskOf(seen, attempt, host.record, cluster, context.secrets),
    decision,
  );
  const outcome = answer ?? {
    kind: "failed",
    fault: fault("InvalidSpec", action.kind, "this provider cannot do that"),
  };
  if ("outcome" in outcome) return outcome;
  if (outcome.kind !== "accepted" || action.kind === "verify" || action.kind === "sweep") return { outcome };
  const { account } = link;
  if (outcome.server) {
    const expectedUntil = action.kind === "create" ? context.clock.now() + link.listingLagMs : undefined;
    account.index.tell(outcome.server, account.listingsBegun, { expectedUntil });
  } else awaitListing(context, host, link, attempt.settleMs ?? 250);
  return { outcome };
}

export async function atProvider(
  context: Context,
  host: HostController,
  decision: Decision,
  attempt: ProviderAttempt,
): Promise<Performed> {
  const provider = context.controllers.HostProvider.get(host.providerName);
  const link = provider?.link;
  if (!link) return { outcome: waiting("The account is not connected.", second) };
  if (provider.orphans.isMarking(decision.context?.found?.server.id))
    return { outcome: waiting("The server is still being marked as an orphan.", second) };
  const performed = await request(context, host, link, decision, attempt);
  const { outcome } = performed;
  if (outcome.kind !== "failed") return performed;
  const cause = outcome.fault;
  if (cause.code === withheld)
    return { outcome: { ...waiting(cause.message, cause.retryAfterMs ?? second), memory: outcome.memory } };
  link.account.takeFault(cause);
  // The failure may come of a view that is out of date, or may have changed the server.
  if (!onlyLooks(attempt) && !["RateLimited", "Capacity", "Quota"].includes(cause.class))
    awaitListing(context, host, link, 250);
  return performed;
}
