import {
  describeCause,
  expiryOf,
  type HostPool,
  isoTime,
  type Opening,
  recordOf,
  shutWindow,
  systemOf,
} from "@hostwright/core";
import type { Decided } from "./host-items.ts";
import type { PlanItem } from "./items.ts";

function windowOf(opening: Opening | undefined): Pick<PlanItem, "window"> {
  return opening ? { window: { opensAt: isoTime(opening.at), text: opening.text } } : {};
}

/** The maintenance window that this has to wait for, if it has to. */
export function awaitedWindow(view: Decided, purpose = view.purpose): Pick<PlanItem, "window"> {
  const { wanted, fleet, host, now } = view;
  return windowOf(wanted && purpose && shutWindow({ wanted, fleet, now, record: recordOf(host) }, purpose)?.next);
}

/** Whether a person has asked for this member to be replaced, alone or with its pool. */
export function isRequested({ host }: Decided): boolean {
  const { state, member } = recordOf(host);
  const system = systemOf(state);
  return system?.queued?.verb === "replace" || (member?.leave ?? system?.replace)?.cause === "Request";
}

export function isAged({ spec }: HostPool, { host, now }: Decided): boolean {
  return expiryOf(spec, systemOf(recordOf(host).state)) <= now;
}

/** What a host that waits for its turn in a roll has coming. */
export function queuedItem({ host }: Decided): Pick<PlanItem, "action" | "reason" | "changes"> | undefined {
  const verb = systemOf(recordOf(host).state)?.queued?.verb;
  const reason = `${describeCause("Request")}, and it waits for its turn`;
  if (verb === undefined) return undefined;
  return verb === "reboot"
    ? { action: "update", reason, changes: [{ field: "reboot" }] }
    : { action: "replace", reason, changes: [] };
}
