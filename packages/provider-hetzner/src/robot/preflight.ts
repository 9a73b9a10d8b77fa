import type { Machine } from "@hostwright/core";
import { type Fault, fault } from "@hostwright/errors";
import { check } from "./check.ts";
import { chooseDisks, type Known } from "./disks.ts";
import { knownDisks } from "./hardware.ts";
import { hasOurName } from "./ownership.ts";
import type { RobotShape } from "./shape.ts";
import type { SeenDisk } from "./shell.ts";

/** An install follows a wipe, so it meets the disks as the wipe leaves them. */
function diskFault(known: Known, goal: "install" | "wipe", disks: readonly SeenDisk[]): Fault | undefined {
  const wiped = chooseDisks(known, "wipe", disks);
  if (!wiped.ok) return wiped.fault;
  const left = disks.map((disk) =>
    wiped.value.includes(disk) ? { ...disk, bootable: false, volumeGroups: [] } : disk,
  );
  const chosen = goal === "install" ? chooseDisks(known, goal, left) : wiped;
  return chosen.ok ? undefined : chosen.fault;
}

export function preflight(machine: Machine<RobotShape>, goal: "install" | "wipe"): Fault | undefined {
  const { host, memory } = machine;
  const { rootDevices, wipe } = host.spec;
  // An adopted Host has not been held to the rules of an install.
  const [problem] = goal === "install" ? check(host.spec, { installs: true, common: host.common }) : [];
  if (problem) return fault("InvalidSpec", "install", problem.message);
  // With no system to lose, the rescue system is asked instead: it knows of a disk that has been exchanged.
  if (!hasOurName(machine)) return undefined;
  const disks = knownDisks(memory);
  if (disks) return diskFault({ host, memory: memory ?? {} }, goal, disks);
  if (rootDevices || (goal === "wipe" && wipe?.scope === "all")) return undefined;
  const needed = goal === "wipe" ? "rootDevices, or wipe.scope: all," : "rootDevices";
  return fault(
    "InvalidSpec",
    "choose disks",
    `set ${needed} to say which disks to ${goal === "wipe" ? "erase" : "use"}`,
  );
}
