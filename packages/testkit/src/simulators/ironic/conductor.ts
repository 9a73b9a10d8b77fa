import type { Clock } from "@hostwright/core";
import { Agenda } from "../agenda.ts";
import type { Deed } from "../simulator.ts";
import { admit, admitPower } from "./admission.ts";
import { bmcInventoryOf, erase, findsNode, imageProblem, inventoryOf, runSteps } from "./agent.ts";
import { inspectsOutOfBand } from "./drivers.ts";
import { refreshCache, runBmcSteps } from "./firmware.ts";
import { type IronicSettings, type Json, type NodeRecord, timestamp, truthOf } from "./model.ts";

/** `shutdown` is a soft change of power, which the running system has to obey. */
export type IronicStep =
  "verify" | "inspect" | "adopt" | "clean" | "configure" | "deploy" | "service" | "teardown" | "power" | "shutdown";

/** `hold` keeps the node's lock until the script changes. `wait` leaves a clean or deploy waiting for its agent. */
export type IronicBehaviour = "fail" | "hold" | "wait";

interface Work {
  readonly step: IronicStep;
  /** The state in which the lock is given up while the agent works. */
  readonly waitState?: string;
  /** The work itself, which says why if it fails. */
  attempt?(): string | undefined;
  succeed(): void;
  fail(reason: string): void;
}

const lockedMs = 2000;
const agentMs: Partial<Record<IronicStep, number>> = {
  inspect: 90_000,
  clean: 120_000,
  configure: 120_000,
  deploy: 240_000,
  service: 360_000,
};

function bmcProblem({ fields, machine }: NodeRecord): string | undefined {
  const entry = (suffix: string): unknown =>
    Object.entries(fields.driver_info).find(([key]) => key.endsWith(suffix))?.[1];
  if (fields.driver !== "fake-hardware" && !entry("_address")) return "the BMC's address is missing from driver_info";
  const refused = machine?.bmcPassword !== undefined && machine.bmcPassword !== entry("_password");
  return refused ? "the BMC refused the login" : undefined;
}

/** Ironic's state machine, and the work behind each verb. */
export class Conductor {
  readonly deeds: Deed[] = [];
  readonly failures = { deploy: 0, clean: 0 };
  readonly settings: IronicSettings = {};
  /** Inspection gives the node a port for each MAC address that it finds. */
  onMacFound: (node: NodeRecord, mac: string) => void = () => {};
  readonly #agenda = new Agenda();
  instant: boolean;
  readonly #scripts = new Map<string, IronicBehaviour | undefined>();
  readonly #held: (() => void)[] = [];
  readonly #clock: Clock;
  /** The time of the event that is being caught up on. */
  #eventAt: number | undefined;

  constructor(clock: Clock, instant: boolean) {
    this.#clock = clock;
    this.instant = instant;
  }

  get now(): number {
    return this.#eventAt ?? this.#clock.now();
  }

  catchUp(): void {
    this.#agenda.runUntil(this.#clock.now());
    this.#eventAt = undefined;
  }

  record(kind: Deed["kind"], node: NodeRecord): void {
    this.deeds.push({ at: this.now, kind, serverId: node.fields.uuid, server: truthOf(node) });
  }

  script(key: string, step: IronicStep, behaviour: IronicBehaviour | undefined): void {
    this.catchUp();
    this.#scripts.set(`${step} ${key}`, behaviour);
    for (const resume of this.#held.splice(0)) resume();
  }

  provision(node: NodeRecord, body: Json): void {
    const verb = String(body.target);
    admit(node, verb);
    if (verb === "manage" && node.fields.provision_state !== "enroll") this.#enter(node, "manageable");
    else if (verb === "manage") this.#verify(node);
    else if (verb === "provide") this.#clean(node, "clean");
    else if (verb === "clean") this.#clean(node, "configure", body.clean_steps as Json[]);
    else if (verb === "service") this.#service(node, body.service_steps as Json[]);
    else if (verb === "inspect") this.#inspect(node);
    else if (verb === "adopt") this.#adopt(node);
    else if (verb === "deleted") this.#tearDown(node);
    else if (verb === "abort") this.#failIn(node, "clean failed", "By request, the clean operation was aborted");
    else this.#deploy(node, body.configdrive as Json | undefined);
  }

  power(node: NodeRecord, target: string): void {
    const { fields } = node;
    admitPower(node, target);
    // Over Redfish, Ironic only checks that the machine is on after a soft reboot.
    const unchecked = target === "soft rebooting" && /^(redfish|idrac)$/.test(fields.driver);
    if (unchecked && this.#behaviour(node, "shutdown") === "fail") return;
    this.record(target.endsWith("rebooting") ? "reset" : "power", node);
    const on = !target.endsWith("off");
    Object.assign(fields, { target_power_state: on ? "power on" : "power off", last_error: null });
    this.#run(node, {
      step: "power",
      attempt: () => (target.startsWith("soft") ? this.#problem(node, "shutdown") : undefined),
      succeed: () => {
        this.setPower(node, on);
        node.fields.target_power_state = null;
      },
      fail: (reason) => {
        node.fields.last_error = `Failed to change power state to '${fields.target_power_state}' by '${target}': ${reason}`;
        node.fields.target_power_state = null;
      },
    });
  }

  setPower(node: NodeRecord, wanted: boolean): void {
    const on = wanted || (node.fields.disable_power_off === true && node.machine?.powered === true);
    if (node.machine) Object.assign(node.machine, { powered: on, inRamdisk: false });
    node.fields.power_state = on ? "power on" : "power off";
  }

  /** Boots the rescue ramdisk, or the machine's own system again. The disks stay as they are. */
  rescue(node: NodeRecord, on: boolean): void {
    if (!on) Object.assign(node.fields, { maintenance: false, maintenance_reason: null, fault: null });
    this.#enter(node, on ? "rescue" : "active");
    this.setPower(node, true);
  }

  /** The end of a service step, such as a firmware update, that went wrong. */
  failService(node: NodeRecord, reason: string): void {
    this.#failService(
      node,
      `Node ${node.fields.uuid} failed step {'step': 'update', 'interface': 'firmware'}: ${reason}`,
    );
  }

