import { formatDuration, type Mark, minute } from "@hostwright/core";
import { fault } from "@hostwright/errors";
import { redact } from "@hostwright/provider-kit";
import { chooseDisks, pinOf, wipeMethod } from "./disks.ts";
import { remembered } from "./hardware.ts";
import { stampOf } from "./notes.ts";
import { belongsTo, bootingName, hasBootingName, hasOurName } from "./ownership.ts";
import { changedHostKey, inPhase, isLater, type Progress, type Situation, takenOver, trusts } from "./progress.ts";
import type { Phase } from "./shape.ts";
import type { JobReport, RescueSighting, SeenDisk, Sighting } from "./shell.ts";

/** A system that still answers this long after a reboot was sent has ignored it. */
export const shutdownMs = 3 * minute;
export const bootMs = 10 * minute;
/** Longer than an install takes, since the job may be running behind a broken network. */
const lostMs = 30 * minute;

const reached: readonly Phase[] = ["rescue", "ready", "working", "written", "leaving", "booting"];

/** The mark of this host's finished install, if the machine shows one. */
function installOn({ host }: Situation, sighting: Sighting): Mark | undefined {
  const job = sighting.kind === "rescue" ? sighting.job : undefined;
  const written = job?.kind === "install" && job.state === "done" ? job.mark : undefined;
  const mark = sighting.kind === "system" ? sighting.mark : written;
  return belongsTo(host, mark) ? mark : undefined;
}

/** Stamps the mark before any disk is written, so that a crash cannot leave them recorded as clean. */
function prepare(at: Situation, seen: readonly SeenDisk[]): Progress {
  const chosen = chooseDisks(at, at.memory.run.goal, seen);
  if (!chosen.ok) {
    // A clean machine that is to be wiped again has data on other disks.
    const { content, run } = at.memory;
    const wanting = content === "clean" && run.goal === "wipe";
    return { memory: { ...inPhase(at, "rescue"), content: wanting ? "dirty" : content }, fault: chosen.fault };
  }
  const installs = at.memory.run.goal === "install";
  const { spec } = at.host;
  return {
    memory: {
      ...inPhase(at, "ready"),
      strangerKey: undefined,
      root: installs ? pinOf(spec, chosen.value) : at.memory.root,
      wipe: installs ? undefined : { disks: chosen.value.map(({ id }) => id), method: wipeMethod(spec) },
      mark: at.mark,
      content: "dirty",
      systemKeys: undefined,
    },
  };
}

function afterJob(at: Situation, job: JobReport): Progress | undefined {
  const { goal, token, phase } = at.memory.run;
  if (job.state === "running") {
    const memory = { ...inPhase(at, "working"), mark: at.memory.mark ?? at.mark, content: "dirty" } as const;
    return { memory, waiting: `the ${job.kind} is running in the rescue system` };
  }
  if (job.kind !== goal) return undefined;
  if (job.state === "done" && goal === "wipe" && job.mark.token === token) {
    return { memory: { ...inPhase(at, "done"), mark: at.mark, content: "clean" } };
  }
  if (job.state === "done" || phase !== "working") return undefined;
  return { memory: inPhase(at, "rescue", { fault: fault("OperationFailed", goal, redact(job.log, [])) }) };
}

function inRescue(before: Situation, sighting: RescueSighting): Progress {
  const memory = { ...before.memory, rescueKey: sighting.hostKey, ...remembered(sighting) };
  const at = { ...before, memory };
  if (memory.run.goal === "inspect") return { memory: inPhase(at, "done") };
  return (sighting.job && afterJob(at, sighting.job)) ?? prepare(at, sighting.disks);
}

function awaitRescue(at: Situation, sighting: Sighting): Progress {
  const { since, tried } = at.memory.run;
  if (at.now - since < (sighting.kind === "silent" ? bootMs : shutdownMs)) {
    return { memory: at.memory, waiting: `waiting for the rescue system after a reboot by ${tried?.at(-1)}` };
  }
  return { memory: inPhase(at, "outside", { tried }) };
}

