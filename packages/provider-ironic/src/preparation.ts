import type { Machine } from "@hostwright/core";
import { cleanStepsOf, configurationDigest, isHardware, isSoftware } from "./configuration.ts";
import { agentDisks, identityOf, isArray } from "./disks.ts";
import { deservesAnotherLook, foreignMacs, nextLook } from "./inspection.ts";
import { lacksAgent } from "./interfaces.ts";
import type { IronicPursuit } from "./moves.ts";
import { chooseRoot } from "./root-device.ts";
import { attemptOf, nextBookkeeping, standingInCleaning } from "./service-moves.ts";
import type { Action, Cleaning, Configuration, IronicShape, Question } from "./shape.ts";
import { itemsOf, keysOf, withKnown } from "./standing.ts";
import { keepsDisks, resolveKept } from "./wipe-scope.ts";

/** Ironic's cleaning passes over the members of a software array, so a wipe has to break the array up. */
function hasArraysToBreak({ host: { spec }, server, memory }: Machine<IronicShape>): boolean {
  // Breaking takes every array, and a controller's interface would take the controller's volumes.
  if (keepsDisks(spec) || isHardware(spec.raid) || (spec.interfaces?.raid && lacksAgent(spec.interfaces.raid)))
    return false;
  return isSoftware(spec.raid) || server.details.softwareRaid === true || (agentDisks(memory)?.some(isArray) ?? false);
}

/** What the cleaning that follows a teardown may do. */
export function teardownCleaning(machine: Machine<IronicShape>): Cleaning {
  const { spec } = machine.host;
  const kept = resolveKept(spec, machine.memory);
  if (!kept.ok || spec.wipe?.inspect || foreignMacs(spec, machine.memory?.hardware)) return { extent: "none" };
  return { extent: hasArraysToBreak(machine) ? "partial" : "whole", skipped: kept.value };
}

function isForUse({ host, goal }: IronicPursuit): boolean {
  return goal === "install" || host.common.state === "Available";
}

function dueConfiguration(pursuit: IronicPursuit): Configuration | undefined {
  const { host, server, memory } = pursuit;
  const { raid, bios } = isForUse(pursuit) ? host.spec : ({} as Configuration);
  const breaks = !raid && server.status !== "available" && hasArraysToBreak(pursuit);
  const configuration: Configuration = { raid, bios, ...(breaks && { breakArrays: true }) };
  // An error in `manageable` is left by a failed clean that a person answered with `manage`.
  const failed = server.status === "manageable" && server.details.lastError !== undefined;
  const begun = server.details.notes.round !== undefined;
  const sent = !bios || !standingInCleaning(pursuit).due.some(({ kind }) => kind === "bios");
  const applied = begun && sent && !failed && memory?.configured === configurationDigest(configuration, server.details);
  return applied || cleanStepsOf(configuration).length === 0 ? undefined : configuration;
}

/** Firmware has a manual clean of its own, since that is never repeated unasked. */
function nextFlash(pursuit: IronicPursuit): Action | undefined {
  const standing = standingInCleaning(pursuit);
  const { ledger, due } = standing;
  const images = isForUse(pursuit) ? due.filter(({ kind }) => kind === "firmware") : [];
  if (images.length === 0 && !ledger.attempt && !(ledger.failure && isForUse(pursuit))) return undefined;
  return nextBookkeeping(pursuit, standing) ?? (images.length > 0 ? attemptOf(pursuit, ledger, images) : undefined);
}

function configure(pursuit: IronicPursuit, configuration: Configuration): Action {
  const keys = keysOf(itemsOf({ bios: configuration.bios }));
  if (keys.length === 0) return { kind: "configure", configuration };
  const ledger = withKnown({ ...standingInCleaning(pursuit).ledger, at: pursuit.now }, keys);
  return { kind: "configure", configuration, ledger };
}

function question(pursuit: IronicPursuit): Question {
  const { spec } = pursuit.host;
  if (keepsDisks(spec) || spec.wipe?.inspect) return "disks";
  if (!isForUse(pursuit)) return "identity";
  if (spec.rootDevice && !identityOf(spec.rootDevice)) return "disks";
  return spec.inspect ? "hardware" : "identity";
}

/** The disks may have been changed along with the fields that name them. */
function missesDisk({ host: { spec }, memory, goal }: IronicPursuit): boolean {
  if (!agentDisks(memory)) return false;
  return !resolveKept(spec, memory).ok || (goal === "install" && !chooseRoot(spec, memory).ok);
}

/** The next thing that must happen before a machine is cleaned. */
export function nextPreparation(pursuit: IronicPursuit): Action | undefined {
  const identity = nextLook(pursuit, "identity");
  if (identity) return identity;
  const flash = nextFlash(pursuit);
  if (flash) return flash;
  const configuration = dueConfiguration(pursuit);
  if (configuration) return configure(pursuit, configuration);
  const look = nextLook(pursuit, question(pursuit));
  if (look) return look;
  return missesDisk(pursuit) && deservesAnotherLook(pursuit, "disks") ? { kind: "inspect", asked: "disks" } : undefined;
}
