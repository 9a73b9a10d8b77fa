import {
  type Aliases,
  type CloudSession,
  type Connection,
  type CreateTask,
  type Listing,
  type MachineSize,
  type Outcome,
  type Reading,
  type Replacing,
  type Subject,
  sameMark,
  second,
} from "@hostwright/core";
import { type Fault, fault, ok, type Result } from "@hostwright/errors";
import { type Call, failed, path } from "@hostwright/provider-kit";
import { create } from "./create.ts";
import type { Device, DeviceTask, EquinixDetails, EquinixShape } from "./devices.ts";
import { codes } from "./errors.ts";
import { verifyPlacements, verifySystem } from "./offers.ts";
import { Project } from "./project.ts";
import type { EquinixSpec } from "./schema.ts";
import { sizeOfPlan } from "./sizes.ts";
import { SshKeys } from "./ssh-keys.ts";
import { isOwnTag, type Tags, withHostTags, withMark } from "./tags.ts";
import { Transitions } from "./transitions.ts";

type DeviceOutcome = Outcome<EquinixShape>;

const busyRetryMs = 30 * second;

function refused(refusal: Fault): DeviceOutcome {
  return refusal.code === codes.busy
    ? { kind: "waiting", message: refusal.message, retryMs: busyRetryMs }
    : failed(refusal);
}

function locked(operation: string): DeviceOutcome {
  return failed(fault("Conflict", operation, "the device is locked. Hostwright never unlocks one; do so at Equinix"));
}

function action(operation: string, { id }: Device, json: object): Call {
  return { operation, method: "POST", path: path`/devices/${id}/actions`, json };
}

class EquinixSession implements CloudSession<EquinixShape> {
  readonly #project: Project;
  readonly #keys: SshKeys;
  readonly #transitions: Transitions;

  constructor(project: Project, { clock }: Connection) {
    this.#project = project;
    this.#keys = new SshKeys(project, clock);
    this.#transitions = new Transitions(clock);
  }

  async list(): Promise<Result<Listing<EquinixDetails>>> {
    const devices = await this.#project.list();
    if (!devices.ok) return devices;
    return ok({
      ...devices.value,
      servers: devices.value.servers.map((device) => this.#transitions.qualify(device)),
    });
  }

  async read(id: string): Promise<Result<Reading<EquinixDetails>>> {
    const reading = await this.#project.read(id);
    if (!reading.ok || reading.value.kind === "gone") return reading;
    return ok({ kind: "present", server: this.#transitions.qualify(reading.value.server) });
  }

  create(task: CreateTask<EquinixShape>): Promise<DeviceOutcome> {
    return create(this.#project, this.#keys, task);
  }

  async delete({ server }: DeviceTask): Promise<DeviceOutcome> {
    const operation = "delete device";
    if (server.protection) return locked(operation);
    if (server.status === "deprovisioning") return { kind: "accepted" };
    const outcome = await this.#start(
      { operation, method: "DELETE", path: path`/devices/${server.id}` },
      server,
      "deleting",
    );
    if (outcome.kind !== "failed") return outcome;
    if (outcome.fault.code === codes.notFound) return { kind: "accepted" };
    if (outcome.fault.code !== codes.forbidden) return outcome;
    const reading = await this.#project.askProjectAbout(server.id);
    if (!reading.ok) return failed(reading.fault);
    return reading.value.kind === "gone" ? { kind: "accepted" } : outcome;
  }

  /** A reinstall takes no user data, so that is stored first. */
  async rebuild(task: DeviceTask): Promise<DeviceOutcome> {
    const operation = "reinstall device";
    const {
      host: { spec },
      server,
    } = task;
    if (server.protection) return locked(operation);
    const data = await task.bootData();
    if (!data.ok) return failed(data.fault);
    const userdata = data.value.userData ?? "";
    const stored = await this.#put(server, { userdata, ipxe_script_url: spec.ipxeScriptUrl ?? "" }, userdata);
    if (stored.kind !== "accepted") return stored;
    const json = {
      type: "reinstall",
      operating_system: spec.operatingSystem,
      ipxe_script_url: spec.ipxeScriptUrl,
      preserve_data: spec.preserveData ?? false,
    };
    return this.#start({ ...action(operation, server, json), sensitive: [userdata] }, server, "busy");
  }

  mark(task: DeviceTask): Promise<DeviceOutcome> {
    return this.#edit(task, (tags) => ({ tags: withMark(tags, task.mark) }));
  }

  unmark(task: DeviceTask): Promise<DeviceOutcome> {
    return this.#edit(task, (tags) => ({ tags: tags.filter((tag) => !isOwnTag(tag)) }));
  }

  update(task: DeviceTask): Promise<DeviceOutcome> {
    const { spec } = task.host;
    return this.#edit(task, (tags) => ({
      tags: withHostTags(tags, spec.tags),
      always_pxe: spec.alwaysPxe,
      billing_cycle: spec.billingCycle,
      description: spec.description,
    }));
  }

