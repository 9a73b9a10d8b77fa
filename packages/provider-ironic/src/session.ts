import type { Change, Connection, PhysicalSession, ServerTask } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import { Api } from "./api.ts";
import { openClient } from "./client.ts";
import { type Context, type IronicOutcome, outcomeOf, waiting } from "./context.ts";
import { describe } from "./describe.ts";
import { enrol } from "./enrol.ts";
import { hasCode } from "./errors.ts";
import { type Patch, setAll } from "./json-patch.ts";
import { personsMaintenance } from "./maintenance.ts";
import { powerFailure } from "./node.ts";
import { markPatch, unmarkPatch } from "./notes.ts";
import { perform } from "./perform.ts";
import { Ports } from "./ports.ts";
import type { IronicShape } from "./shape.ts";
import { updateNode } from "./update.ts";

type Task = ServerTask<IronicShape>;

const shutdownSeconds = 180;
const maintenanceRetryMs = 10_000;

async function unlessInMaintenance(
  { server, memory }: Task,
  act: () => Promise<IronicOutcome>,
): Promise<IronicOutcome> {
  const message = personsMaintenance(server.details, memory);
  return message ? waiting(message, maintenanceRetryMs) : act();
}

/** A running system is asked to shut down. If it cannot be asked, or did not listen last time, its power is cut. */
async function powerOff(api: Api, { server }: Task): Promise<Result<true>> {
  if (server.status === "active" && !powerFailure(server.details)) {
    const asked = await api.setPower(server.id, { target: "soft power off", timeout: shutdownSeconds });
    if (asked.ok || !hasCode(asked.fault, "UnsupportedPowerState")) return asked;
  }
  return api.setPower(server.id, { target: "power off" });
}

async function power(api: Api, task: Task, on: boolean): Promise<IronicOutcome> {
  const result = await (on ? api.setPower(task.server.id, { target: "power on" }) : powerOff(api, task));
  // Ironic accepts every attempt, so the last one's failure is reported now, which also slows the next.
  const earlier = powerFailure(task.server.details);
  return result.ok && earlier ? failed(earlier) : outcomeOf(result);
}

async function update(context: Context, task: Task, changes: readonly Change[]): Promise<IronicOutcome> {
  const rotation = changes.find(({ field }) => field === "bmcSecretRef");
  const outcome = outcomeOf(await updateNode(context, task, { patch: [], secretIsStale: rotation !== undefined }));
  if (outcome.kind !== "accepted" || !rotation) return outcome;
  return { ...outcome, memory: { ...task.memory, secrets: String(rotation.to) } };
}

/** Node names are unique, so a renamed Host gives up its old one. */
function renamePatch({ host, server }: Task): Patch {
  return server.name === server.mark?.host && server.name !== host.name ? setAll("", { name: host.hostname }) : [];
}

export async function connect(connection: Connection): Promise<Result<PhysicalSession<IronicShape>>> {
  const client = await openClient(connection);
  if (!client.ok) return client;
  const api = new Api(client.value);
  const sent = { access: new Map(), instanceInfo: new Map() };
  const context: Context = { api, ports: new Ports(api, connection.clock), sent };
  return ok({
    async list() {
      const servers = await api.listNodes();
      return servers.ok ? ok({ servers: servers.value }) : servers;
    },
    read: (id) => api.readNode(id),
    create: async (task) => outcomeOf(await enrol(context, task)),
    perform: (task, step) => perform(context, task, step),
    mark: async (task) =>
      outcomeOf(await api.patchNode(task.server.id, [...markPatch(task.mark), ...renamePatch(task)])),
    unmark: async (task) => outcomeOf(await api.patchNode(task.server.id, unmarkPatch())),
    power: (task, on) => unlessInMaintenance(task, () => power(api, task, on)),
    reboot: (task) =>
      unlessInMaintenance(task, async () => outcomeOf(await api.setPower(task.server.id, { target: "rebooting" }))),
    update: (task, changes) => update(context, task, changes),
    describe: (server) => describe(api, server),
    close: () => client.value.close(),
  });
}
