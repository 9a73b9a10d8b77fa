import {
  conditionOf,
  emptyRecord,
  type Fleet,
  type Host,
  installDrift,
  outdatedReason,
  type Purpose,
  type Wanted,
  want,
} from "@hostwright/core";
import type { HostView } from "@hostwright/engine";
import { newFields } from "./fields.ts";
import { disksOf } from "./fleet.ts";
import { erasing, type FieldChange, type PlanAction, type PlanItem } from "./items.ts";

/** A host that the engine has decided on. */
export interface Decided extends HostView {
  readonly wanted: Wanted | undefined;
}

export function decided(view: HostView, fleet: Fleet): Decided {
  return { ...view, wanted: want(view.host, view.host.status?.record ?? emptyRecord, fleet) };
}

export function about({
  metadata,
  spec,
  status,
}: Host): Pick<PlanItem, "kind" | "name" | "provider" | "pool" | "serverId"> {
  return { kind: "Host", name: metadata.name, provider: spec.provider, pool: status?.pool, serverId: status?.serverId };
}

export function isOutdated({ host }: HostView): boolean {
  return conditionOf(host.status, "Drifted")?.reason === outdatedReason;
}

/** What only a new install, or a reboot, would bring about. */
export function outdatedFields({ host, wanted, server }: Decided): FieldChange[] {
  if (!wanted) return [];
  const { installed, memory } = host.status?.record ?? emptyRecord;
  const seen =
    server?.state === "settled"
      ? wanted.provider.diff({ host: wanted.subject, server, memory, secretsDigest: "" })
      : [];
  return [...installDrift(wanted, installed), ...seen.filter(({ effect }) => effect === "reboot")];
}

export function disksAtStake({ host, wanted }: Decided): string | undefined {
  return wanted && disksOf(wanted, host.status?.record ?? emptyRecord);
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

/** Whether a machine is on shows only once it is enrolled and its BMC has been asked, which a plan may not do. */
function mayTurnOutInUse({ host, wanted }: Decided, action: PlanAction): boolean {
  const { cleared, ran, hold } = host.status?.record ?? emptyRecord;
  const overwrites = action === "inspect" || erasing.includes(action);
  const unproven = !cleared && !ran && !hold && !wanted?.spec.overwriteUntil && host.status?.pool === undefined;
  return wanted?.provider.kind === "physical" && overwrites && action !== "delete" && unproven;
}

function purposeItem(view: Decided): PlanItem | undefined {
  const { host, wanted, purpose, standing } = view;
  const { hold, record } = host.status ?? {};
  // A fault that will be retried does not stop the engine from trying.
  const stopped = standing?.tone === "blocked" && !hold && standing.reason !== record?.failure?.fault.class;
  if (stopped)
    return { ...about(host), action: "blocked", reason: `${standing.reason}: ${standing.message}`, changes: [] };
  if (!purpose || purpose.verb === "none" || (purpose.verb === "maintain" && standing?.tone === "ready"))
    return undefined;
  const action = actionOf[purpose.verb];
  const caveat = mayTurnOutInUse(view, action) ? "; it is held instead if it turns out to be powered on" : "";
  return {
    ...about(host),
    action,
    reason: purpose.reason + caveat,
    changes: action === "create" && wanted ? newFields(wanted) : (purpose.changes ?? []),
    disks: erasing.includes(action) ? disksAtStake(view) : undefined,
    held: hold && { reason: hold.reason, message: hold.message },
  };
}

function driftItem(view: Decided): PlanItem | undefined {
  const drift = conditionOf(view.host.status, "Drifted");
  if (!drift) return undefined;
  const changes = isOutdated(view) ? outdatedFields(view) : [];
  const advice = view.host.status?.pool
    ? "its pool does not replace it now"
    : "set updatePolicy: Replace, or run `hostwright replace`";
  const reason = changes.length > 0 ? `it cannot change in place; ${advice}` : drift.message;
  return { ...about(view.host), action: "drift", reason, changes };
}

/** What the engine means to do to one host, and what it will leave different. */
export function hostItems(view: Decided): PlanItem[] {
  const item = purposeItem(view);
  const drift = item && erasing.includes(item.action) ? undefined : driftItem(view);
  return [item, drift].filter((each) => each !== undefined);
}
