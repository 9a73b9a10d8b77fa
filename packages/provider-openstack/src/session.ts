import type { Change, CloudSession, Connection, ServerTask } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import { type Done, editMetadata, mergeMetadata, power, reboot, refusedByLock, remove } from "./actions.ts";
import { Catalog } from "./catalog.ts";
import { openClient } from "./client.ts";
import { create } from "./create.ts";
import { blockFor, diff } from "./diff.ts";
import { handOver, keepNamed, sweep } from "./floating-ip-marks.ts";
import { updateFloatingIp } from "./floating-ip-update.ts";
import { markUpdate, withHostKeys, withoutOurs } from "./metadata.ts";
import { objectSessions } from "./objects/index.ts";
import { type Context, list, read, readRaw } from "./observe.ts";
import { setSecurityGroups } from "./ports.ts";
import { reasonFiller } from "./reasons.ts";
import { withIds } from "./references.ts";
import type { OpenStackSettings } from "./schema.ts";
import type { OpenStackShape } from "./servers.ts";
import { sizeOf } from "./sizes.ts";
import { aliases } from "./spellings.ts";
import { Strays } from "./strays.ts";
import { verify } from "./verify.ts";

type Task = ServerTask<OpenStackShape>;

/** The addresses go first: once the server's mark has changed, nothing tells whose they were. */
async function remark(context: Context, task: Task, mark: Task["mark"] | undefined): Promise<Done> {
  const { server } = task;
  const refusal = refusedByLock(server, "set metadata");
  if (refusal) return refusal;
  const handed = await handOver(context, task, mark);
  if (!handed.ok) return failed(handed.fault);
  return mark
    ? mergeMetadata(context, server, markUpdate(mark, server.mark))
    : editMetadata(context, server, withoutOurs);
}

/** Security groups come before the floating IP, so that a server is never exposed with its old rules. */
async function update(context: Context, task: Task, changes: readonly Change[]): Promise<Done> {
  const { server, host } = task;
  // The server may be newer than the changes.
  const left = diff(task);
  const due = (name: string): boolean => [changes, left].every((some) => some.some(({ field }) => field === name));
  const refusal = refusedByLock(server, "update server");
  if (refusal) return refusal;
  if (due("securityGroups")) return setSecurityGroups(context, server.id, withIds(host).securityGroups ?? []);
  if (due("metadata")) return editMetadata(context, server, (present) => withHostKeys(present, host.spec.metadata));
  return due("floatingIP") ? updateFloatingIp(context, task) : { kind: "accepted" };
}

async function deleteServer(context: Context, task: Task): Promise<Done> {
  const kept = await keepNamed(context, task);
  return kept.ok ? remove(context, task.server) : failed(kept.fault);
}

export async function openSession(
  connection: Connection<OpenStackSettings>,
): Promise<Result<CloudSession<OpenStackShape>>> {
  const client = await openClient(connection);
  if (!client.ok) return client;
  const catalog = new Catalog(client.value, connection.clock);
  const withReasons = reasonFiller((id) => readRaw(client.value, id));
  const context: Context = {
    ...client.value,
    clock: connection.clock,
    catalog,
    withReasons,
    strays: new Strays(connection.clock),
    settings: connection.settings,
  };
  return ok({
    list: () => list(context),
    read: (id) => read(context, id),
    create: (task) => create(context, task),
    delete: (task) => deleteServer(context, task),
    sweep: (task) => sweep(context, task),
    mark: (task) => remark(context, task, task.mark),
    unmark: (task) => remark(context, task, undefined),
    power: ({ server }, on) => power(context, server, on),
    reboot: ({ server }) => reboot(context, server),
    update: (task, changes) => update(context, task, changes),
    verify: (host, replaces) => verify(context, host, replaces),
    aliases: (task) => aliases(context, task),
    describe: async (server) => ok(blockFor(server)),
    sizeOf: (spec) => sizeOf(catalog, spec),
    objects: objectSessions(context),
    close: context.close,
  });
}
