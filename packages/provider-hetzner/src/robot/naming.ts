import { sameMark, setsAside } from "@hostwright/core";
import { fault, ok, type Result } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import { conclude } from "./conclude.ts";
import { laterInstall } from "./judge-rescue.ts";
import { noteName, stampOf, stampText } from "./notes.ts";
import { assess, freeName, hasBootingName, hasOurName, isStampedUnnamed } from "./ownership.ts";
import { type Progress, situationOf } from "./progress.ts";
import type { Remote } from "./remote.ts";
import type { RobotServer } from "./server.ts";
import type { RobotOutcome, RobotTask } from "./shape.ts";

function withoutOurName(task: RobotTask): string | undefined {
  return hasOurName(task) || hasBootingName(task) ? freeName : undefined;
}

function named({ host, mark, memory }: RobotTask): Progress {
  const name = host.hostname;
  const run = memory?.content === "installed" ? memory.run : undefined;
  return { memory: { ...memory, mark, name, content: "installed", run }, rename: name };
}

/** The name says "installed", so a machine that is wiped or half written has its mark in the memory alone. */
function keepsItsName(task: RobotTask): boolean {
  const { content } = task.memory ?? {};
  const present = assess({ ...task, secretsDigest: "" }).mark;
  if (present && sameMark({ ...present, aside: task.mark.aside }, task.mark)) return true;
  return (
    !hasOurName(task) && (hasBootingName(task) || isStampedUnnamed(task) || content === "dirty" || content === "clean")
  );
}

function keepStamp({ api }: Remote, { server, host, mark }: RobotTask, token: string): Promise<Result<RobotServer>> {
  return api.keepNote(server, noteName("stamp", server.id, host, stampText({ ...mark, token })), ["stamp"]);
}

async function followPool(remote: Remote, task: RobotTask): Promise<Result<RobotServer>> {
  const { mark, memory } = task;
  const { token = mark.token } = stampOf(task);
  const renamed = mark.pool !== memory?.mark?.pool || mark.formerPool !== memory?.mark?.formerPool;
  return token && mark.pool && renamed ? keepStamp(remote, task, token) : ok(task.server);
}

export async function mark(remote: Remote, task: RobotTask): Promise<RobotOutcome> {
  const { aside } = task.mark;
  const note = setsAside(aside) ? noteName("note", task.server.id, task.host, aside) : undefined;
  const spared = await remote.api.keepNote(task.server, note, ["note"]);
  const server = spared.ok ? await followPool(remote, { ...task, server: spared.value }) : spared;
  if (!server.ok) return failed(server.fault);
  const progress = keepsItsName(task) ? { memory: { ...task.memory, mark: task.mark } } : named(task);
  return conclude(remote, { ...task, server: server.value }, progress);
}

export async function stamp(remote: Remote, task: RobotTask, token: string): Promise<RobotOutcome> {
  const stamped = await keepStamp(remote, task, token);
  return stamped.ok ? { kind: "accepted", server: stamped.value } : failed(stamped.fault);
}

export function rename(remote: Remote, task: RobotTask): Promise<RobotOutcome> {
  const name = task.host.hostname;
  return conclude(remote, task, { memory: { ...task.memory, name }, rename: name });
}

/** Anybody may use the machine from now on, so what it holds is forgotten too. */
export async function unmark(remote: Remote, task: RobotTask): Promise<RobotOutcome> {
  const { hardware, rescueKey } = task.memory ?? {};
  const server = await remote.api.keepNote(task.server, undefined, ["note", "stamp"]);
  if (!server.ok) return failed(server.fault);
  const progress = { memory: { hardware, rescueKey }, rename: withoutOurName(task) };
  return conclude(remote, { ...task, server: server.value }, progress);
}

/** A server that Robot could not switch on again stays on. */
export async function release(remote: Remote, task: RobotTask): Promise<RobotOutcome> {
  const options = await remote.api.resetOptions(task.server.id);
  const switchable = options.ok && options.value.power === "on" && options.value.types.includes("power_long");
  const off = switchable ? await remote.api.reset(task.server.id, "power_long") : options;
  return off.ok ? unmark(remote, task) : failed(off.fault);
}

/** Lost state does not know that an `adopt` was used up before a wipe. */
export async function adopt(remote: Remote, task: RobotTask): Promise<RobotOutcome> {
  if (isStampedUnnamed(task) && (await remote.contact(task.host.spec)).sighting.kind === "rescue") {
    const message = "the server waits in the rescue system after a wipe, with no system to adopt; remove adopt";
    return failed(fault("Conflict", "adopt server", message));
  }
  return conclude(remote, task, named({ ...task, memory: { hardware: task.memory?.hardware } }));
}

/** It looks once more, since a restored record can ask to wipe a server that has been installed anew. */
export async function unname(remote: Remote, task: RobotTask): Promise<RobotOutcome> {
  const { sighting } = await remote.contact(task.host.spec);
  const later = laterInstall(situationOf(task, "wipe", remote.now()), sighting);
  if (later) return conclude(remote, task, later);
  const memory = { ...task.memory, name: undefined, mark: task.mark, content: "dirty" } as const;
  return conclude(remote, task, { memory, rename: withoutOurName(task) });
}
