import type { Goal, Hardware, ServiceGoal } from "@hostwright/core";
import type { Ledger } from "./ledger.ts";
import type { Notes } from "./notes.ts";
import type { DiskIdentity, IronicSpec } from "./schema.ts";

export interface Details {
  readonly driver: string;
  /** An Ironic that is too old to update firmware names no interface for it. */
  readonly interfaces: Readonly<Partial<Record<"inspect" | "raid" | "bios" | "firmware", string>>>;
  /** This Ironic can service a running node. */
  readonly serviceable?: boolean;
  /** When the provision state last changed, by Ironic's clock. */
  readonly since?: number;
  /** The provision state that the node is on its way to, or was when it failed. */
  readonly target?: string;
  readonly inspectedAt?: string;
  readonly lastError?: string;
  /** Ironic's policy keeps `last_error` from this login. */
  readonly errorHidden?: boolean;
  /** The conductor that holds the node's lock. */
  readonly lockedBy?: string;
  readonly changingPower?: boolean;
  readonly maintenance?: { readonly reason?: string; readonly fault?: string };
  readonly retired?: boolean;
  /** The instance that Nova or an allocation has put on it. Hostwright sets none. */
  readonly instance?: string;
  /** It has `disable_power_off`. */
  readonly staysOn?: boolean;
  readonly ownParent?: boolean;
  /** Ironic has made a software RAID array on it. */
  readonly softwareRaid?: boolean;
  readonly automatedClean: boolean;
  /** The disks that cleaning skips, as Ironic's hints. */
  readonly skipped?: readonly unknown[];
  readonly capabilities?: string;
  readonly notes: Notes;
  readonly ledger?: Ledger;
}

/** What Ironic last had from the BMC. */
export interface Survey {
  /** Names the state that the node was in, and what was asked. */
  readonly key: string;
  readonly firmware?: Readonly<Record<string, string>>;
  /** Only the settings that the Host names. */
  readonly bios?: Readonly<Record<string, string>>;
  /** Those of them that the BIOS does not have. */
  readonly unlisted?: readonly string[];
}

/** What an inspection is to find out: which machine this is, its hardware, or its disks as the agent sees them. */
export type Question = "identity" | "hardware" | "disks";

export interface Memory {
  /** The digest of the BMC secret that Ironic has. */
  readonly secrets?: string;
  /** Names the RAID and BIOS settings that were last sent. */
  readonly configured?: string;
  readonly hardware?: Hardware;
  /** Which inspection `hardware` came from. */
  readonly inspectedAt?: string;
  /** What the last inspection was asked, and digests of the BMC and of the disk fields that the Host had then. */
  readonly inspection?: { readonly asked: Question; readonly machine: string; readonly disks: string };
  /** `hardware` was read only as a safeguard, so it does not take the choice of the root disk from Ironic. */
  readonly onlyChecked?: boolean;
  /** The disks may have changed since the last inspection. */
  readonly inspectionDue?: boolean;
  /** The disk that the root hints with this digest were resolved to. */
  readonly root?: { readonly hints: string; readonly disk: DiskIdentity };
  /** Ironic's words for the failure at this time. It forgets them as soon as the machine is powered off. */
  readonly failure?: { readonly at?: number; readonly words: string };
  readonly survey?: Survey;
  /** When the system was last asked to shut down for a service. */
  readonly shutDownAt?: number;
  /** A copy of the node's, for when Ironic loses its database. */
  readonly ledger?: Ledger;
  /** The last request of a reboot whose end has not been seen. */
  readonly reboot?: { readonly at: number; readonly target: string };
}

export type RootDisk = DiskIdentity & { readonly name?: string };

/** One entry of `skip_block_devices`. */
export type SkipHint = Readonly<Record<string, string>>;

/** What the automated cleaning after a verb is to do. */
export type Cleaning =
  /** Nothing, since the disks have to be looked at first. */
  | { readonly extent: "none" }
  /** A `partial` one leaves the members of an array, which a manual clean then has to break up. */
  | { readonly extent: "partial" | "whole"; readonly skipped: readonly SkipHint[] };

/** The parts of a manual clean. */
export interface Configuration extends Pick<IronicSpec, "raid" | "bios"> {
  /** Breaks up the software arrays that the Host no longer wants. */
  readonly breakArrays?: true;
}

export type Action =
  | { readonly kind: "manage" | "adopt" | "askBmc" }
  | { readonly kind: "inspect"; readonly asked: Question }
  | { readonly kind: "configure"; readonly configuration: Configuration; readonly ledger?: Ledger }
  /** Unless `copies` is set, the memory keeps the ledger that it has. */
  | { readonly kind: "survey"; readonly key: string; readonly copies: boolean }
  | { readonly kind: "record"; readonly ledger: Ledger; readonly copies: boolean }
  | { readonly kind: "service"; readonly keys: readonly string[]; readonly ledger: Ledger }
  | { readonly kind: "provide" | "undeploy"; readonly cleaning: Cleaning }
  | { readonly kind: "deploy"; readonly root?: RootDisk }
  | { readonly kind: "claim" | "shutDown" | "readInventory" | "readHistory" | "powerOff" | "quarantine" | "remove" };

export type Step = Action & {
  readonly goal: Goal | ServiceGoal;
  /** When the step was chosen. */
  readonly at: number;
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
