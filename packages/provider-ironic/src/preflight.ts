import type { Machine } from "@hostwright/core";
import { type Fault, fault, type Result } from "@hostwright/errors";
import { isHardware } from "./configuration.ts";
import { agentDisks } from "./disks.ts";
import { deservesAnotherLook, isInspectable, isUnread, otherMachine } from "./inspection.ts";
import { interfaceOf } from "./interfaces.ts";
import { ownParent } from "./node.ts";
import { chooseRoot } from "./root-device.ts";
import { firmwareProblem, serviceProblem, standingInCleaning } from "./service-moves.ts";
import type { IronicShape } from "./shape.ts";
import { hasScope, resolveKept } from "./wipe-scope.ts";

type IronicMachine = Machine<IronicShape>;

export const noImage = fault("InvalidSpec", "deploy node", "the Host names no image");

/** A choice that fails among the known disks is a problem unless they are about to be looked at again. */
function diskProblem(machine: IronicMachine, choice: Result<unknown>): Fault | undefined {
  const { host, server, memory } = machine;
  if (choice.ok || !agentDisks(memory) || memory?.inspectionDue || isUnread(machine)) return undefined;
  if (isInspectable(server.status)) return deservesAnotherLook(machine, "disks") ? undefined : choice.fault;
  if (host.spec.wipe?.inspect) return undefined;
  const advice = "If the disks have changed since they were inspected, set wipe.inspect";
  return { ...choice.fault, message: `${choice.fault.message}. ${advice}` };
}

export function wipeProblem(machine: IronicMachine): Fault | undefined {
  const { host, server, memory } = machine;
  const conflict = (message: string): Fault => fault("Conflict", "clean node", message);
  if (server.protection) return conflict(server.protection);
  if (server.details.retired) return conflict("the node is retired, so Ironic will not make it available");
  if (server.details.ownParent) return conflict(ownParent);
  if (!host.spec.wipe && !hasScope(host.spec, server.details)) {
    const advice = "list them in wipe.keep, or set that to [] to erase them too";
    return conflict(`the node's skip_block_devices keeps some disks from cleaning: ${advice}`);
  }
  return otherMachine(machine) ?? diskProblem(machine, resolveKept(host.spec, memory));
}

/** Says so if the Host has settings that the node's interfaces cannot apply. */
export function configurationProblem({ host: { spec }, server }: IronicMachine): Fault | undefined {
  const asked = {
    // For software arrays the agent's interface is chosen, unless the Host names another.
    raid: isHardware(spec.raid) || (spec.raid !== undefined && spec.interfaces?.raid !== undefined),
    bios: Object.keys(spec.bios ?? {}).length > 0,
  };
  const lacking = (["raid", "bios"] as const).find(
    (kind) => asked[kind] && interfaceOf(spec, server.details, kind) === `no-${kind}`,
  );
  if (!lacking) return undefined;
  const advice = `name another in interfaces.${lacking}, or take ${lacking} out of the Host`;
  return fault("InvalidSpec", "configure node", `the node's ${lacking} interface is no-${lacking}: ${advice}`);
}

function installProblem(machine: IronicMachine): Fault | undefined {
  const { spec } = machine.host;
  if (!spec.image) return noImage;
  const flashes = standingInCleaning(machine).due.some(({ kind }) => kind === "firmware");
  const unsupported = flashes ? firmwareProblem(machine) : undefined;
  if (unsupported) return unsupported;
  // RAID makes new disks, so those that are known say nothing about the root.
  return (
    configurationProblem(machine) ?? (spec.raid ? undefined : diskProblem(machine, chooseRoot(spec, machine.memory)))
  );
}

/** An install wipes first, so it fails wherever a wipe would. */
export function preflight(machine: IronicMachine, goal: "install" | "wipe" | "service"): Fault | undefined {
  if (goal === "service") return serviceProblem(machine);
  return wipeProblem(machine) ?? (goal === "install" ? installProblem(machine) : undefined);
}
