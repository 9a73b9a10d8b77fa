import { sameMark } from "@hostwright/core";
import type { Fault } from "@hostwright/errors";
import { contentOf, secretIsStale } from "./assess.ts";
import { isInspectable, isUnread, nextLook, otherMachine } from "./inspection.ts";
import { lacksAgent } from "./interfaces.ts";
import { personsMaintenance } from "./maintenance.ts";
import { blocked, conflict, done, type IronicMove, type IronicPursuit, step, waitForState } from "./moves.ts";
import { powerFailure } from "./node.ts";
import { configurationProblem, noImage, wipeProblem } from "./preflight.ts";
import { nextPreparation, teardownCleaning } from "./preparation.ts";
import { chooseRoot } from "./root-device.ts";
import { holdAfterFlash, serviceProblem, standingInCleaning } from "./service-moves.ts";
import { accessDigest, setupDiffers } from "./settings.ts";
import type { Action } from "./shape.ts";
import { standingOf } from "./standing.ts";
import { isMoving, stageOf } from "./states.ts";
import { cleans, isSetToClean, resolveKept } from "./wipe-scope.ts";

function rememberedFailure({ server, memory }: IronicPursuit): Fault | undefined {
  const known = memory?.failure?.at === server.details.since ? memory?.failure : undefined;
  return known && server.fault && { ...server.fault, message: known.words };
}

/** A step out of a failed state. Powering off makes Ironic forget why it failed, so its history is read first. */
function recover(pursuit: IronicPursuit, action: Action): IronicMove {
  const { server, memory } = pursuit;
  const { lastError, maintenance } = server.details;
  const remembered = rememberedFailure(pursuit);
  const unexplained = !lastError && (!maintenance?.fault || personsMaintenance(server.details, memory));
  if (server.fault && !remembered && unexplained) return step(pursuit, { kind: "readHistory" });
  return step(pursuit, action, remembered ?? server.fault);
}

/** The way to `manageable` from `enroll`, and from a failure that is not this goal's to repeat. */
function manage(pursuit: IronicPursuit): IronicMove {
  const { server, memory } = pursuit;
  const secretChanged = memory?.secrets !== undefined && secretIsStale(pursuit);
  return step(pursuit, { kind: "manage" }, server.status === "enroll" && !secretChanged ? server.fault : undefined);
}

/** The machine is powered off first, so that what is left of its system cannot come up while the retry waits. */
function recoverClean(pursuit: IronicPursuit): IronicMove {
  const held = holdAfterFlash(pursuit);
  if (held) return held;
  if (pursuit.server.power === "on" && !rememberedFailure(pursuit)) return step(pursuit, { kind: "quarantine" });
  return recover(pursuit, { kind: "manage" });
}

/** A BMC that cannot say which machine it has is no reason to stop: the agent checks that too. */
function recoverInspection(pursuit: IronicPursuit, next: Action | undefined): IronicMove {
  const { server, memory } = pursuit;
  if (next?.kind !== "inspect" || memory?.inspection?.asked === "identity") return manage(pursuit);
  // Only in `manageable` can the node be given another interface.
  return recover(pursuit, lacksAgent(server.details.interfaces.inspect) ? { kind: "manage" } : next);
}

function fromManageable(pursuit: IronicPursuit): IronicMove {
  const { host, memory, goal } = pursuit;
  const refusal = wipeProblem(pursuit);
  if (refusal) return blocked(refusal);
  const held = holdAfterFlash(pursuit);
  if (held) return held;
  const preparation = nextPreparation(pursuit);
  const unsupported =
    preparation?.kind === "service"
      ? serviceProblem(pursuit, standingInCleaning(pursuit).due)
      : preparation?.kind === "configure" && !preparation.configuration.breakArrays && configurationProblem(pursuit);
  if (unsupported) return blocked(unsupported);
  if (preparation) return step(pursuit, preparation);
  const kept = resolveKept(host.spec, memory);
  if (!kept.ok) return blocked(kept.fault);
  const root = goal === "install" ? chooseRoot(host.spec, memory) : undefined;
  if (root && !root.ok) return blocked(root.fault);
  return step(pursuit, { kind: "provide", cleaning: { extent: "whole", skipped: kept.value } });
}

/** Whether a clean machine that stays Available is to be cleaned again for its firmware or BIOS settings. */
function isServiceDue(pursuit: IronicPursuit): boolean {
  const { due } = standingOf(pursuit);
  return pursuit.host.common.state === "Available" && due.length > 0 && !serviceProblem(pursuit, due);
}

function fromAvailable(pursuit: IronicPursuit): IronicMove {
  const { host, server, memory, goal } = pursuit;
  if (!cleans(host.spec, server.details)) {
    const refusal = wipeProblem(pursuit);
    return refusal ? blocked(refusal) : manage(pursuit);
  }
  if (goal !== "install") return isServiceDue(pursuit) ? manage(pursuit) : done;
  if (setupDiffers(host.spec, server.details)) return manage(pursuit);
  const stranger = otherMachine(pursuit);
  if (stranger) return blocked(stranger);
  const preparation = nextPreparation(pursuit);
  if (preparation)
    return ["readInventory", "survey", "record"].includes(preparation.kind)
      ? step(pursuit, preparation)
      : manage(pursuit);
  const root = chooseRoot(host.spec, memory);
  return root.ok ? step(pursuit, { kind: "deploy", root: root.value }) : blocked(root.fault);
}

