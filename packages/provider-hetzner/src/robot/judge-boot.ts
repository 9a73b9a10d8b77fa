import { formatDuration, minute } from "@hostwright/core";
import { fault } from "@hostwright/errors";
import { redact } from "@hostwright/provider-kit";
import { shutdownMs } from "./judge-rescue.ts";
import { belongsTo } from "./ownership.ts";
import { changedHostKey, inPhase, isLater, type Progress, type Situation, takenOver, trusts } from "./progress.ts";
import type { RescueSighting, Sighting, SystemSighting } from "./shell.ts";

const firstBootMs = 15 * minute;
const operation = "boot the installed system";

/** The Node is Ready or `readyPort` answers, on a machine that we cannot log in to. */
export type BootSighting = Sighting | { readonly kind: "alive" };

function stillInRescue(at: Situation, sighting: RescueSighting): Progress {
  const { run, rescueKey } = at.memory;
  if (run.phase === "leaving" && at.now - run.since < shutdownMs) {
    return { memory: at.memory, waiting: "waiting for the rescue system to shut down" };
  }
  const tried = run.phase === "leaving" || run.phase === "written" ? run.tried : undefined;
  const memory = { ...inPhase(at, "written", { tried }), content: "dirty" } as const;
  // A rescue system with another host key is not believed, and is left through Robot.
  const job = trusts(at, [rescueKey], sighting.hostKey) ? sighting.job : undefined;
  return { memory: job ? { ...memory, systemKeys: job.systemKeys, mark: takenOver(at.mark, job.mark) } : memory };
}

/**
 * For a server with the booting name. It gets its real name as soon as the rescue system has gone down: the cloud
 * controller needs that before the kubelet starts, and from then on the server is never reset.
 */
export function judgeLeaving(at: Situation, sighting: BootSighting): Progress {
  if (sighting.kind === "rescue") return stillInRescue(at, sighting);
  const { phase } = at.memory.run;
  const unsure = sighting.kind === "silent" || sighting.kind === "rejected";
  if (unsure && phase !== "leaving") {
    const waiting = "it does not answer, and may have booted, so it is not reset; if it hangs, reset it in Robot";
    return { memory: { ...inPhase(at, "written"), content: undefined }, waiting };
  }
  const name = at.host.hostname;
  // Without an earlier record, nothing says what was installed.
  const mark = at.memory.mark ?? { ...at.mark, hash: undefined };
  return {
    memory: { ...inPhase(at, "booting"), mark, name, content: "installed", rescueKey: undefined },
    rename: name,
  };
}

function inSystem(
  at: Situation,
  { hostKey, mark: found, root = at.memory.root, cloudInit, log }: SystemSighting,
): Progress {
  // The pins of a memory that is older than this install are another system's.
  const systemKeys = found && isLater(found, at.memory.mark?.token) ? [] : (at.memory.systemKeys ?? []);
  if (!trusts(at, systemKeys, hostKey))
    return { memory: at.memory, fault: changedHostKey("installed system", hostKey) };
  if (!belongsTo(at.host, found)) {
    const message = "the server booted another system than the one that was installed; check its boot order";
    return { memory: at.memory, fault: fault("Conflict", operation, message) };
  }
  const memory = { ...inPhase(at, cloudInit === "done" ? "done" : "booting"), mark: takenOver(at.mark, found), root };
  if (cloudInit === "failed") return { memory, fault: fault("OperationFailed", "run cloud-init", redact(log, [])) };
  return cloudInit === "done" ? { memory } : { memory, waiting: "cloud-init is running" };
}

const symptoms = {
  silent: "does not answer",
  rejected: "refuses the SSH key; if it is meant to, set readyPort",
  rescue: "is in the rescue system",
};

/** For a server with our name. Whatever it shows, it is only watched. */
export function judgeFirstBoot(before: Situation, sighting: BootSighting): Progress {
  const named = { name: before.server.name, content: "installed", rescueKey: undefined } as const;
  const at = { ...before, memory: { ...inPhase(before, "booting"), ...named } };
  if (sighting.kind === "alive") return { memory: inPhase(at, "done") };
  if (sighting.kind === "system" && at.host.spec.image?.format !== "raw") return inSystem(at, sighting);
  if (at.now - at.memory.run.since < firstBootMs) return { memory: at.memory, waiting: "waiting for the first boot" };
  const symptom = symptoms[sighting.kind === "system" ? "silent" : sighting.kind];
  const message = `${formatDuration(firstBootMs)} after the reboot the server ${symptom}. It may be in use, so it is not reset: look at its console, or reset it in Robot`;
  return { memory: at.memory, fault: fault("OperationFailed", operation, message) };
}
