import type { Clock } from "@hostwright/core";
import { fault, type Result } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import type { Api } from "./api.ts";
import { type IronicOutcome, type IronicTask, outcomeOf, waiting } from "./context.ts";
import { hasCode } from "./errors.ts";
import { personsMaintenance } from "./maintenance.ts";
import { type IronicServer, powerFailure } from "./node.ts";

export const shutdownSeconds = 180;
const maintenanceRetryMs = 10_000;
/** A reboot that was sent longer ago has ended, and belongs to an earlier request. */
export const longestRebootMs = 600_000;
const rebooting = waiting("the node is rebooting", 3000);

function inMaintenance({ server, memory }: IronicTask): IronicOutcome | undefined {
  const message = personsMaintenance(server.details, memory);
  return message === undefined ? undefined : waiting(message, maintenanceRetryMs);
}

/**
 * Over Redfish, Ironic calls a soft reboot a success as long as the machine is on, though the BMC refused it or the
 * system ignored it. A shutdown can be seen.
 */
function softReboot({ status, details }: IronicServer): string | undefined {
  if (status !== "active") return undefined;
  return /^(redfish|idrac)$/.test(details.driver) && !details.staysOn ? "soft power off" : "soft rebooting";
}

export class Power {
  readonly #api: Api;
  readonly #clock: Clock;
  /** The nodes that are being rebooted: in which provision state, and until when that may take. */
  readonly #bouncing = new Map<string, { readonly status: string; readonly until: number }>();

  constructor(api: Api, clock: Clock) {
    this.#api = api;
    this.#clock = clock;
  }

  /** A machine is not called off in the middle of its reboot, since that would cancel the rest of it. */
  show(server: IronicServer): IronicServer {
    const reboot = this.#bouncing.get(server.id);
    const bouncing = server.power === "off" && reboot?.status === server.status && this.#clock.now() < reboot.until;
    return bouncing ? { ...server, power: "unknown" } : server;
  }

  /** A running system is asked to shut down. If it cannot be asked, or did not listen last time, its power is cut. */
  async set(task: IronicTask, on: boolean): Promise<IronicOutcome> {
    const { id, status, details } = task.server;
    const obstacle = inMaintenance(task);
    if (obstacle) return obstacle;
    if (!on && details.staysOn) {
      return failed(
        fault("InvalidSpec", "change power", "the node has disable_power_off, so Ironic will not power it off"),
      );
    }
    this.#bouncing.delete(id);
    const earlier = powerFailure(details);
    const soft = !on && status === "active" && !earlier ? "soft power off" : undefined;
    const [result] = await this.#change(id, soft, on ? "power on" : "power off");
    // Ironic accepts every attempt, so the last one's failure is reported now, which also slows the next.
    const outcome = result.ok && earlier ? failed(earlier) : outcomeOf(result);
    return task.memory?.reboot ? { ...outcome, memory: { ...task.memory, reboot: undefined } } : outcome;
  }

  /**
   * Ironic accepts every reboot, and tells only later whether it happened. So this waits, over several calls, and cuts
   * the power of a system that did not listen.
   */
  async reboot(task: IronicTask, resumed = true): Promise<IronicOutcome> {
    const { server, memory } = task;
    // What is left of a reboot that a crash cut short says nothing of this one.
    const sent = resumed ? memory?.reboot : undefined;
    if (!sent || this.#clock.now() - sent.at > longestRebootMs)
      return this.#advance(task, softReboot(server), "rebooting");
    const read = await this.#api.readNode(server.id);
    if (!read.ok) return outcomeOf(read);
    const current = read.value.kind === "present" ? read.value.server : undefined;
    if (!current || current.details.changingPower) return rebooting;
    const failure = powerFailure(current.details);
    const next = (target: string): Promise<IronicOutcome> =>
      this.#advance({ ...task, server: current }, undefined, target);
    // A machine that is still on has not shut down, even if this login is not shown the error.
    if (sent.target === "soft power off") return next(current.power === "off" ? "power on" : "rebooting");
    if (sent.target === "soft rebooting" && failure) return next("rebooting");
    this.#bouncing.delete(server.id);
    const outcome: IronicOutcome = failure ? failed(failure) : { kind: "accepted", server: current };
    return { ...outcome, memory: { ...memory, reboot: undefined } };
  }

  async #advance(task: IronicTask, soft: string | undefined, hard: string): Promise<IronicOutcome> {
    const obstacle = inMaintenance(task);
    if (obstacle) return obstacle;
    const [result, target] = await this.#change(task.server.id, soft, hard);
    if (!result.ok) return outcomeOf(result);
    const at = this.#clock.now();
    this.#bouncing.set(task.server.id, { status: task.server.status, until: at + (shutdownSeconds + 60) * 1000 });
    return { ...rebooting, memory: { ...task.memory, reboot: { at, target } } };
  }

  /** Sends the soft request if there is one and the driver knows it, or else the hard. Gives the one that it sent. */
  async #change(id: string, soft: string | undefined, hard: string): Promise<[Result<true>, string]> {
    if (soft) {
      const asked = await this.#api.setPower(id, { target: soft, timeout: shutdownSeconds });
      if (asked.ok || !hasCode(asked.fault, "UnsupportedPowerState")) return [asked, soft];
    }
    return [await this.#api.setPower(id, { target: hard }), hard];
  }
}