function undeploy(pursuit: IronicPursuit): IronicMove {
  const { server, mark } = pursuit;
  if (isUnread(pursuit)) return step(pursuit, { kind: "readInventory" });
  const refusal = wipeProblem(pursuit);
  if (refusal) return blocked(refusal);
  const action = { kind: "undeploy", cleaning: teardownCleaning(pursuit) } as const;
  // A failed deploy of an earlier attempt, such as of an image since corrected, is not this attempt's failure.
  const earlier = server.status === "deploy failed" && server.mark?.token !== mark.token;
  return earlier || server.status === "service failed" ? step(pursuit, action) : recover(pursuit, action);
}

/** A node takes no update in the middle of a deploy, so that is cut short only if the node is ready for its wipe. */
function mayCutShort(pursuit: IronicPursuit): boolean {
  const { host, server, goal } = pursuit;
  if (goal !== "wipe" || server.status !== "wait call-back" || !server.mark) return false;
  return isSetToClean(host.spec, server.details, teardownCleaning(pursuit));
}

function overwrite(pursuit: IronicPursuit): IronicMove {
  const { host, server, goal } = pursuit;
  if (goal === "install" && !host.spec.image && contentOf(pursuit) !== "installed") {
    return blocked(noImage);
  }
  switch (stageOf(server.status)) {
    case "enroll":
    case "adoptFailed":
      return manage(pursuit);
    case "inspectFailed":
      return recoverInspection(pursuit, nextPreparation(pursuit));
    case "manageable":
      return fromManageable(pursuit);
    case "available":
      return fromAvailable(pursuit);
    case "cleanFailed":
      return recoverClean(pursuit);
    case "teardownDue":
      return undeploy(pursuit);
    case "running":
      return goal === "install" && contentOf(pursuit) === "installed" ? done : undeploy(pursuit);
    default:
      return mayCutShort(pursuit) ? undeploy(pursuit) : waitForState(pursuit);
  }
}

function verify(pursuit: IronicPursuit): IronicMove {
  const { status } = pursuit.server;
  if (status === "enroll") return manage(pursuit);
  return status === "verifying" || stageOf(status) === "unknown" ? waitForState(pursuit) : done;
}

function inspect(pursuit: IronicPursuit): IronicMove {
  const { server } = pursuit;
  const stage = stageOf(server.status);
  if (isMoving(stage)) return waitForState(pursuit);
  if (!isInspectable(server.status)) {
    // What is read from a node in service that was never inspected is only a stopgap.
    return isUnread(pursuit) || !pursuit.memory?.hardware ? step(pursuit, { kind: "readInventory" }) : done;
  }
  const stranger = otherMachine(pursuit);
  if (stranger) return blocked(stranger);
  const look = nextLook(pursuit, "hardware");
  if (stage === "inspectFailed") return recoverInspection(pursuit, look);
  if (!look) return done;
  return stage === "manageable" || look.kind === "readInventory" ? step(pursuit, look) : manage(pursuit);
}

function adopt(pursuit: IronicPursuit): IronicMove {
  const { host, server, mark } = pursuit;
  const { notes } = server.details;
  const stage = stageOf(server.status);
  if (isMoving(stage)) return waitForState(pursuit);
  if (stage === "running") {
    const claimed = sameMark(server.mark, mark) && !notes.foreign && notes.access === accessDigest(host.spec);
    if (!claimed || secretIsStale(pursuit)) return step(pursuit, { kind: "claim" });
    // The disks that an earlier inspection found let a later install be checked before the system is given up.
    return isUnread(pursuit) ? step(pursuit, { kind: "readInventory" }) : done;
  }
  if (stage === "cleanFailed" || stage === "teardownDue" || contentOf(pursuit) !== "unknown") {
    return conflict("adopt node", `the node is in "${server.status}" after a wipe or deploy, with no system to adopt`);
  }
  if (stage === "adoptFailed") return step(pursuit, { kind: "adopt" }, server.fault);
  return stage === "manageable" ? step(pursuit, { kind: "adopt" }) : manage(pursuit);
}

function remove(pursuit: IronicPursuit): IronicMove {
  const { server, goal } = pursuit;
  const stage = stageOf(server.status);
  if (!server.mark) return done;
  if (isMoving(stage)) return waitForState(pursuit);
  if (server.protection) return conflict("remove node", server.protection);
  if (goal === "release" && (stage === "cleanFailed" || stage === "teardownDue")) return overwrite(pursuit);
  if (goal === "release" && stage === "running") return conflict("remove node", "the node was deployed after its wipe");
  const held = stage === "cleanFailed" ? holdAfterFlash(pursuit) : undefined;
  if (held) return held;
  const failure = powerFailure(server.details);
  // In `enroll` Ironic has never reached the BMC.
  const outOfReach = stage === "enroll" || server.details.staysOn || otherMachine(pursuit);
  if (server.power === "off" || outOfReach || (failure && goal === "abandon")) {
    return step(pursuit, { kind: "remove" });
  }
  return step(pursuit, { kind: "powerOff" }, failure);
}

const tables = { verify, inspect, adopt, install: overwrite, wipe: overwrite, release: remove, abandon: remove };

export function nextMove(pursuit: IronicPursuit): IronicMove {
  return tables[pursuit.goal](pursuit);
}
