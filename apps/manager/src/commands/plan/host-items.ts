import {
  conditionOf,
  describeCause,
  type Fleet,
  type Host,
  overwriteAllowed,
  type Purpose,
  recordOf,
  settledState,
  type Wanted,
  want,
} from "@hostwright/core";
import type { HostView } from "@hostwright/engine";
import { newFields } from "./fields.ts";
import { disksOf } from "./fleet.ts";
import { erasing, type FieldChange, type PlanAction, type PlanItem, unknownMachineHold } from "./items.ts";
import { awaitedWindow, queuedItem } from "./roll-items.ts";

/** A host that the engine has decided on. */
export interface Decided extends HostView {
  readonly wanted: Wanted | undefined;
  readonly fleet: Fleet;
  readonly now: number;
}

export function decided(view: HostView, fleet: Fleet, now: number): Decided {
  return { ...view, fleet, now, wanted: want(view.host, recordOf(view.host), fleet) };
}

export function about({
  metadata,
  spec,
  status,
}: Host): Pick<PlanItem, "kind" | "name" | "provider" | "pool" | "serverId"> {
  return { kind: "Host", name: metadata.name, provider: spec.provider, pool: status?.pool, serverId: status?.serverId };
}

export function isOutdated({ host }: HostView): boolean {
  return conditionOf(host.status, "Drifted")?.reason === "Outdated";
}

export function disksAtStake({ host, wanted }: Decided): string | undefined {
  return wanted && disksOf(wanted, recordOf(host));
}

const actionOf: Readonly<Record<Exclude<Purpose["verb"], "none">, PlanAction>> = {
  create: "create",
  recreate: "create",
  adopt: "adopt",
  inspect: "inspect",
  update: "update",
  maintain: "update",
  replace: "replace",
  wipe: "wipe",
  delete: "delete",
};

/** The engine raises this hold only once the machine is enrolled, which a plan may not do. */
function comingHold({ host, wanted, now }: Decided, action: PlanAction): PlanItem["held"] {
  const state = settledState(recordOf(host).state);
  const isNew = state.kind === "Unbound" || (state.kind === "Creating" && !state.wasEmpty && !state.system);
  const overwrites = action === "inspect" || (erasing.includes(action) && action !== "delete");
  const unknown = wanted?.provider.kind === "physical" && isNew && overwrites && !overwriteAllowed({ wanted, now });
  return unknown ? unknownMachineHold : undefined;
}

function lossesOf({ wanted, server, purpose }: Decided): string {
  const lost = purpose?.operation === "delete" && server ? (wanted?.provider.lostWith?.(server) ?? []) : [];
  return lost.length > 0 ? `; ${lost.join(" and ")} will be lost too` : "";
}

/** Adoption changes no power by itself, but the Host's `powered` or its pool may ask for that. */
function powerOnceAdopted({ wanted, server }: Decided): FieldChange[] {
  const to = wanted?.spec.powered ?? (wanted?.pool === undefined ? undefined : true);
  const from = server && server.power !== "unknown" ? server.power === "on" : undefined;
  return to === undefined || to === from ? [] : [{ field: "powered", from, to }];
}

function changesOf(view: Decided, action: PlanAction): readonly FieldChange[] {
  if (action === "create" && view.wanted) return newFields(view.wanted);
  return action === "adopt" ? powerOnceAdopted(view) : (view.purpose?.changes ?? []);
}

/** Whether nothing happens until a person acts. What it waits for has an item of its own, and may clear in this sync. */
export function needsPerson({ summary }: HostView): boolean {
  return summary?.severity === "blocked" && summary.reason !== "WaitingForObject";
}

function purposeItem(view: Decided): PlanItem | undefined {
  const { host, purpose, summary } = view;
  const hold = host.status?.hold;
  // A fault that will be retried does not stop the engine from trying.
  const stopped = needsPerson(view) && !hold && summary?.reason !== recordOf(host).failure?.fault.class;
  if (stopped)
    return { ...about(host), action: "blocked", reason: `${summary?.reason}: ${summary?.message}`, changes: [] };
  if (!purpose || purpose.verb === "none" || (purpose.verb === "maintain" && summary?.severity === "ready"))
    return undefined;
  const action = actionOf[purpose.verb];
  return {
    ...about(host),
    action,
    reason: describeCause(purpose.cause) + lossesOf(view),
    changes: changesOf(view, action),
    disks: erasing.includes(action) ? disksAtStake(view) : undefined,
    ...awaitedWindow(view),
    held: hold ? { reason: hold.reason, message: hold.message } : comingHold(view, action),
  };
}

function driftItem(view: Decided): PlanItem | undefined {
  const drift = conditionOf(view.host.status, "Drifted");
  if (!drift) return undefined;
  const changes = (isOutdated(view) && view.outdated) || [];
  const advice = view.host.status?.pool
    ? "its pool does not replace it now"
    : `set updatePolicy: Replace, or run \`hostwright replace ${view.host.metadata.name}\``;
  const reason = changes.length > 0 ? `it cannot change in place; ${advice}` : drift.message;
  return { ...about(view.host), action: "drift", reason, changes };
}

/** What the engine means to do to one host, and what it will leave different. */
export function hostItems(view: Decided): PlanItem[] {
  const item = purposeItem(view);
  const queued = queuedItem(view);
  const disks = queued?.action === "replace" ? disksAtStake(view) : undefined;
  const inLine = queued && { ...about(view.host), ...queued, disks };
  const drift = [item, inLine].some((it) => it && erasing.includes(it.action)) ? undefined : driftItem(view);
  return [item, inLine, drift].filter((each) => each !== undefined);
}
