import { digest, type Machine } from "@hostwright/core";
import { type Fault, fault } from "@hostwright/errors";
import { contentOf } from "./assess.ts";
import { agentDisks, diskFieldsDigest } from "./disks.ts";
import { bmcListsMacs } from "./interfaces.ts";
import type { IronicSpec } from "./schema.ts";
import { portsOf } from "./settings.ts";
import type { Action, IronicShape, Memory, Question } from "./shape.ts";
import { stageOf } from "./states.ts";

type IronicMachine = Machine<IronicShape>;
type Inspection = NonNullable<Memory["inspection"]>;

/** Ironic inspects only a node that is out of service, and from these states the way there leads through a teardown. */
export function isInspectable(status: string): boolean {
  return !["running", "servicing", "deploying", "teardownDue"].includes(stageOf(status));
}

/** Whether Ironic has an inspection's result that the memory lacks. */
export function isUnread({ server, memory }: IronicMachine): boolean {
  const { inspectedAt } = server.details;
  return !memory?.inspectionDue && inspectedAt !== undefined && inspectedAt !== memory?.inspectedAt;
}

export function inspectionRecord({ host: { spec }, secretsDigest }: IronicMachine, asked: Question): Inspection {
  const machine = digest("machine", [secretsDigest, spec.driverInfo?.redfish_system_id ?? ""]);
  return { asked, machine, disks: diskFieldsDigest(spec) };
}

/** Whether the Host has changed since the last inspection, so that a fault which that found deserves another look. */
export function deservesAnotherLook(machine: IronicMachine, about: "machine" | "disks"): boolean {
  const { server, memory } = machine;
  return isInspectable(server.status) && memory?.inspection?.[about] !== inspectionRecord(machine, "identity")[about];
}

/** The MAC addresses that an inspection listed, if none of them is the Host's. */
export function foreignMacs(spec: IronicSpec, hardware: Memory["hardware"]): string[] | undefined {
  const macs = hardware?.nics?.map(({ mac }) => mac) ?? [];
  return macs.length === 0 || portsOf(spec).some(({ mac }) => macs.includes(mac)) ? undefined : macs;
}

/** Says so if the Host's BMC belongs to another machine than its `bootMac`. */
export function otherMachine(machine: IronicMachine): Fault | undefined {
  const { host, server, memory } = machine;
  const macs = foreignMacs(host.spec, memory?.hardware);
  if (!macs || isUnread(machine)) return undefined;
  // A BMC that may have been corrected is asked again before anything is written.
  const corrected = memory?.inspection?.machine !== inspectionRecord(machine, "identity").machine;
  if (corrected && (memory?.inspection || isInspectable(server.status))) return undefined;
  const advice =
    "correct bootMac or the BMC's address. If the BMC only leaves out that card, add one of these to ports";
  return fault(
    "Conflict",
    "check machine",
    `the BMC's machine has ${macs.join(", ")}, not ${host.spec.bootMac}: ${advice}`,
  );
}

/** The next step towards an answer. */
export function nextLook(machine: IronicMachine, asked: Question): Action | undefined {
  const { host, server, memory } = machine;
  if (isUnread(machine)) return { kind: "readInventory" };
  const inspected = memory?.hardware !== undefined && memory.inspectedAt !== undefined && !memory.inspectionDue;
  const suspect = foreignMacs(host.spec, memory?.hardware) !== undefined;
  const unchecked = !memory?.inspection && !inspected && contentOf(machine) === "unknown";
  if ((suspect || unchecked) && bmcListsMacs(host.spec, server.details)) return { kind: "askBmc" };
  // What the agent could not list once, it is not asked for again.
  const tried = memory?.inspection?.asked === asked || memory?.inspection?.asked === "disks";
  const answered = asked === "identity" || (inspected && (tried || agentDisks(memory) !== undefined));
  return suspect || !answered ? { kind: "inspect", asked } : undefined;
}
