import type { PhysicalProvider } from "../contract/provider.ts";
import { awaitSupplies, newIntent } from "./acting.ts";
import { awaitEarlierCreate, createServer } from "./create.ts";
import { closed, markFor, open, pursue, reach } from "./goals.ts";
import { awaitPermit, awaitRecreation, hold, mayOverwrite } from "./holds.ts";
import { inService, runningHostname } from "./learn.ts";
import { deleteStaleNode, revokeJoinToken } from "./node.ts";
import { dropping, latestToken, outOfService, type RecordPatch } from "./record.ts";
import { takeOut } from "./take-out.ts";
import { markServer } from "./tend.ts";
import {
  blocked,
  hasServer,
  milestone,
  type Note,
  note,
  type Purpose,
  ready,
  restingPhase,
  type ServerTurn,
  type Step,
  type Turn,
  warning,
  working,
} from "./turn.ts";
import { adopteeOf, standsBy } from "./wanted.ts";

/** Wipes that may fail before a host that is being deleted is let go with its disks as they are. */
const wipeAttemptsBeforeAbandon = 3;

/** Rule 4: a machine that may be somebody's is left alone. Returns undefined once it may be overwritten. */
function awaitClearance(turn: ServerTurn, provider: PhysicalProvider, what: string): Step | undefined {
  const { record, found } = turn;
  const advice = "To keep what is on it, set `adopt` on its Host.";
  if (record.unexplained) {
    return hold(
      turn,
      "Provisioned",
      "UnknownMachine",
      `Server ${found.server.id} runs a system that no pool claims, and would be ${what}.`,
    );
  }
  if (mayOverwrite(turn)) return undefined;
  const verifying = pursue(turn, provider, "verify");
  if (verifying) return verifying;
  // Switching it off later does not make its disks ours.
  if (found.server.power === "off" && record.hold?.reason !== "UnknownMachine")
    return note({ cleared: true, failure: undefined });
  return hold(
    turn,
    "Pending",
    "UnknownMachine",
    `Server ${found.server.id} may be running something, and would be ${what}. ${advice}`,
  );
}

function strike({ record }: Turn): RecordPatch {
  const limit = record.retire?.quarantineAt;
  const strikes = (record.strikes ?? 0) + 1;
  return limit === undefined ? {} : { strikes, quarantined: strikes >= limit || undefined };
}

/** Without labels, the hash comes from the record, which may be a restored backup. The machine itself is asked. */
function confirmOutdated(turn: ServerTurn, provider: PhysicalProvider, purpose: Purpose): Step | undefined {
  const { record, found } = turn;
  const order = record.replace ?? record.retire;
  const forDrift = order ? order.reason === "roll" : purpose.verb === "replace";
  if (!forDrift || !record.ran || found.server.mark || record.verified) return undefined;
  return reach(turn, provider, "verify", purpose) ?? note({ ...closed(turn), verified: "disk" });
}

/** Rule 4: where only its name vouches for a running server, the rest of its mark is on its disk. */
function seekMark(turn: ServerTurn, provider: PhysicalProvider, purpose: Purpose): Step | undefined {
  const { record, found, wanted } = turn;
  if (!record.ran || !found.mark || found.mark.token || found.server.mark || record.markSought || wanted.spec.adopt)
    return undefined;
  if (standsBy(wanted) || (record.intent && record.intent.kind !== "verify")) return undefined;
  return reach(turn, provider, "verify", purpose) ?? note({ ...closed(turn), markSought: true });
}

function wipe(turn: ServerTurn, provider: PhysicalProvider, purpose: Purpose): Step {
  const { record, found } = turn;
  if (record.intent?.kind !== "wipe") {
    const { protection, id } = found.server;
    if (protection)
      return blocked(
        restingPhase(turn),
        "Protected",
        `Server ${id} is protected: ${protection}. Lift that at the provider to go on.`,
      );
    const waiting =
      awaitClearance(turn, provider, "wiped") ??
      awaitPermit(turn, purpose) ??
      confirmOutdated(turn, provider, purpose) ??
      takeOut(turn);
    if (waiting) return waiting;
  }
  const step =
    reach(turn, provider, "wipe", purpose) ?? deleteStaleNode(turn, "Wiping") ?? revokeJoinToken(turn, "Wiping");
  if (step) return step;
  const released = (record.retire || turn.wanted.poolRemoved) && {
    ...strike(turn),
    claim: undefined,
    retire: undefined,
  };
  return note(
    { ...outOfService(record, found.server.providerID), ...closed(turn), ...released },
    milestone("Wiped", "The disks are clean."),
  );
}

function released(turn: Turn): Note {
  const { record, wanted } = turn;
  const patch = {
    ...outOfService(record, undefined),
    ...closed(turn),
    ...dropping(record, ["bound", "serverId", "memory", "cleared", "inspection", "tokenUnspent", "claim", "retire"]),
    adopted: adopteeOf(wanted),
  };
  if (record.intent?.kind !== "abandon") return note(patch);
  return note(
    patch,
    warning("DisksNotWiped", `Wiping kept failing, so server ${record.serverId} was let go. Its disks are not wiped.`),
  );
}

function remove(turn: ServerTurn, provider: PhysicalProvider, purpose: Purpose): Step {
  const { record, found, wanted } = turn;
  const { intent, failure } = record;
  const hopeless =
    intent?.kind === "wipe" &&
    failure?.fault.class === "OperationFailed" &&
    failure.attempts >= wipeAttemptsBeforeAbandon;
  if (wanted.removing && hopeless) return note({ ...open(turn, "abandon", purpose).patch, failure: undefined });
  if (intent?.kind === "abandon" || intent?.kind === "release")
    return pursue(turn, provider, intent.kind) ?? released(turn);
  return found.content === "clean" && intent?.kind !== "wipe"
    ? open(turn, "release", purpose)
    : wipe(turn, provider, purpose);
}

