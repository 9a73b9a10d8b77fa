import { fault, type Result } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import type { Api } from "./api.ts";
import { type IronicOutcome, type IronicTask, outcomeOf, waiting } from "./context.ts";
import { hasCode } from "./errors.ts";
import { personsMaintenance } from "./maintenance.ts";
import { powerFailure } from "./node.ts";

const shutdownSeconds = 180;
const maintenanceRetryMs = 10_000;
const rebootPollMs = 3000;
/** A reboot that was sent longer ago has ended, and belongs to an earlier request. */
const longestRebootMs = 600_000;

function inMaintenance({ server, memory }: IronicTask): IronicOutcome | undefined {
  const message = personsMaintenance(server.details, memory);
  return message === undefined ? undefined : waiting(message, maintenanceRetryMs);
}

/** Asks the running system, if `soft` is set and the driver can. Gives whether it did. */
async function change(api: Api, id: string, target: string, soft: boolean): Promise<[Result<true>, soft: boolean]> {
  const asked = soft ? await api.setPower(id, { target: `soft ${target}`, timeout: shutdownSeconds }) : undefined;
  if (asked && (asked.ok || !hasCode(asked.fault, "UnsupportedPowerState"))) return [asked, true];
  return [await api.setPower(id, { target }), false];
}

/** A running system is asked to shut down. If it cannot be asked, or did not listen last time, its power is cut. */
export async function power(api: Api, task: IronicTask, on: boolean): Promise<IronicOutcome> {
  const { id, status, details } = task.server;
  const obstacle = inMaintenance(task);
  if (obstacle) return obstacle;
  if (!on && details.staysOn) {
    return failed(
      fault("InvalidSpec", "change power", "the node has disable_power_off, so Ironic will not power it off"),
    );
  }
  const earlier = powerFailure(details);
  const [result] = await change(api, id, on ? "power on" : "power off", !on && status === "active" && !earlier);
  // Ironic accepts every attempt, so the last one's failure is reported now, which also slows the next.
  return result.ok && earlier ? failed(earlier) : outcomeOf(result);
}

async function sendReboot(
  api: Api,
  { server, memory }: IronicTask,
  now: number,
  trySoft: boolean,
): Promise<IronicOutcome> {
  const [result, soft] = await change(api, server.id, "rebooting", trySoft);
  if (!result.ok) return outcomeOf(result);
  return { ...waiting("the node is rebooting", rebootPollMs), memory: { ...memory, reboot: { at: now, soft } } };
}

/**
 * Ironic accepts every reboot, and tells only later whether it happened. So this waits, over several calls, and cuts
 * the power of a system that did not listen.
 */
export async function reboot(api: Api, task: IronicTask, now: number): Promise<IronicOutcome> {
  const { server, memory } = task;
  const sent = memory?.reboot;
  if (!sent || now - sent.at > longestRebootMs) {
    return inMaintenance(task) ?? sendReboot(api, task, now, server.status === "active");
  }
  const read = await api.readNode(server.id);
  if (!read.ok) return outcomeOf(read);
  const current = read.value.kind === "present" ? read.value.server : undefined;
  if (!current || current.details.changingPower) return waiting("the node is rebooting", rebootPollMs);
  const failure = powerFailure(current.details);
  if (failure && sent.soft) return inMaintenance({ ...task, server: current }) ?? sendReboot(api, task, now, false);
  const outcome: IronicOutcome = failure ? failed(failure) : { kind: "accepted", server: current };
  return { ...outcome, memory: { ...memory, reboot: undefined } };
}