  /** The machine stays as it is, in case it is writing firmware. */
  #failService(node: NodeRecord, error: string): void {
    Object.assign(node.fields, { maintenance: true, fault: "service failure", maintenance_reason: error });
    node.fields.target_provision_state = "active";
    this.#failIn(node, "service failed", error);
  }

  #enter(node: NodeRecord, state: string, target: string | null = null): void {
    node.epoch++;
    const changes = {
      provision_state: state,
      target_provision_state: target,
      provision_updated_at: timestamp(this.now),
    };
    Object.assign(node.fields, changes);
  }

  #begin(node: NodeRecord, state: string, target: string, work: Work): void {
    this.#enter(node, state, target);
    node.fields.last_error = null;
    this.#run(node, work);
  }

  #failIn(node: NodeRecord, state: string, error: string): void {
    this.#enter(node, state, state.endsWith("failed") ? node.fields.target_provision_state : null);
    node.fields.last_error = error;
    node.history.push({
      uuid: `event-${node.history.length}`,
      created_at: timestamp(this.now),
      severity: "ERROR",
      event: error,
    });
  }

  /** Every change of power clears `last_error`, even that which follows a failure. */
  #powerOffAfterFailure(node: NodeRecord): void {
    this.setPower(node, false);
    node.fields.last_error = null;
  }

  #after(node: NodeRecord, ms: number, happen: () => void): void {
    const { epoch } = node;
    const at = this.now + (this.instant ? 0 : ms);
    this.#agenda.add(at, () => {
      this.#eventAt = at;
      if (node.epoch === epoch && !node.removed) happen();
    });
  }

  #behaviour({ fields, machine }: NodeRecord, step: IronicStep): IronicBehaviour | undefined {
    if (this.#scripts.size === 0) return undefined;
    return [fields.uuid, fields.name, machine?.mac].map((key) => this.#scripts.get(`${step} ${key}`)).find(Boolean);
  }

  #problem(node: NodeRecord, step: IronicStep): string | undefined {
    if (this.#behaviour(node, step) === "fail") return `scripted ${step} failure`;
    if ((step === "deploy" || step === "clean") && this.failures[step] > 0) {
      this.failures[step]--;
      return `scripted ${step} failure`;
    }
    if (step in agentMs && !node.machine) return `Node ${node.fields.uuid} does not have any port associated with it`;
    return step === "adopt" ? undefined : bmcProblem(node);
  }

  #run(node: NodeRecord, work: Work): void {
    const finish = (): void => {
      const lost = work.waitState && !findsNode(node) ? "Timeout reached while waiting for callback" : undefined;
      const problem = this.#problem(node, work.step) ?? lost ?? work.attempt?.();
      if (problem) work.fail(problem);
      else work.succeed();
    };
    const proceed = (): void => {
      const behaviour = this.#behaviour(node, work.step);
      if (behaviour === "hold") {
        this.#held.push(proceed);
        return;
      }
      node.fields.reservation = null;
      if (work.waitState === undefined) {
        finish();
        return;
      }
      this.#enter(node, work.waitState, node.fields.target_provision_state);
      if (behaviour !== "wait") this.#after(node, agentMs[work.step] ?? 0, finish);
    };
    node.fields.reservation = "conductor-1";
    this.#after(node, lockedMs, proceed);
  }

  /** Boots the agent, which begins to write. */
  #overwrite(node: NodeRecord, kind: "wipe" | "install"): void {
    const writes = !node.machine || findsNode(node);
    this.record(writes ? kind : "reset", node);
    if (node.machine && writes)
      Object.assign(node.machine, { disks: "partial", image: undefined, userData: undefined });
    this.setPower(node, true);
  }

  #verify(node: NodeRecord): void {
    this.#begin(node, "verifying", "manageable", {
      step: "verify",
      succeed: () => {
        node.fields.power_state = node.machine?.powered ? "power on" : "power off";
        refreshCache(node);
        this.#enter(node, "manageable");
      },
      fail: (reason) =>
        this.#failIn(node, "enroll", `Failed to get power state for node ${node.fields.uuid}. Error: ${reason}`),
    });
  }

  #inspect(node: NodeRecord): void {
    const inBand = !inspectsOutOfBand(node.fields);
    if (inBand) {
      this.record("reset", node);
      this.setPower(node, true);
    }
    Object.assign(node.fields, { inspection_started_at: timestamp(this.now), inspection_finished_at: null });
    this.#begin(node, "inspecting", "manageable", {
      step: "inspect",
      waitState: inBand ? "inspect wait" : undefined,
      succeed: () => {
        if (node.machine) {
          if (inBand) node.inventory = inventoryOf(node.machine);
          else if (!this.settings.bmcInventoryLost) node.inventory = bmcInventoryOf(node.machine);
          this.onMacFound(node, node.machine.mac);
        }
        Object.assign(node.fields, { inspection_started_at: null, inspection_finished_at: timestamp(this.now) });
        if (inBand) this.setPower(node, false);
        this.#enter(node, "manageable");
      },
      fail: (reason) => {
        node.fields.inspection_started_at = null;
        if (inBand) this.setPower(node, false);
        this.#failIn(node, "inspect failed", reason);
      },
    });
  }

  #adopt(node: NodeRecord): void {
    this.#begin(node, "adopting", "active", {
      step: "adopt",
      succeed: () => this.#enter(node, "active"),
      fail: (reason) => {
        node.fields.power_state = null;
        this.#failIn(node, "adopt failed", `Error while attempting to adopt node ${node.fields.uuid}: ${reason}.`);
      },
    });
  }

  #clean(node: NodeRecord, step: "clean" | "configure", steps: readonly Json[] = []): void {
    const end = step === "configure" || node.fields.retired ? "manageable" : "available";
    if (step === "clean" && node.fields.automated_clean === false) {
      this.#enter(node, end);
      return;
    }
    this.#overwrite(node, "wipe");
    refreshCache(node);
    let bmcError: string | undefined;
    this.#begin(node, "cleaning", end, {
      step,
      waitState: "clean wait",
      attempt: () => {
        bmcError = runBmcSteps(node, steps);
        return bmcError ?? (node.machine && runSteps(node.machine, node, steps));
      },
      succeed: () => {
        refreshCache(node);
        if (node.machine && step === "clean") {
          erase(node.machine, node);
          node.machine.disks = "clean";
        }
        this.setPower(node, false);
        this.#enter(node, end);
      },
      // Ironic leaves the machine on, in case it is writing firmware.
      fail: (reason) => {
        const error =
          bmcError ??
          `Agent returned error for clean step {'step': '${step}'} on node ${node.fields.uuid} : ${reason}.`;
        const maintenance_reason = node.fields.maintenance_reason ?? error;
        Object.assign(node.fields, { maintenance: true, fault: "clean failure", maintenance_reason });
        this.#failIn(node, "clean failed", error);
        if (this.settings.powerOffAfterFailedClean) this.#powerOffAfterFailure(node);
      },
    });
  }

  /** Cuts the power at once, boots the agent, and boots the machine's own system again after the last step. */
  #service(node: NodeRecord, steps: readonly Json[]): void {
    this.record("reset", node);
    refreshCache(node);
    this.setPower(node, true);
    if (node.machine) node.machine.inRamdisk = true;
    this.#begin(node, "servicing", "active", {
      step: "service",
      waitState: "service wait",
      attempt: () => runBmcSteps(node, steps),
      succeed: () => {
        this.setPower(node, true);
        refreshCache(node);
        this.#enter(node, "active");
      },
      fail: (reason) => this.#failService(node, reason),
    });
  }

  #deploy(node: NodeRecord, configdrive: Json | undefined): void {
    this.#overwrite(node, "install");
    const image = node.fields.instance_info.image_source;
    if (configdrive) node.fields.instance_info.configdrive = configdrive;
    this.#begin(node, "deploying", "active", {
      step: "deploy",
      waitState: "wait call-back",
      attempt: () => imageProblem(node),
      succeed: () => {
        if (node.machine) Object.assign(node.machine, { disks: "system", image, userData: configdrive?.user_data });
        this.setPower(node, true);
        this.#enter(node, "active");
      },
      fail: (reason) => {
        this.#failIn(node, "deploy failed", `Deploy step deploy.write_image failed: ${reason}`);
        this.#powerOffAfterFailure(node);
      },
    });
  }

  #tearDown(node: NodeRecord): void {
    Object.assign(node.fields, { instance_info: {}, instance_uuid: null });
    this.#begin(node, "deleting", "available", {
      step: "teardown",
      succeed: () => {
        this.#clean(node, "clean");
        if (!node.fields.reservation) this.setPower(node, false);
      },
      fail: (reason) => this.#failIn(node, "error", `Failed to tear down: ${reason}`),
    });
  }
}
