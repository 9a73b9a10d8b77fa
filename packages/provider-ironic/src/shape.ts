import type { Goal, Hardware } from "@hostwright/core";
import type { Notes } from "./notes.ts";
import type { DiskIdentity, IronicSpec } from "./schema.ts";

export interface Details {
  readonly driver: string;
  /** When the provision state last changed, by Ironic's clock. */
  readonly since?: number;
  /** The provision state that the node is on its way to, or was when it failed. */
  readonly target?: string;
  readonly inspectedAt?: string;
  readonly lastError?: string;
  /** The conductor that holds the node's lock. */
  readonly lockedBy?: string;
  readonly changingPower?: boolean;
  readonly maintenance?: { readonly reason?: string; readonly fault?: string };
  readonly retired?: boolean;
  readonly automatedClean: boolean;
  /** The disks that cleaning skips, as Ironic's hints. */
  readonly skipped?: readonly unknown[];
  readonly capabilities?: string;
  readonly notes: Notes;
}

export interface Memory {
  /** The digest of the BMC secret that Ironic has. */
  readonly secrets?: string;
  /** Names the RAID and BIOS settings that were last sent. */
  readonly configured?: string;
  readonly hardware?: Hardware;
  /** Which inspection `hardware` came from. */
  readonly inspectedAt?: string;
  /** RAID has changed the disks since the last inspection. */
  readonly inspectionDue?: boolean;
  /** The disk that the root hints with this digest were resolved to. */
  readonly root?: { readonly hints: string; readonly disk: DiskIdentity };
  /** A failed clean after which the machine was powered off, which makes Ironic forget its own words. */
  readonly failure?: { readonly at?: number; readonly words: string };
}

export type RootDisk = DiskIdentity & { readonly name?: string };

export type Action =
  | { readonly kind: "manage" | "inspect" | "configure" | "provide" | "undeploy" | "adopt" }
  | { readonly kind: "deploy"; readonly root?: RootDisk }
  | { readonly kind: "claim" | "readInventory" | "powerOff" | "quarantine" | "remove" };

export type Step = Action & {
  readonly goal: Goal;
  /** The provision state that the step was chosen for. */
  readonly from: string;
  readonly secretsDigest: string;
};

export interface IronicShape {
  readonly spec: IronicSpec;
  readonly settings: object;
  readonly details: Details;
  readonly memory: Memory;
  readonly step: Step;
}
