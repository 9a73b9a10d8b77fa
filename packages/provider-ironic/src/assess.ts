import type { Assessment, Change, Content, Machine } from "@hostwright/core";
import { accessDigest, cleans } from "./settings.ts";
import type { IronicShape } from "./shape.ts";
import { stageOf } from "./states.ts";

export function contentOf({ host, server }: Machine<IronicShape>): Content {
  if (!server.mark) return "unknown";
  const { details } = server;
  switch (stageOf(server.status)) {
    case "running":
    case "servicing":
      return details.notes.foreign ? "unknown" : "installed";
    case "available":
      if (cleans(host.spec, details)) return "clean";
      return details.notes.cleans ? "dirty" : "unknown";
    case "writing":
    case "cleanFailed":
    case "teardownDue":
      return "dirty";
    case "unknown":
      return "unknown";
    default:
      return details.notes.round ? "dirty" : "unknown";
  }
}

export function assess(machine: Machine<IronicShape>): Assessment {
  const hardware = machine.memory?.hardware;
  return { content: contentOf(machine), ...(hardware && { hardware }) };
}

/** Ironic never shows a password, so only the memory can tell whether it has the present one. */
export function secretIsStale({ host, memory, secretsDigest }: Machine<IronicShape>): boolean {
  return host.spec.bmcSecretRef !== undefined && memory?.secrets !== secretsDigest;
}

export function diff(machine: Machine<IronicShape>): Change[] {
  const { host, server, memory, secretsDigest } = machine;
  const { driver, notes } = server.details;
  const access = accessDigest(host.spec);
  const changes: Change[] = [];
  if (secretIsStale(machine)) {
    changes.push({ field: "bmcSecretRef", from: memory?.secrets, to: secretsDigest, effect: "inPlace" });
  }
  if (notes.access !== access) {
    changes.push({ field: "driverInfo, ports", from: notes.access, to: access, effect: "inPlace" });
  }
  if (driver !== host.spec.driver)
    changes.push({ field: "driver", from: driver, to: host.spec.driver, effect: "drift" });
  return changes;
}
