import type { Change, Connection, PhysicalSession } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { sortOut } from "@hostwright/provider-kit";
import { Api } from "./api.ts";
import { openClient } from "./client.ts";
import { type Context, type IronicOutcome, outcomeOf, type IronicTask as Task } from "./context.ts";
import { describe } from "./describe.ts";
import { verifyDriver } from "./driver.ts";
import { enrol } from "./enrol.ts";
import { type Patch, setAll } from "./json-patch.ts";
import { markPatch, unmarkPatch } from "./notes.ts";
import { perform } from "./perform.ts";
import { Ports } from "./ports.ts";
import { Power } from "./power.ts";
import type { IronicShape } from "./shape.ts";
import { updateNode } from "./update.ts";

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
  const power = new Power(api, connection.clock);
  return ok({
    async list() {
      const entries = await api.listNodes();
      if (!entries.ok) return entries;
      const [servers, strangers] = sortOut(entries.value);
      return ok({ servers: servers.map((server) => power.show(server)), ...strangers });
    },
    async read(id) {
      const read = await api.readNode(id);
      return read.ok && read.value.kind === "present"
        ? ok({ ...read.value, server: power.show(read.value.server) })
        : read;
    },
    create: async (task) => outcomeOf(await enrol(context, task)),
    perform: (task, step) => perform(context, task, step),
    mark: async (task) =>
      outcomeOf(await api.patchNode(task.server.id, [...markPatch(task.mark), ...renamePatch(task)])),
    unmark: async (task) => outcomeOf(await api.patchNode(task.server.id, unmarkPatch())),
    power: (task, on) => power.set(task, on),
    reboot: (task, resumed) => power.reboot(task, resumed),
    verify: (host) => verifyDriver(api, host.spec),
    update: (task, changes) => update(context, task, changes),
    describe: (server) => describe(api, server),
    close: () => client.value.close(),
  });
}
