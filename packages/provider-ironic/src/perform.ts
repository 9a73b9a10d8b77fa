import { digest, type ServerTask } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { secretIsStale } from "./assess.ts";
import { configDriveOf } from "./config-drive.ts";
import { type Context, type IronicOutcome, outcomeOf, take, waiting } from "./context.ts";
import { hasCode } from "./errors.ts";
import { hardwareOf } from "./hardware.ts";
import { type Patch, setAll } from "./json-patch.ts";
import { personsMaintenance, removalReason } from "./maintenance.ts";
import type { IronicServer, Node } from "./node.ts";
import { patchBefore } from "./patches.ts";
import { hintsDigest, identityOf } from "./root-device.ts";
import { cleanStepsOf, configurationDigest, instanceInfoOf, logicalDiskOf } from "./settings.ts";
import type { IronicShape, Memory, Step } from "./shape.ts";
import { updateNode } from "./update.ts";

type Task = ServerTask<IronicShape>;

const verbs = {
  manage: { operation: "manage node", target: "manage" },
  inspect: { operation: "inspect node", target: "inspect" },
  provide: { operation: "clean node", target: "provide" },
  undeploy: { operation: "tear down node", target: "deleted" },
  adopt: { operation: "adopt node", target: "adopt" },
};

function remembering(task: Task, outcome: IronicOutcome, learnt: Memory): IronicOutcome {
  if (outcome.kind !== "accepted" || Object.keys(learnt).length === 0) return outcome;
  return { ...outcome, memory: { ...task.memory, ...learnt } };
}

/** Updates the node for a step, then sends the step's own request. */
async function prepared(
  context: Context,
  task: Task,
  step: Step,
  request: { patch?: Patch; learnt?: Memory; send(server: IronicServer): Promise<Result<IronicServer | true>> },
): Promise<IronicOutcome> {
  const stale = secretIsStale({ ...task, secretsDigest: step.secretsDigest });
  const patch = [...patchBefore(task, step), ...(request.patch ?? [])];
  const updated = await updateNode(context, task, { patch, secretIsStale: stale });
  const outcome = outcomeOf(updated.ok ? await request.send(updated.value) : updated);
  return remembering(task, outcome, {
    ...(stale && { secrets: step.secretsDigest }),
    ...(task.memory?.failure && { failure: undefined }),
    ...request.learnt,
  });
}

async function sendVerb(context: Context, task: Task, step: Step, kind: keyof typeof verbs): Promise<IronicOutcome> {
  const { operation, target } = verbs[kind];
  const { id, status } = task.server;
  const send = (): Promise<Result<true>> => context.api.provision(operation, id, { target });
  if (kind === "undeploy" || kind === "adopt") context.sent.instanceInfo.delete(id);
  // A node takes no update in the middle of a deploy.
  if (status === "wait call-back") return outcomeOf(await send());
  const learnt = kind === "inspect" ? { inspectionDue: undefined, inspectedAt: undefined, hardware: undefined } : {};
  return prepared(context, task, step, { send, learnt });
}

async function deploy(context: Context, task: Task, step: Step & { kind: "deploy" }): Promise<IronicOutcome> {
  const { host, server, memory } = task;
  const bootData = await task.bootData();
  if (!bootData.ok) return outcomeOf(bootData);
  const configdrive = configDriveOf(server.id, host.hostname, bootData.value);
  if (!configdrive.ok) return outcomeOf(configdrive);

  const instanceInfo = instanceInfoOf(host.spec, step.root);
  const current = take(context.sent.instanceInfo, server.id) === digest(server.id, instanceInfo);
  const disk = memory?.hardware?.disks && step.root && identityOf(step.root);
  const body = { target: "active", configdrive: configdrive.value };
  const sensitive = [bootData.value.userData, bootData.value.networkData];
  return prepared(context, task, step, {
    patch: current ? [] : setAll("", { instance_info: instanceInfo }),
    learnt: disk && { root: { hints: hintsDigest(host.spec), disk } },
    send: () => context.api.provision("deploy node", server.id, body, { sensitive }),
  });
}

