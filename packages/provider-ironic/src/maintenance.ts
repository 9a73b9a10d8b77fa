import type { Details, Memory } from "./shape.ts";

export const removalReason = "Hostwright is removing this node";

/** How Ironic's usual reasons begin. Any other is known for its own by the node's error or history. */
const ironicsReasons =
  /^(Node \S+ failed step|Agent returned error for \w+ step|During sync_power_state|Timeout reached while (cleaning|servicing)|Firmware update failed for node|Redfish BIOS apply_configuration step failed)/;

export function describeMaintenance({ reason }: NonNullable<Details["maintenance"]>): string {
  return `the node is in maintenance: ${reason ?? "no reason was given"}`;
}

/**
 * Says so if a person has the node in maintenance. `fault` alone does not tell: it stays when a person writes a reason
 * of their own over Ironic's, and Ironic sets it on a node that a person had put in maintenance before.
 */
export function personsMaintenance(
  { maintenance, lastError }: Details,
  memory: Memory | undefined,
): string | undefined {
  if (!maintenance || maintenance.reason === removalReason) return undefined;
  const { fault, reason } = maintenance;
  const ironics =
    fault && reason && (reason === lastError || reason === memory?.failure?.words || ironicsReasons.test(reason));
  return ironics ? undefined : describeMaintenance(maintenance);
}
