import { sameData } from "@hostwright/core";
import { ok } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import { type Progress, pollMs } from "./progress.ts";
import type { Remote } from "./remote.ts";
import type { RobotOutcome, RobotTask } from "./shape.ts";

/** Carries out the renaming that a judgement asks for, and gives the memory back only if it changed. */
export async function conclude(
  remote: Remote,
  task: RobotTask,
  progress: Progress,
  retryMs = pollMs,
): Promise<RobotOutcome> {
  const { rename = task.server.name } = progress;
  const { content } = progress.memory;
  const memory = { ...progress.memory, usedAs: content === "dirty" || content === "clean" ? rename : undefined };
  const server = rename === task.server.name ? ok(task.server) : await remote.api.rename(task.server.id, rename);
  if (!server.ok) return failed(server.fault);
  const changed = sameData(memory, task.memory) ? {} : { memory };
  if (progress.fault) return { ...failed(progress.fault), ...changed };
  if (progress.waiting) return { kind: "waiting", message: progress.waiting, retryMs, ...changed };
  return { kind: "accepted", server: server.value, ...changed };
}