function configure(context: Context, task: Task, step: Step): Promise<IronicOutcome> {
  const { api } = context;
  const { spec } = task.host;
  const volumes = spec.raid?.volumes ?? [];
  return prepared(context, task, step, {
    learnt: {
      configured: configurationDigest(spec, task.server.details),
      ...(spec.raid && { inspectionDue: true, hardware: undefined, root: undefined }),
    },
    async send({ id }) {
      const set = volumes.length > 0 ? await api.setRaid(id, { logical_disks: volumes.map(logicalDiskOf) }) : ok(true);
      return set.ok ? api.provision("configure node", id, { target: "clean", clean_steps: cleanStepsOf(spec) }) : set;
    },
  });
}

async function readInventory({ api }: Context, task: Task): Promise<IronicOutcome> {
  const { server } = task;
  const inventory = await api.readInventory(server.id);
  if (!inventory.ok) return outcomeOf(inventory);
  const properties = await api.readFields(server.id, "properties", (json) => (json as Node).properties ?? undefined);
  if (!properties.ok) return outcomeOf(properties);
  const hardware = hardwareOf(inventory.value, properties.value);
  const learnt = { hardware, inspectedAt: server.details.inspectedAt, inspectionDue: undefined };
  return remembering(task, { kind: "accepted", server }, learnt);
}

/** Tried once for each failure: a BMC that refuses must not keep the failed clean from being reported. */
async function quarantine({ api }: Context, { server, memory }: Task): Promise<IronicOutcome> {
  const outcome = outcomeOf(await api.setPower(server.id, { target: "power off" }));
  const failure = { at: server.details.since, words: server.fault?.message ?? server.status };
  const tried = outcome.kind === "accepted" || (outcome.kind === "failed" && outcome.fault.class === "InvalidSpec");
  return tried ? { ...outcome, memory: { ...memory, failure } } : outcome;
}

/** Ironic removes a node in most states only while it is in maintenance. */
async function remove({ api, sent }: Context, { server: { id } }: Task): Promise<Result<true>> {
  sent.access.delete(id);
  sent.instanceInfo.delete(id);
  let removed = await api.deleteNode(id);
  if (!removed.ok && hasCode(removed.fault, "NodeInUse")) {
    const set = await api.setMaintenance(id, removalReason);
    removed = set.ok ? await api.deleteNode(id) : set;
  }
  return !removed.ok && hasCode(removed.fault, "NodeNotFound") ? ok(true) : removed;
}

async function carryOut(context: Context, task: Task, step: Step): Promise<IronicOutcome> {
  switch (step.kind) {
    case "deploy":
      return deploy(context, task, step);
    case "configure":
      return configure(context, task, step);
    case "claim":
      return prepared(context, task, step, { send: async (server) => ok(server) });
    case "readInventory":
      return readInventory(context, task);
    case "quarantine":
      return quarantine(context, task);
    case "powerOff":
      return outcomeOf(await context.api.setPower(task.server.id, { target: "power off" }));
    case "remove":
      return outcomeOf(await remove(context, task));
    default:
      return sendVerb(context, task, step, step.kind);
  }
}

/** A step may have waited out a back-off, in which the node can move on, or a person can take its maintenance over. */
export async function perform(context: Context, task: Task, step: Step): Promise<IronicOutcome> {
  const read = task.server.details.maintenance ? await context.api.readNode(task.server.id) : undefined;
  if (read && !read.ok) return outcomeOf(read);
  const server = read?.value.kind === "present" ? read.value.server : task.server;
  const moved = server.status === step.from ? undefined : `the node has moved on to "${server.status}"`;
  const obstacle = moved ?? personsMaintenance(server.details, task.memory);
  return obstacle ? waiting(obstacle) : carryOut(context, { ...task, server }, step);
}