  async power({ server }: DeviceTask, on: boolean): Promise<DeviceOutcome> {
    const wanted = on ? "on" : "off";
    if (server.power === wanted) return { kind: "accepted" };
    return this.#start(action(`power ${wanted} device`, server, { type: `power_${wanted}` }), server, "busy");
  }

  reboot({ server }: DeviceTask): Promise<DeviceOutcome> {
    return this.#start(action("reboot device", server, { type: "reboot" }), server);
  }

  async verify({ spec }: Subject<EquinixShape>, replaces?: Replacing<EquinixShape>): Promise<Result<void>> {
    // A device of a plan that is no longer sold can still be reinstalled.
    if (replaces?.by === "rebuild")
      return verifySystem(this.#project, spec.operatingSystem, replaces.server.details.plan);
    const keys = await this.#keys.resolve(spec.sshKeys);
    const placed = keys.ok ? await verifyPlacements(this.#project, spec, replaces?.server) : keys;
    return placed.ok ? verifySystem(this.#project, spec.operatingSystem, spec.plan) : placed;
  }

  sizeOf({ plan }: EquinixSpec): Promise<Result<MachineSize>> {
    return sizeOfPlan(this.#project, plan);
  }

  async aliases({ host }: DeviceTask): Promise<Result<Aliases>> {
    return host.spec.sshKeys?.length ? this.#keys.aliases() : ok({});
  }

  async describe({ details, location }: Device): Promise<Result<Partial<EquinixSpec>>> {
    const { plan, operatingSystem, reservation, alwaysPxe } = details;
    return ok({
      plan,
      operatingSystem,
      metro: location,
      ...(reservation && { reservation }),
      ...(alwaysPxe && { alwaysPxe }),
    });
  }

  close(): Promise<void> {
    return this.#project.http.close();
  }

  /** A request that Equinix answers with no body. Anything else with a 2xx status is a proxy's. */
  async #start(call: Call, device: Device, meanwhile?: "busy" | "deleting"): Promise<DeviceOutcome> {
    const sent = await this.#project.http.send(call, ({ status }) => status === 202 || status === 204 || undefined);
    if (meanwhile && (sent.ok || sent.fault.class === "OutcomeUnknown")) this.#transitions.expect(device, meanwhile);
    return sent.ok ? { kind: "accepted" } : refused(sent.fault);
  }

  async #put({ id }: Device, json: object, secret?: string): Promise<DeviceOutcome> {
    const call = {
      operation: "update device",
      method: "PUT",
      path: path`/devices/${id}`,
      json,
      sensitive: [secret],
    } as const;
    const put = await this.#project.device(call);
    return put.ok ? { kind: "accepted", server: this.#transitions.qualify(put.value) } : refused(put.fault);
  }

  /** The list of tags is replaced whole, so it is read afresh lest somebody's new one be lost. */
  async #edit({ server, mark }: DeviceTask, fields: (tags: Tags) => object): Promise<DeviceOutcome> {
    const conflict = (message: string): DeviceOutcome => failed(fault("Conflict", "update device", message));
    const reading = await this.#project.read(server.id);
    if (!reading.ok) return failed(reading.fault);
    if (reading.value.kind === "gone") return conflict("the device is gone");
    const { mark: present, details } = reading.value.server;
    if (present && !sameMark(present, server.mark) && !sameMark(present, mark)) {
      return conflict(`it has just been marked for ${present.host} of fleet ${present.fleet}`);
    }
    return this.#put(server, fields(present ? withMark(details.tags, present) : details.tags));
  }
}

export async function connect(connection: Connection): Promise<Result<CloudSession<EquinixShape>>> {
  const project = Project.open(connection);
  return project.ok ? ok(new EquinixSession(project.value, connection)) : project;
}
