import { minute, type Outcome, type ServerTask, sameData } from "@hostwright/core";
import { fault, ok, type Result } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import { jobFor } from "./jobs.ts";
import { type BootSighting, judgeFirstBoot, judgeLeaving } from "./judge-boot.ts";
import { bootMs, chooseDisks, judgeRescue } from "./judge-rescue.ts";
import { freeName, hasBootingName, hasOurName } from "./ownership.ts";
import { inPhase, type Progress, pollMs, type Situation, situationOf, trusts } from "./progress.ts";
import { type Contact, nextReboot, type Remote } from "./remote.ts";
import type { Phase, Reboot, RescueGoal, RobotShape, RobotStep } from "./shape.ts";
import type { Sighting } from "./shell.ts";

type RobotTask = ServerTask<RobotShape>;
type RobotOutcome = Outcome<RobotShape>;

/** A machine that is silent at first sight may be booting, or at work behind a passing network fault. */
const patienceMs = 2 * minute;

async function conclude(remote: Remote, task: RobotTask, progress: Progress, retryMs = pollMs): Promise<RobotOutcome> {
  const { rename = task.server.name, memory } = progress;
  const server = rename === task.server.name ? ok(task.server) : await remote.api.rename(task.server.id, rename);
  if (!server.ok) return failed(server.fault);
  const changed = sameData(memory, task.memory) ? {} : { memory };
  if (progress.fault) return { ...failed(progress.fault), ...changed };
  if (progress.waiting) return { kind: "waiting", message: progress.waiting, retryMs, ...changed };
  return { kind: "accepted", server: server.value, ...changed };
}

/** The situation after a sighting, if the step that was asked for is still the right one. */
function stillIn(phase: Phase, at: Situation, progress: Progress): Situation | undefined {
  const { run } = progress.memory;
  const diverted = progress.fault ?? progress.waiting ?? progress.rename ?? run?.fault;
  return run?.phase === phase && !diverted ? { ...at, memory: { ...progress.memory, run } } : undefined;
}

async function signOfLife(remote: Remote, at: Situation, seen: Sighting, nodeReady: boolean): Promise<BootSighting> {
  const { spec } = at.host;
  if (seen.kind === "rescue" || (seen.kind === "system" && spec.image?.format !== "raw")) return seen;
  return nodeReady || (await remote.portAnswers(spec)) ? { kind: "alive" } : seen;
}

async function look(remote: Remote, task: RobotTask, goal: RescueGoal, nodeReady: boolean): Promise<RobotOutcome> {
  const named = goal === "install" && hasOurName(task);
  const withoutSsh = named && task.host.spec.image?.format === "raw";
  const { sighting }: Contact = withoutSsh ? { sighting: { kind: "silent" } } : await remote.contact(task.host.spec);
  const at = situationOf(task, goal, remote.now());
  if (!named && !(goal === "install" && hasBootingName(task))) return conclude(remote, task, judgeRescue(at, sighting));
  const judge = named ? judgeFirstBoot : judgeLeaving;
  return conclude(remote, task, judge(at, await signOfLife(remote, at, sighting, nodeReady)));
}

interface Passage {
  readonly phase: "entering" | "leaving";
  /** How long a silent machine is given before its first reset. */
  readonly patienceMs: number;
  /** Sets what the machine boots next. */
  aim(): Promise<Result<unknown>>;
}

function hungReboot({ phase }: Passage, tried: readonly Reboot[], { kind }: Sighting): string {
  if (tried.length === 0) return "the server does not answer over SSH, and Robot offers no automatic reset for it";
  const after = `after a reboot by ${tried.join(", then ")}`;
  if (phase === "leaving") return `the installed system did not come up ${after}`;
  const symptom =
    kind === "silent"
      ? "the server does not answer; check its firewall in Robot, or ask Hetzner for a console"
      : "another system answers; the firmware may not try the network first";
  return `the rescue system did not come up ${after}: ${symptom}`;
}

/** Sends the next reboot of the ladder, or records that none is left. */
async function pass(
  remote: Remote,
  task: RobotTask,
  at: Situation,
  contact: Contact,
  passage: Passage,
): Promise<RobotOutcome> {
  const { run, rescueKey, systemKeys = [] } = at.memory;
  const { tried = [] } = run;
  const { sighting, login } = contact;
  const options = await remote.api.resetOptions(task.server.id);
  if (!options.ok) return failed(options.fault);
  const patience = run.since + passage.patienceMs - at.now;
  if (sighting.kind === "silent" && tried.length === 0 && options.value.power !== "off" && patience > 0) {
    const waiting = "the server does not answer over SSH; it is reset unless it does so soon";
    return conclude(remote, task, { memory: at.memory, waiting }, Math.min(patience, patienceMs));
  }
  const pinned = sighting.kind === "rescue" ? [rescueKey] : systemKeys;
  const way = nextReboot(options.value, tried, login !== undefined && trusts(at, pinned, login.hostKey));
  if (!way) {
    const failure = fault("OperationFailed", "reboot", hungReboot(passage, tried, sighting));
    return conclude(remote, task, { memory: inPhase(at, run.phase, { tried: [], fault: failure }) });
  }
  const aimed = await passage.aim();
  if (!aimed.ok) return failed(aimed.fault);
  const sent = await remote.reboot(task, way, login);
  const mayHaveHappened = sent.ok || ["OutcomeUnknown", "OperationFailed"].includes(sent.fault.class);
  if (!sent.ok && !mayHaveHappened) return failed(sent.fault);
  const memory = inPhase(at, passage.phase, { tried: [...tried, way], keyBefore: login?.hostKey });
  const pin = passage.phase === "entering" ? undefined : rescueKey;
  return conclude(remote, task, { memory: { ...memory, rescueKey: pin }, fault: sent.ok ? undefined : sent.fault });
}

