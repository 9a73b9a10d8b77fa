import { second } from "@hostwright/core";
import { vendorTypes } from "../vendors.ts";
import { type Chosen, draw } from "./choices.ts";

/** What a history may start from. A value that is listed more often is drawn more often, and the first is the plainest. */
export const settingChoices = {
  type: vendorTypes,
  atomicApply: [true, false],
  nodes: [false, true, true],
  lagMs: [0, 50 * second],
  hosts: [0, 1, 2, 3, 5],
  members: [0, 0, 1, 2, 3, 5],
  spares: [0, 1],
  deletionPolicy: ["Retain", "Delete"],
  updatePolicy: ["Report", "Replace"],
  /** Who says that used disks may be overwritten. With nobody, a person has to approve. */
  overwrite: ["Host", "Host", "HostProvider", "nobody"],
  pool: ["default", "default", "default", "repair", "repair", "surge", "unavailable", "readiness", "reuse", "OnDelete"],
  guards: ["default", "default", "tight"],
} as const;

/** What is around the servers. Only the themes that ask for it have more than the first choice. */
const surroundingChoices = {
  /** A network, a firewall and a load balancer: with no server, with servers inside, or with those as targets too. */
  objects: ["none", "unused", "inside", "balanced"],
  objectPolicy: ["Retain", "Delete"],
  /** The inventory starts without them. */
  empty: [false, true],
  spread: [false, true],
  addressPool: [false, true],
} as const;

export const allChoices = { ...settingChoices, ...surroundingChoices };

export type Setting = Chosen<typeof allChoices>;

export const plainSetting: Setting = draw(allChoices, () => 0);
