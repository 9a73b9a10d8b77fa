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

/** Scenarios that the release of format 1 was recorded in. The inventory of each says nearly all that people did. */
export const releasedFleets = {
  hosts: [
    "a first install",
    "marks without a store",
    "drift",
    "a pause",
    "a new image",
    "state Absent",
    "a rename",
    "maintenance",
    "a forgotten host",
    "defaults that are written out",
  ],
  members: ["a new pool", "a roll", "a scale-down", "a pool's marks without a store", "a pool's rename"],
} as const;

export const upgradeChoices = {
  upgradeFrom: ["nothing", ...releasedFleets.hosts, ...releasedFleets.members],
  /** How far the release had come. */
  upgradeAt: [1, 1, 0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
  /** How long the new manager has before the first step. */
  upgradeMs: [1800 * second, 20 * second, 0],
} as const;

export const allChoices = { ...settingChoices, ...surroundingChoices, ...upgradeChoices };

export type Setting = Chosen<typeof allChoices>;

export const plainSetting: Setting = draw(allChoices, () => 0);
