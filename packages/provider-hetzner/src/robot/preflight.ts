import type { Machine } from "@hostwright/core";
import { type Fault, fault } from "@hostwright/errors";
import { chooseDisks } from "./disks.ts";
import { hasOurName } from "./ownership.ts";
import type { RobotShape } from "./shape.ts";
import type { SeenDisk } from "./shell.ts";

/** Only the rescue system can tell whether a disk is failing, or would boot once the present system is wiped. */
function knownDisks({ memory }: Machine<RobotShape>): SeenDisk[] | undefined {
  return memory?.hardware?.disks?.map((disk) => ({
    ...disk,
    name: "",
    id: disk.wwn ?? disk.serial ?? "",
    bootable: false,
    failing: false,
  }));
}

export function preflight(machine: Machine<RobotShape>, goal: "install" | "wipe"): Fault | undefined {
  const { host, memory } = machine;
  const { image, rootDevices, wipe } = host.spec;
  if (goal === "install" && !image) return fault("InvalidSpec", "install", "the Host names no image");
  // With no system to lose, the rescue system is asked instead: it knows of a disk that has been exchanged.
  if (!hasOurName(machine)) return undefined;
  const disks = knownDisks(machine);
  if (disks) {
    const chosen = chooseDisks({ ...machine, memory: memory ?? {} }, goal, disks);
    return chosen.ok ? undefined : chosen.fault;
  }
  if (rootDevices || (goal === "wipe" && wipe?.scope === "all")) return undefined;
  const needed = goal === "wipe" ? "rootDevices, or wipe.scope: all," : "rootDevices";
  return fault(
    "InvalidSpec",
    "choose disks",
    `set ${needed} to say which disks to ${goal === "wipe" ? "erase" : "use"}`,
  );
}
