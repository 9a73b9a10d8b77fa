import { createHash } from "node:crypto";
import { type CreateTask, digest, isOurs } from "@hostwright/core";
import { type Fault, fail, ok, type Result } from "@hostwright/errors";
import { driverInfoOf } from "./bmc.ts";
import type { Context } from "./context.ts";
import { identityOf } from "./disks.ts";
import { hasCode } from "./errors.ts";
import type { IronicServer } from "./node.ts";
import { extraOf } from "./notes.ts";
import { macConflict } from "./ports.ts";
import { accessNotes, instanceInfoOf, interfaceFields, setupDigest, withBootMode } from "./settings.ts";
import type { IronicShape } from "./shape.ts";
import { keptAsWritten, scopeDigest } from "./wipe-scope.ts";

/** The same at every enrolment, so that the Node's providerID outlives Ironic's database. */
function nodeIdOf({ host: { fleet, spec, common }, handover }: CreateTask<IronicShape>): string {
  const adopted = String(handover ?? common.adopt?.serverId).toLowerCase();
  if (/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(adopted)) return adopted;
  const hex = createHash("sha256").update(`hostwright\n${fleet}\n${spec.bootMac}`).digest("hex");
  // Version 8 is for UUIDs of one's own making.
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}

/** A node that is already there is the answer if an earlier call enrolled it, or if the Host adopts it. */
async function existing(
  { api }: Context,
  { host }: CreateTask<IronicShape>,
  id: string,
  conflict: Fault,
): Promise<Result<IronicServer>> {
  const read = await api.readNode(id);
  if (!read.ok) return read;
  if (read.value.kind === "gone") return fail(conflict);
  const { server } = read.value;
  const adopts = host.common.adopt !== undefined && (host.common.adopt.serverId ?? id) === id;
  const wanted = server.mark ? isOurs(server.mark, host.fleet) && server.mark.host === host.name : adopts;
  return wanted ? ok(server) : fail(conflict);
}

function nodeOf({ host, mark }: CreateTask<IronicShape>, settings: readonly string[]): object {
  const { spec } = host;
  return {
    name: host.hostname,
    driver: spec.driver,
    ...interfaceFields(spec),
    automated_clean: true,
    properties: {
      ...(spec.bootMode && { capabilities: withBootMode(undefined, spec.bootMode) }),
      ...(spec.wipe && { skip_block_devices: keptAsWritten(spec) }),
    },
    extra: extraOf(mark, { ...accessNotes(spec, settings), setup: setupDigest(spec), cleans: scopeDigest(spec) }),
  };
}

export async function enrol(context: Context, task: CreateTask<IronicShape>): Promise<Result<IronicServer>> {
  const { api, ports, sent } = context;
  const { spec } = task.host;
  const info = driverInfoOf(spec, task.secrets);
  if (!info.ok) return info;
  const taken = await ports.findTaken(spec, task.host.common.adopt !== undefined);
  if (!taken.ok) return taken;
  if (taken.value) return existing(context, task, taken.value.nodeId, macConflict(taken.value));

  const uuid = nodeIdOf(task);
  const instanceInfo = instanceInfoOf(spec, spec.rootDevice && identityOf(spec.rootDevice));
  sent.access.delete(uuid);
  sent.instanceInfo.delete(uuid);
  const created = await api.createNode(
    { ...nodeOf(task, info.value.settings), uuid, driver_info: info.value.entries, instance_info: instanceInfo },
    { sensitive: info.value.sensitive, deadline: task.deadline },
  );
  if (!created.ok) return hasCode(created.fault, "Duplicate") ? existing(context, task, uuid, created.fault) : created;

  if (spec.image) sent.instanceInfo.set(uuid, digest(uuid, instanceInfo));
  // The node exists either way. If a port is missing, the step out of `enroll` makes it or says why it cannot.
  if (await ports.createAll(uuid, spec)) sent.access.set(uuid, digest(uuid, info.value.entries));
  return created;
}