/** A Node of this very machine, from before its record was lost, must not pass for the new system's. */
function noteOldNode({ node, found, wanted }: ServerTurn): Note | undefined {
  const { providerID } = found.server;
  const cluster = wanted.spec.node?.cluster;
  if (!cluster || node.kind !== "present" || node.node.providerID !== providerID) return undefined;
  return note({ staleNode: { cluster, uid: node.node.uid, name: node.node.name, providerID } });
}

function install(turn: ServerTurn, provider: PhysicalProvider, purpose: Purpose): Step {
  const { record, wanted } = turn;
  if (record.intent?.kind === "wipe") return wipe(turn, provider, purpose);
  const waiting =
    record.intent?.kind === "install"
      ? undefined
      : (awaitClearance(turn, provider, "wiped and installed") ??
        awaitSupplies(turn, "Pending") ??
        noteOldNode(turn) ??
        deleteStaleNode(turn, "Pending"));
  return (
    waiting ??
    reach(turn, provider, "install", purpose) ??
    note({ ...inService(turn, wanted.subject.hostname), ...closed(turn) })
  );
}

function enrol(turn: Turn, provider: PhysicalProvider): Step {
  const { record, wanted } = turn;
  const standing = { ...working("Enrolling", "Enrolling", "Enrolling the machine."), inFlight: true };
  if (wanted.state === "Absent") {
    const dirty = record.ran || record.intent?.kind === "wipe" || record.intent?.kind === "install";
    if (!dirty) return awaitEarlierCreate(turn, standing) ?? released(turn);
  }
  if (!provider.enrols) {
    const message = `${provider.title} does not list server ${provider.locate?.(wanted.subject.spec)} in this account.`;
    return blocked(
      restingPhase(turn),
      "ServerNotFound",
      `${message} Check the Host and the credentials. If its contract has ended, run \`hostwright forget\`.`,
    );
  }
  if (record.serverId !== undefined) {
    const event = warning(
      "NodeLost",
      `${provider.title} no longer knows server ${record.serverId}. It will be enrolled again.`,
    );
    return note({ serverId: undefined, intent: undefined, token: latestToken(record) }, event);
  }
  return (
    awaitEarlierCreate(turn, standing) ??
    createServer(turn, { standing, markWith: (token) => markFor(turn, "enrol", token) })
  );
}

function withServer(turn: ServerTurn, provider: PhysicalProvider, purpose: Purpose): Step | undefined {
  const { record, found } = turn;
  // An adopted machine that is not taken into service as it is still gets the mark before anything else.
  if (provider.enrols && !found.mark && purpose.verb !== "adopt") {
    return record.token ? markServer(turn, "Adopting") : note({ token: newIntent(turn, "adopt").token });
  }
  switch (purpose.verb) {
    case "adopt":
      return (
        reach(turn, provider, "adopt", purpose) ?? note({ ...inService(turn, runningHostname(turn)), ...closed(turn) })
      );
    case "inspect":
      return (
        awaitClearance(turn, provider, "rebooted for inspection") ??
        reach(turn, provider, "inspect", purpose) ??
        note({ ...closed(turn), inspection: "done" })
      );
    case "create":
      return install(turn, provider, purpose);
    case "recreate":
      return (
        awaitRecreation(
          turn,
          purpose,
          `The system on server ${found.server.id} was removed: it is ${found.server.status}.`,
        ) ?? note({ ...outOfService(record, found.server.providerID), cleared: true })
      );
    case "replace":
    case "wipe": {
      const succeeded =
        record.intent?.kind !== "wipe" && (purpose.verb === "replace" || record.retire?.reason === "roll");
      return (succeeded ? awaitSupplies(turn, restingPhase(turn)) : undefined) ?? wipe(turn, provider, purpose);
    }
    case "delete":
      return remove(turn, provider, purpose);
    default:
      return record.intent ? note(closed(turn)) : deleteStaleNode(turn, restingPhase(turn));
  }
}

/** The next step for a physical host, or undefined if its machine only needs tending. */
export function physicalStep(turn: Turn, provider: PhysicalProvider, purpose: Purpose): Step | undefined {
  const { wanted, supplies, record, found } = turn;
  if (wanted.state === "Absent" && purpose.verb === "none") {
    return (
      deleteStaleNode(turn, "Deleting") ?? revokeJoinToken(turn, "Deleting") ?? ready("Absent", "It has no machine.")
    );
  }
  if (supplies.secretProblem && purpose.verb !== "none" && purpose.verb !== "update") {
    const advice = wanted.removing ? " Put it back, or run `hostwright forget` to let the host go untouched." : "";
    return blocked(restingPhase(turn), "SecretMissing", supplies.secretProblem + advice);
  }
  if (!provider.enrols && record.ran && found?.content === "unknown" && !wanted.spec.adopt && !record.intent) {
    const message = `Server ${found.server.id} was renamed to "${found.server.name}". Name it ${wanted.subject.hostname} again, or set \`adopt\`.`;
    return blocked("Provisioned", "Conflict", message);
  }
  return hasServer(turn)
    ? (seekMark(turn, provider, purpose) ?? withServer(turn, provider, purpose))
    : enrol(turn, provider);
}
