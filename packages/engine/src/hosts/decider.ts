import {
  conditionOf,
  consentOf,
  type Decision,
  decideHost,
  firmBinding,
  type Host,
  type HostEvent,
  type HostInput,
  type HostRecord,
  hostStatus,
  minute,
  recordOf,
  second,
  secretNamesOf,
  type Transition,
  wallNow,
  withNote,
} from "@hostwright/core";
import { connecting } from "../accounts/sight.ts";
import { Alarm } from "../alarm.ts";
import { type Context, emit, reportState } from "../context.ts";
import type { HostController } from "../controllers/host.ts";
import { unseenGraceMs } from "../tracked.ts";

/** Progress is stored this late, so that a quick run of steps costs one write. What matters is stored at once. */
export const progressDelayMs = 10 * second;
const noPools: readonly string[] = [];
const noStock: ReadonlyMap<string, number> = new Map();

export function inputOf(context: Context, host: HostController): HostInput {
  const { catalog, controllers, secrets, clock, entropy, removal, store } = context;
  const provider = controllers.HostProvider.get(host.providerName);
  return {
    host: host.current,
    record: host.record,
    fleet: catalog,
    account: (provider?.leads && provider.sight) || connecting,
    secrets,
    findNode: (cluster, name, providerID) =>
      controllers.HostCluster.get(cluster)?.observe(name, providerID) ?? {
        kind: "unknown",
        reason: "there is no such HostCluster",
      },
    findControlPlane: (cluster) => controllers.HostCluster.get(cluster)?.controlPlane?.view,
    identityConflict: catalog.identityConflictOf(host),
    superseded: catalog.isSuperseded(host),
    grants: {
      permit: host.permit,
      slot: provider?.slots.isFreeFor(host) ?? false,
      serviceTurn: provider?.serviceTurns.isFreeFor(host),
      poolTurn: host.pool?.hasTurn(host.name) ?? false,
      clusterRoom: host.filed?.clusters.some((name) => controllers.HostCluster.get(name)?.hasRoomFor(host)) ?? false,
      removal: removal(),
    },
    soldOut: provider?.stock.soldOut ?? noStock,
    obstacle: host.obstacle,
    checks: host.checks,
    confirmed: host.confirmed,
    atomicApply: store.atomicApply,
    tookOverAt: provider?.tookOverAt,
    now: clock.now(),
    clockStep: clock.step,
    entropy: entropy(),
  };
}

/** Says whether any of them changed what is taken to be in stock. */
export function takeEvents(context: Context, host: HostController, events: readonly HostEvent[]): boolean {
  const stock = context.controllers.HostProvider.get(host.providerName)?.stock;
  for (const event of events) {
    emit(context, host.stored, event);
    if (event.soldOut && event.fault) stock?.miss(event.soldOut, event.fault, context.clock.now());
    if (event.restock) stock?.soldOut.clear();
  }
  return events.some(({ soldOut, restock }) => soldOut || restock);
}

export function reportTransition(context: Context, host: HostController, transition: Transition | undefined): void {
  if (transition) context.report?.({ kind: "transition", about: host.stored, transition });
}

/** Being out of sight for a moment leaves no trace in the conditions. */
function shown({ stored, status, summary, current }: HostController): Host {
  const passing = summary?.severity === "unknown" && conditionOf(stored.status, "Ready")?.status !== "Unknown";
  return passing && status ? { ...stored, status: { ...status, conditions: stored.status?.conditions } } : current;
}

function delayOf(stored: Host, { summary, events }: Decision): number {
  const current = stored.status?.observedGeneration === stored.metadata.generation;
  if (events.some(({ minor }) => !minor)) return 0;
  if (summary.severity === "unknown") return current ? unseenGraceMs : progressDelayMs;
  if (summary.severity !== "working") return 0;
  return conditionOf(stored.status, "Reconciling") || !stored.status?.conditions ? progressDelayMs : second / 4;
}

export function reportStatus(context: Context, host: HostController, decision: Decision, record: HostRecord): void {
  host.report(hostStatus(shown(host), decision, record, wallNow(context.clock)), delayOf(host.stored, decision));
  context.catalog.refile(host);
}

