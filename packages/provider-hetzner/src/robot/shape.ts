import type { Hardware, Mark, Outcome, ServerTask } from "@hostwright/core";
import type { Fault } from "@hostwright/errors";
import type { Note } from "./notes.ts";
import type { RobotSettings, RobotSpec } from "./schema.ts";
import type { Pin, WipeJob } from "./shell.ts";

/** The goals that lead through the rescue system. */
export type RescueGoal = "inspect" | "install" | "wipe";

/** `power` presses the button of a machine that is off. `man`, which calls out a technician, is never used. */
export type Reboot = "ssh" | "sw" | "hw" | "power";

export type Phase =
  /** Not in the rescue system, and no reboot is under way. */
  | "outside"
  | "entering"
  /** In the rescue system, whose host key is pinned. */
  | "rescue"
  /** The disks are chosen and the intent is recorded. */
  | "ready"
  | "working"
  /** The install is on the disks, and has not been booted. */
  | "written"
  | "leaving"
  | "booting"
  | "done";

/** How far one goal has come. It is only a hint: each step looks at the machine before it acts. */
export interface Run {
  readonly goal: RescueGoal;
  readonly token: string;
  readonly phase: Phase;
  readonly since: number;
  /** The reboots that were sent to get into the rescue system, or out of it. */
  readonly tried?: readonly Reboot[];
  /** The host key that answered before the last of them. */
  readonly keyBefore?: string;
  /** When the rescue system stopped answering. */
  readonly lostAt?: number;
  /** To be reported and waited out before the run goes on. */
  readonly fault?: Fault;
}

export interface RobotMemory {
  readonly mark?: Mark;
  readonly content?: "dirty" | "clean" | "installed";
  /** The name in Robot that stands for the mark, which outlasts a change of the Host's `hostname`. */
  readonly name?: string;
  /** The server's name when it was last seen to be dirty or clean. Under another, somebody has taken it. */
  readonly usedAs?: string;
  /** The host key of a system that somebody else has put on the wiped machine. */
  readonly strangerKey?: string;
  readonly hardware?: Hardware;
  /** The LVM volume groups on each disk that has any. */
  readonly volumeGroups?: Readonly<Record<string, readonly string[]>>;
  /** The disks that had something to boot. */
  readonly bootable?: readonly string[];
  readonly root?: Pin;
  /** What the last wipe was to erase, and how. */
  readonly wipe?: { readonly disks: readonly string[]; readonly method: WipeJob["method"] };
  readonly rescueKey?: string;
  readonly systemKeys?: readonly string[];
  readonly run?: Run;
  /** The start of the last `verify` that looked for the mark on the disk. */
  readonly checkedFor?: number;
}

export type RobotStep =
  /** Looks at the machine over SSH, and records what that proves. */
  | { readonly kind: "look"; readonly goal: RescueGoal; readonly nodeReady: boolean }
  | { readonly kind: "enterRescue"; readonly goal: RescueGoal }
  | { readonly kind: "start"; readonly goal: "install" | "wipe" }
  | { readonly kind: "leaveRescue"; readonly nodeReady: boolean }
  | { readonly kind: "stamp"; readonly token: string }
  /** Takes our name off the server before a wipe. */
  | { readonly kind: "unname" }
  | { readonly kind: "readMark"; readonly startedAt: number }
  | { readonly kind: "retry" }
  | { readonly kind: "adopt" }
  | { readonly kind: "release" };

export interface RobotDetails {
  readonly product: string;
  readonly notes?: readonly Note[];
}

export interface RobotShape {
  readonly spec: RobotSpec;
  readonly settings: RobotSettings;
  readonly details: RobotDetails;
  readonly memory: RobotMemory;
  readonly step: RobotStep;
}

export type RobotTask = ServerTask<RobotShape>;
export type RobotOutcome = Outcome<RobotShape>;
