import { second } from "@hostwright/core";
import type { Chosen } from "../../faults/choices.ts";

/** What a cluster's history may start from. A value that is listed more often is drawn more often, and the first is the plainest. */
export const settingChoices = {
  type: ["hetznerCloud", "hetznerCloud", "hetznerCloud", "openstack", "equinix", "ironic", "ironic", "hetznerRobot"],
  /** With `both`, two of the members are named hosts. */
  layout: ["pool", "pool", "named", "both"],
  members: [3, 3, 3, 1, 1, 5],
  pool: ["default", "repair", "repair", "no surge", "reuse", "window"],
  workers: ["none", "pool", "pool", "named"],
  /** Where every second named member is. A second manager has that provider, if there are two. */
  second: ["none", "none", "none", "equinix", "ironic"],
  managers: [1, 2],
  lagMs: [0, 50 * second],
  atomicApply: [true, false],
  /** Whether the first step comes while the cluster is being founded. */
  founding: [false, false, true],
} as const;

export type Setting = Chosen<typeof settingChoices>;

export const plainSetting = Object.fromEntries(
  Object.entries(settingChoices).map(([field, values]) => [field, values[0]]),
) as Setting;
