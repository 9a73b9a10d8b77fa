import type { Assessment, Change, Content, Machine } from "@hostwright/core";
import { serviceChanges } from "./service-moves.ts";
import { accessDigest } from "./settings.ts";
import type { IronicShape } from "./shape.ts";
import { changeOf, standingOf } from "./standing.ts";
import { stageOf } from "./states.ts";
import { cleans, hasScope } from "./wipe-scope.ts";

/** Whether somebody has given up what was on the disks, on a node that is not in service. */
function isGivenUp({ server: { status, details } }: Machine<IronicShape>): boolean {
  const begun = details.automatedClean && details.notes.round !== undefined;
  switch (stageOf(status)) {
    case "available":
      return details.automatedClean && details.notes.cleans !== undefined;
    // A manual clean, such as a person's firmware update, need not touch a disk.
    case "cleaning":
    case "cleanFailed":
      return details.target === "available" || begun;
    // A person's `rebuild` looks just like our own deploy, and leaves the data on the other disks.
    case "deploying":
    // A teardown writes nothing until its cleaning begins.
    case "teardownDue":
    case "deleting":
    case "unknown":
      return false;
    default:
      return begun;
  }
}

/** `clean` and `dirty` both let a machine be overwritten unasked, so any doubt gives `unknown`. */
export function contentOf(machine: Machine<IronicShape>): Content {
  const { host, server } = machine;
  const { details } = server;
  const stage = stageOf(server.status);
  if (!server.mark) return "unknown";
  if (stage === "running" || stage === "servicing") return details.notes.foreign ? "unknown" : "installed";
  if (stage === "available" && cleans(host.spec, details)) return "clean";
  // A disk that wipes have spared so far may go with the next.
  const scopeChanged = details.skipped !== undefined && !hasScope(host.spec, details);
  return isGivenUp(machine) && !scopeChanged ? "dirty" : "unknown";
}

export function assess(machine: Machine<IronicShape>): Assessment {
  const hardware = machine.memory?.hardware;
  const versions = Object.entries(machine.memory?.survey?.firmware ?? {});
  const firmware = versions.map(([component, version]) => ({ component, version }));
  const unserviced = standingOf(machine).differing.map((item) => changeOf(machine, item));
  const { mark, status, details } = machine.server;
  return {
    content: contentOf(machine),
    // Ironic would adopt it all the same, and call an empty machine active.
    ...(!mark && stageOf(status) === "available" && details.automatedClean && { vacant: true }),
    ...(hardware && { hardware }),
    ...(firmware.length > 0 && { firmware }),
    ...(unserviced.length > 0 && { unserviced }),
  };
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
  return [...changes, ...serviceChanges(machine)];
}
