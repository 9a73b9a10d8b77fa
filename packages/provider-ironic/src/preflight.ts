import type { Machine } from "@hostwright/core";
import { type Fault, fault } from "@hostwright/errors";
import { chooseRoot, describeDisk, matches } from "./root-device.ts";
import { hasScope } from "./settings.ts";
import type { IronicShape } from "./shape.ts";

export const noImage = fault("InvalidSpec", "deploy node", "the Host names no image");

function wipeProblem({ host: { spec }, server, memory }: Machine<IronicShape>): Fault | undefined {
  const conflict = (message: string): Fault => fault("Conflict", "clean node", message);
  if (server.protection) return conflict(server.protection);
  if (server.details.retired) return conflict("the node is retired, so Ironic will not make it available");
  if (!spec.wipe && !hasScope(spec, server.details)) {
    const advice = "list them in wipe.keep, or set that to [] to erase them too";
    return conflict(`the node's skip_block_devices keeps some disks from cleaning: ${advice}`);
  }
  const disks = memory?.hardware?.disks;
  const missing = disks && spec.wipe?.keep.find((kept) => !disks.some((disk) => matches(disk, kept)));
  if (!missing) return undefined;
  const message = `no disk matches ${describeDisk(missing)} of wipe.keep. Candidates: ${disks.map(describeDisk).join("; ")}`;
  return fault("InvalidSpec", "choose disks to keep", message);
}

function installProblem({ host: { spec }, memory }: Machine<IronicShape>): Fault | undefined {
  if (!spec.image) return noImage;
  // RAID makes new disks, so those that are known say nothing about the root.
  if (spec.raid || !memory?.hardware?.disks) return undefined;
  const root = chooseRoot(spec, memory);
  return root.ok ? undefined : root.fault;
}

/** An install wipes first, so it fails wherever a wipe would. */
export function preflight(machine: Machine<IronicShape>, goal: "install" | "wipe"): Fault | undefined {
  return wipeProblem(machine) ?? (goal === "install" ? installProblem(machine) : undefined);
}
