import { sameMark } from "@hostwright/core";
import { fault } from "@hostwright/errors";
import { contentOf, secretIsStale } from "./assess.ts";
import { conflict, done, type IronicMove, type IronicPursuit, step, waitForState } from "./moves.ts";
import { powerFailure } from "./node.ts";
import { noImage, preflight } from "./preflight.ts";
import { chooseRoot, identityOf } from "./root-device.ts";
import { accessDigest, cleanStepsOf, cleans, configurationDigest, setupDiffers } from "./settings.ts";
import { isMoving, stageOf } from "./states.ts";

/** The way to `manageable` from `enroll`, and from a failure that is not this goal's to repeat. */
function manage(pursuit: IronicPursuit): IronicMove {
  const { server, memory } = pursuit;
  const secretChanged = memory?.secrets !== undefined && secretIsStale(pursuit);
  return step(pursuit, { kind: "manage" }, server.status === "enroll" && !secretChanged ? server.fault : undefined);
}

/** The machine is powered off first, so that what is left of its system cannot come up while the retry waits. */
function recoverClean(pursuit: IronicPursuit): IronicMove {
  const { server, memory } = pursuit;
  const known = memory?.failure?.at === server.details.since ? memory?.failure : undefined;
  if (server.power === "on" && !known) return step(pursuit, { kind: "quarantine" });
  return step(pursuit, { kind: "manage" }, known ? fault("OperationFailed", "clean node", known.words) : server.fault);
}

/** Ironic inspects only a node that is out of service, and from these states the way there leads through a wipe. */
function isInspectable(status: string): boolean {
  return stageOf(status) !== "running" && stageOf(status) !== "teardownDue";
}

function inspection({ server, memory }: IronicPursuit): "due" | "unread" | "known" {
  const { inspectedAt } = server.details;
  if (memory?.inspectionDue) return "due";
  if (inspectedAt !== undefined && inspectedAt !== memory?.inspectedAt) return "unread";
  // What is read from a node in service that was never inspected is only a stopgap.
  return memory?.hardware && (memory.inspectedAt !== undefined || !isInspectable(server.status)) ? "known" : "due";
}

/** What must happen, in this order, before a machine is cleaned for use. */
function preparation(pursuit: IronicPursuit): "configure" | "inspect" | "readInventory" | undefined {
  const { host, server, memory, goal } = pursuit;
  const { spec } = host;
  if (goal !== "install" && host.common.state !== "Available") return undefined;
  // An error in `manageable` is left by a failed clean that a person answered with `manage`.
  const failed = server.status === "manageable" && server.details.lastError !== undefined;
  const begun = server.details.notes.round !== undefined;
  const configured = begun && !failed && memory?.configured === configurationDigest(spec, server.details);
  if (!configured && cleanStepsOf(spec).length > 0) return "configure";
  const found = inspection(pursuit);
  const needed = spec.inspect || (spec.rootDevice && !identityOf(spec.rootDevice));
  if (found === "unread" && (needed || memory?.hardware)) return "readInventory";
  return found === "due" && needed ? "inspect" : undefined;
}

function refusalToWipe(pursuit: IronicPursuit): IronicMove | undefined {
  const refusal = preflight(pursuit, "wipe");
  return refusal && { kind: "blocked", fault: refusal };
}

function fromManageable(pursuit: IronicPursuit): IronicMove {
  const refusal = refusalToWipe(pursuit);
  if (refusal) return refusal;
  const kind = preparation(pursuit);
  if (kind) return step(pursuit, { kind });
  const root = pursuit.goal === "install" ? chooseRoot(pursuit.host.spec, pursuit.memory) : undefined;
  return root && !root.ok ? { kind: "blocked", fault: root.fault } : step(pursuit, { kind: "provide" });
}

function fromAvailable(pursuit: IronicPursuit): IronicMove {
  const { host, server, memory, goal } = pursuit;
  if (!cleans(host.spec, server.details)) return refusalToWipe(pursuit) ?? manage(pursuit);
  if (goal !== "install") return done;
  if (setupDiffers(host.spec, server.details)) return manage(pursuit);
  const kind = preparation(pursuit);
  if (kind) return kind === "readInventory" ? step(pursuit, { kind }) : manage(pursuit);
  const root = chooseRoot(host.spec, memory);
  return root.ok ? step(pursuit, { kind: "deploy", root: root.value }) : { kind: "blocked", fault: root.fault };
}

function undeploy(pursuit: IronicPursuit): IronicMove {
  const { server, mark } = pursuit;
  // A failed deploy of an earlier attempt, such as of an image since corrected, is not this attempt's failure.
  const earlier = server.status === "deploy failed" && server.mark?.token !== mark.token;
  return refusalToWipe(pursuit) ?? step(pursuit, { kind: "undeploy" }, earlier ? undefined : server.fault);
}

function overwrite(pursuit: IronicPursuit): IronicMove {
  const { host, server, goal } = pursuit;
  if (goal === "install" && !host.spec.image && contentOf(pursuit) !== "installed") {
    return { kind: "blocked", fault: noImage };
  }
  switch (stageOf(server.status)) {
    case "enroll":
    case "adoptFailed":
      return manage(pursuit);
    case "inspectFailed":
      return preparation(pursuit) === "inspect" ? step(pursuit, { kind: "inspect" }, server.fault) : manage(pursuit);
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
    default: {
      // A node takes no update in this state, so a deploy is cut short only if the node is ready for its wipe.
      const cutShort = goal === "wipe" && server.status === "wait call-back" && cleans(host.spec, server.details);
      return cutShort && server.mark ? undeploy(pursuit) : waitForState(pursuit);
    }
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
  if (stage === "inspectFailed") return step(pursuit, { kind: "inspect" }, server.fault);
  const found = inspection(pursuit);
  if (found === "known") return done;
  if (found === "unread" || !isInspectable(server.status)) return step(pursuit, { kind: "readInventory" });
  return stage === "manageable" ? step(pursuit, { kind: "inspect" }) : manage(pursuit);
}

function adopt(pursuit: IronicPursuit): IronicMove {
  const { host, server, mark } = pursuit;
  const { notes } = server.details;
  const stage = stageOf(server.status);
  if (isMoving(stage)) return waitForState(pursuit);
  if (stage === "running") {
    const claimed = sameMark(server.mark, mark) && !notes.foreign && notes.access === accessDigest(host.spec);
    return claimed && !secretIsStale(pursuit) ? done : step(pursuit, { kind: "claim" });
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
  const failure = powerFailure(server.details);
  // In `enroll` Ironic has never reached the BMC.
  if (server.power === "off" || stage === "enroll" || (failure && goal === "abandon")) {
    return step(pursuit, { kind: "remove" });
  }
  return step(pursuit, { kind: "powerOff" }, failure);
}

const tables = { verify, inspect, adopt, install: overwrite, wipe: overwrite, release: remove, abandon: remove };

export function nextMove(pursuit: IronicPursuit): IronicMove {
  return tables[pursuit.goal](pursuit);
}
