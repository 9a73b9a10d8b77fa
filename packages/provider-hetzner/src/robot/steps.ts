import { sameData } from "@hostwright/core";
import { failed } from "@hostwright/provider-kit";
import { conclude } from "./conclude.ts";
import { chooseDisks } from "./disks.ts";
import { refreshed } from "./hardware.ts";
import { jobFor } from "./jobs.ts";
import { judgeFirstBoot, judgeLeaving } from "./judge-boot.ts";
import { judgeRescue } from "./judge-rescue.ts";
import { adopt, release, stamp, unname } from "./naming.ts";
import { belongsTo, hasBootingName, hasOurName, markSeen } from "./ownership.ts";
import { inPhase, type Progress, situationOf, stillIn } from "./progress.ts";
import { enterRescue, leaveRescue } from "./reboots.ts";
import { type Contact, type Remote, sharesRescuePort } from "./remote.ts";
import type { RescueGoal, RobotOutcome, RobotStep, RobotTask } from "./shape.ts";

async function look(remote: Remote, task: RobotTask, goal: RescueGoal, nodeReady: boolean): Promise<RobotOutcome> {
  const named = goal === "install" && hasOurName(task);
  const withoutSsh = named && task.host.spec.image?.format === "raw" && !sharesRescuePort(task.host.spec);
  const { sighting }: Contact = withoutSsh ? { sighting: { kind: "silent" } } : await remote.contact(task.host.spec);
  const at = situationOf(task, goal, remote.now());
  if (!named && !(goal === "install" && hasBootingName(task))) return conclude(remote, task, judgeRescue(at, sighting));
  const judge = named ? judgeFirstBoot : judgeLeaving;
  return conclude(remote, task, judge(at, await remote.signOfLife(task.host.spec, sighting, nodeReady)));
}

async function start(remote: Remote, task: RobotTask, goal: "install" | "wipe"): Promise<RobotOutcome> {
  const { sighting, login } = await remote.contact(task.host.spec);
  const before = situationOf(task, goal, remote.now());
  const progress = judgeRescue(before, sighting);
  const at = stillIn("ready", before, progress);
  if (!at || !login || sighting.kind !== "rescue") return conclude(remote, task, progress);
  // What is about to be written must be on record first.
  if (!sameData(at.memory, task.memory)) return conclude(remote, task, progress);
  const disks = chooseDisks(at, goal, sighting.disks);
  const job = disks.ok ? await jobFor(task, goal, sighting, disks.value) : disks;
  const started = job.ok ? await remote.start(login, job.value) : job;
  return started.ok ? conclude(remote, task, { memory: inPhase(at, "working") }) : failed(started.fault);
}

/** Finds out whether a server with the booting name has booted, and if so gives it its real name. */
export async function settleBootingName(remote: Remote, task: RobotTask): Promise<Progress> {
  const { sighting } = await remote.contact(task.host.spec);
  const at = situationOf(task, "install", remote.now());
  const { mark, root } = sighting.kind === "system" && belongsTo(task.host, sighting.mark) ? sighting : at.memory;
  // The rescue system would let us in.
  const seen =
    sighting.kind === "rejected"
      ? ({ kind: "alive" } as const)
      : await remote.signOfLife(task.host.spec, sighting, false);
  const progress = judgeLeaving({ ...at, memory: { ...at.memory, mark, root } }, seen);
  if (progress.rename || seen.kind === "rescue") return progress;
  return {
    ...progress,
    waiting: `the server does not answer; if it has booted, rename it to ${task.host.hostname} in Robot`,
  };
}

/** Any host key is taken, since a newer mark can only call a wipe off. A machine that does not answer proves nothing. */
async function readMark(remote: Remote, task: RobotTask, checkedFor: number): Promise<RobotOutcome> {
  if (hasBootingName(task)) {
    const { memory, rename } = await settleBootingName(remote, task);
    return conclude(remote, task, { memory: { ...memory, checkedFor }, rename });
  }
  const { sighting } = await remote.contact(task.host.spec);
  const { root, inventory } = sighting.kind === "system" ? sighting : {};
  const mark = markSeen(task, sighting);
  const newer = mark && (mark.token ?? "") > (task.memory?.mark?.token ?? "");
  const known = newer ? ({ mark, root, content: "installed", name: task.server.name } as const) : task.memory;
  return conclude(remote, task, { memory: { ...known, ...refreshed(task.memory, inventory), checkedFor } });
}

export function perform(remote: Remote, task: RobotTask, step: RobotStep): Promise<RobotOutcome> {
  const { memory } = task;
  switch (step.kind) {
    case "look":
      return look(remote, task, step.goal, step.nodeReady);
    case "enterRescue":
      return enterRescue(remote, task, step.goal);
    case "start":
      return start(remote, task, step.goal);
    case "leaveRescue":
      return leaveRescue(remote, task, step.nodeReady);
    case "stamp":
      return stamp(remote, task, step.token);
    case "unname":
      return unname(remote, task);
    case "readMark":
      return readMark(remote, task, step.startedAt);
    case "retry":
      return conclude(remote, task, { memory: { ...memory, run: memory?.run && { ...memory.run, fault: undefined } } });
    case "adopt":
      return adopt(remote, task);
    case "release":
      return release(remote, task);
  }
}