async function enterRescue(remote: Remote, task: RobotTask, goal: RescueGoal): Promise<RobotOutcome> {
  const contact = await remote.contact(task.host.spec);
  const before = situationOf(task, goal, remote.now());
  const progress = judgeRescue(before, contact.sighting);
  const at = stillIn("outside", before, progress);
  if (!at) return conclude(remote, task, progress);
  const aim = (): Promise<Result<unknown>> => remote.api.armRescue(task.server.id, remote.key);
  return pass(remote, task, at, contact, { phase: "entering", patienceMs, aim });
}

async function leaveRescue(remote: Remote, task: RobotTask, nodeReady: boolean): Promise<RobotOutcome> {
  const contact = await remote.contact(task.host.spec);
  const before = situationOf(task, "install", remote.now());
  const progress = judgeLeaving(before, await signOfLife(remote, before, contact.sighting, nodeReady));
  const at = stillIn("written", before, progress);
  if (!at) return conclude(remote, task, progress);
  const aim = (): Promise<Result<unknown>> => remote.api.disarmRescue(task.server.id);
  return pass(remote, task, at, contact, { phase: "leaving", patienceMs: bootMs, aim });
}

async function start(remote: Remote, task: RobotTask, goal: "install" | "wipe"): Promise<RobotOutcome> {
  const { sighting, login } = await remote.contact(task.host.spec);
  const before = situationOf(task, goal, remote.now());
  const progress = judgeRescue(before, sighting);
  const at = stillIn("ready", before, progress);
  if (!at || !login || sighting.kind !== "rescue") return conclude(remote, task, progress);
  // What is about to be written must be on record first.
  if (!sameData(at.memory, task.memory)) return conclude(remote, task, progress);
  const disks = chooseDisks(at, sighting.disks);
  const job = disks.ok ? await jobFor(task, goal, sighting, disks.value) : disks;
  const started = job.ok ? await remote.start(login, job.value) : job;
  return started.ok ? conclude(remote, task, { memory: inPhase(at, "working") }) : failed(started.fault);
}

function withoutOurName(task: RobotTask): string | undefined {
  return hasOurName(task) || hasBootingName(task) ? freeName : undefined;
}

function named({ host, mark, memory }: RobotTask): Progress {
  const name = host.hostname;
  const run = memory?.content === "installed" ? memory.run : undefined;
  return { memory: { ...memory, mark, name, content: "installed", run }, rename: name };
}

/** The name says "installed", so a machine that is wiped or half written has its mark in the memory alone. */
export function mark(remote: Remote, task: RobotTask): Promise<RobotOutcome> {
  const { content } = task.memory ?? {};
  const unfinished = !hasOurName(task) && (hasBootingName(task) || content === "dirty" || content === "clean");
  return conclude(remote, task, unfinished ? { memory: { ...task.memory, mark: task.mark } } : named(task));
}

export function rename(remote: Remote, task: RobotTask): Promise<RobotOutcome> {
  const name = task.host.hostname;
  return conclude(remote, task, { memory: { ...task.memory, name }, rename: name });
}

/** Anybody may use the machine from now on, so what it holds is forgotten too. */
export function unmark(remote: Remote, task: RobotTask): Promise<RobotOutcome> {
  const { hardware, rescueKey } = task.memory ?? {};
  return conclude(remote, task, { memory: { hardware, rescueKey }, rename: withoutOurName(task) });
}

/** A server that Robot could not switch on again stays on. */
async function release(remote: Remote, task: RobotTask): Promise<RobotOutcome> {
  const options = await remote.api.resetOptions(task.server.id);
  const switchable = options.ok && options.value.power === "on" && options.value.types.includes("power_long");
  const off = switchable ? await remote.api.reset(task.server.id, "power_long") : options;
  return off.ok ? unmark(remote, task) : failed(off.fault);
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
    case "unname":
      return conclude(remote, task, {
        memory: { ...memory, name: undefined, mark: task.mark, content: "dirty" },
        rename: withoutOurName(task),
      });
    case "retry":
      return conclude(remote, task, { memory: { ...memory, run: memory?.run && { ...memory.run, fault: undefined } } });
    case "adopt":
      return conclude(remote, task, named({ ...task, memory: { hardware: memory?.hardware } }));
    case "release":
      return release(remote, task);
  }
}