function awaitsListing({ controllers }: Context, host: HostController): boolean {
  const provider = controllers.HostProvider.get(host.providerName);
  const account = provider?.link?.account;
  if (account && account.listingsTaken < host.awaitsListing && provider?.sight.kind === "known") return true;
  if (!account || account.listingsTaken >= host.awaitsListing) host.awaitsListing = 0;
  return false;
}

function decideSafely(context: Context, host: HostController, input: HostInput): Decision {
  try {
    return decideHost(input);
  } catch (error) {
    context.report?.({ kind: "defect", about: host.stored, error });
    const message = "Hostwright could not decide what to do with this host. The manager's log has the cause.";
    const summary = {
      phase: host.status?.phase ?? "Pending",
      severity: "blocked",
      reason: "InternalError",
      message,
    } as const;
    return {
      record: input.record,
      summary,
      availability: "unknown",
      events: [],
      transitions: [],
      until: input.now + minute,
    };
  }
}

function takeIn(context: Context, host: HostController, decision: Decision): void {
  const { catalog, controllers, clock, store, wake } = context;
  const { summary, until, listingAt, attempt, wanted, availability, purpose, needsPermit, needsSlot, needsTurn } =
    decision;
  let { record } = decision;
  if (summary.severity === "ready" && host.status?.phase !== summary.phase && summary.reason === summary.phase) {
    const event: HostEvent = { type: "Normal", reason: summary.phase, message: summary.message };
    record = withNote(record, { kind: "note", patch: {}, event }, wallNow(clock));
    store.emit(host.stored, event);
  }
  reportStatus(context, host, decision, record);
  reportState(
    context,
    host.stored,
    host.summary,
    summary,
    (consentOf(record.state)?.hold ?? record.failure) !== undefined,
  );
  if (wanted) catalog.fileSecrets(host, secretNamesOf(wanted, context.secrets));
  host.summary = summary;
  host.decided = {
    availability,
    purpose,
    needsPermit,
    needsSlot,
    needsTurn,
    needsMemberTurn: decision.needsMemberTurn,
    serviceTurn: decision.serviceTurn,
    serverFailed: decision.context ? decision.context.found?.server.state === "failed" : host.decided.serverFailed,
    outdated: decision.diff?.outdated.length ? decision.diff.outdated : undefined,
  };
  // A create whose outcome is unknown may yet show a server that has the addresses.
  const unsure = record.state.kind === "Creating" && record.state.sent && wanted?.state !== "Provisioned";
  if (wanted && decision.context && !unsure)
    host.addressPools = (wanted.state === "Provisioned" && wanted.spec.addressPools) || noPools;
  catalog.waitingForObjects[summary.reason === "WaitingForObject" ? "add" : "delete"](host);
  host.confirmed ||= decision.context?.found?.mark !== undefined;
  if (!needsPermit && !summary.unseen) host.permit = undefined;
  if (!attempt && until === undefined) host.obstacle = undefined;

  if (until !== undefined) host.alarm ??= new Alarm(clock, () => wake([host]));
  host.alarm?.set(until);
  if (until === undefined) host.alarm = undefined;
  if (listingAt !== undefined) controllers.HostProvider.get(host.providerName)?.link?.account.wantListing(listingAt);
  host.passOn();
}

/** Asks the state machine about a host, and takes the answer in. Undefined if it is not this engine's to decide now. */
export function decide(context: Context, host: HostController): Decision | undefined {
  if (host.acting || !host.mayAct() || awaitsListing(context, host)) return undefined;
  if (host.carriedOver && firmBinding(recordOf(host.stored).state)) host.carriedOver = undefined;
  if (host.carriedOver && !firmBinding(host.record.state)) host.report(host.carriedOver, 0);
  const input = inputOf(context, host);
  const decision = decideSafely(context, host, input);
  for (const transition of decision.transitions) reportTransition(context, host, transition);
  // What this very decision learnt of the stock changes where a create may go.
  if (takeEvents(context, host, decision.events)) {
    reportStatus(context, host, decision, decision.record);
    return decide(context, host);
  }
  takeIn(context, host, decision);
  return decision;
}
