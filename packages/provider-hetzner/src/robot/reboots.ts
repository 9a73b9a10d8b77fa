import { minute } from "@hostwright/core";
import { fault, type Result } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import { conclude } from "./conclude.ts";
import { judgeLeaving } from "./judge-boot.ts";
import { bootMs, judgeRescue } from "./judge-rescue.ts";
import { inPhase, type Situation, situationOf, stillIn, trusts } from "./progress.ts";
import { asSeen, type Contact, nextReboot, type Remote } from "./remote.ts";
import type { Reboot, RescueGoal, RobotOutcome, RobotTask } from "./shape.ts";
import type { Sighting } from "./shell.ts";

/** A machine that is silent at first sight may be booting, or at work behind a passing network fault. */
const patienceMs = 2 * minute;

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
  const way = nextReboot(
    asSeen(options.value, sighting),
    tried,
    login !== undefined && trusts(at, pinned, login.hostKey),
  );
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

export async function enterRescue(remote: Remote, task: RobotTask, goal: RescueGoal): Promise<RobotOutcome> {
  const contact = await remote.contact(task.host.spec);
  const before = situationOf(task, goal, remote.now());
  const progress = judgeRescue(before, contact.sighting);
  const at = stillIn("outside", before, progress);
  if (!at) return conclude(remote, task, progress);
  const aim = (): Promise<Result<unknown>> => remote.api.armRescue(task.server.id, remote.key);
  return pass(remote, task, at, contact, { phase: "entering", patienceMs, aim });
}

export async function leaveRescue(remote: Remote, task: RobotTask, nodeReady: boolean): Promise<RobotOutcome> {
  const contact = await remote.contact(task.host.spec);
  const before = situationOf(task, "install", remote.now());
  const progress = judgeLeaving(before, await remote.signOfLife(task.host.spec, contact.sighting, nodeReady));
  const at = stillIn("written", before, progress);
  if (!at) return conclude(remote, task, progress);
  const aim = (): Promise<Result<unknown>> => remote.api.disarmRescue(task.server.id);
  return pass(remote, task, at, contact, { phase: "leaving", patienceMs: bootMs, aim });
}