function lostRescue(at: Situation, sighting: Sighting): Progress {
  const { goal, phase, lostAt = at.now } = at.memory.run;
  const left = sighting.kind === "system";
  if (!left && at.now - lostAt < lostMs) {
    return { memory: inPhase(at, phase, { lostAt }), waiting: "the rescue system has stopped answering" };
  }
  const how = left
    ? "the server left the rescue system"
    : `the rescue system was out of reach for ${formatDuration(lostMs)}`;
  const failure = fault("OperationFailed", goal, `${how} before the ${goal} was seen to end`);
  return { memory: { ...inPhase(at, "outside", { fault: failure }), rescueKey: undefined } };
}

function atRescue(at: Situation, sighting: RescueSighting): Progress {
  const { run, rescueKey } = at.memory;
  if (run.phase === "entering" && run.keyBefore === sighting.hostKey) return awaitRescue(at, sighting);
  if (trusts(at, [rescueKey], sighting.hostKey)) return inRescue(at, sighting);
  const outdated = sighting.job !== undefined && isLater(sighting.job.mark, run.token);
  if (reached.includes(run.phase) && !outdated) {
    return { memory: at.memory, fault: changedHostKey("rescue system", sighting.hostKey) };
  }
  // Not the rescue system that we left. A fresh one is booted through Robot, but never over a job.
  const memory = inPhase(at, "outside");
  return sighting.job?.state === "running" ? { memory, waiting: "an earlier job is still running" } : { memory };
}

/** Stops a wipe that is older than the install which it would erase. */
export function laterInstall(at: Situation, sighting: Sighting): Progress | undefined {
  const found = installOn(at, sighting);
  if (!found || !isLater(found, at.memory.run.token)) return undefined;
  const message = "the server holds an install that was made after this wipe was asked for, so it is left alone";
  return { memory: { mark: found, content: "installed" }, fault: fault("Conflict", "wipe", message) };
}

function finishedInstall(at: Situation, sighting: Sighting): Progress | undefined {
  const { goal } = at.memory.run;
  if (goal === "wipe") return laterInstall(at, sighting);
  const found = installOn(at, sighting);
  if (!found) return undefined;
  if (goal === "inspect") return sighting.kind === "system" ? { memory: inPhase(at, "done") } : undefined;
  const memory = { ...inPhase(at, "written"), mark: takenOver(at.mark, found), systemKeys: undefined };
  return { memory: { ...memory, content: "dirty" }, rename: bootingName(at.host) };
}

/** A backup from the start of an install still calls the disks clean. The name and a later stamp say that it finished. */
function installedSince(at: Situation): Progress | undefined {
  const { memory, server } = at;
  const stamped = (stampOf(at).token ?? "") > (memory.mark?.token ?? "");
  if (memory.content !== "clean" || memory.run.goal !== "wipe" || !hasOurName(at) || !stamped) return undefined;
  return { memory: { ...memory, content: "installed", name: server.name } };
}

/** A wiped machine has nothing to boot, so a system that answers on it is somebody's new one. */
function strangerOn({ host, memory }: Situation, sighting: Sighting): Progress | undefined {
  const key = sighting.kind === "system" ? sighting.hostKey : sighting.kind === "rejected" && sighting.offeredKey;
  if (memory.content !== "clean" || memory.run.phase !== "outside" || !key) return undefined;
  if (key === memory.rescueKey || key === host.spec.ssh?.acceptHostKey) return undefined;
  return { memory: { hardware: memory.hardware, strangerKey: key } };
}

/** The way into the rescue system and through its job. */
export function judgeRescue(at: Situation, sighting: Sighting): Progress {
  const { run, mark } = at.memory;
  const finished = finishedInstall(at, sighting) ?? installedSince(at) ?? strangerOn(at, sighting);
  if (finished) return finished;
  if (run.goal === "wipe" && (hasOurName(at) || hasBootingName(at))) {
    return {
      memory: { ...at.memory, mark: mark ?? at.mark, name: hasOurName(at) ? at.server.name : at.host.hostname },
    };
  }
  if (sighting.kind === "rescue") return atRescue(at, sighting);
  if (run.phase === "entering") return awaitRescue(at, sighting);
  return reached.includes(run.phase) ? lostRescue(at, sighting) : { memory: inPhase(at, "outside") };
}
