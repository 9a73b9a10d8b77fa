import { digest } from "@hostwright/core";
import { describeFault, ok, type Result } from "@hostwright/errors";
import { secretIsStale } from "./assess.ts";
import { configDriveOf } from "./config-drive.ts";
import { cleanStepsOf, configurationDigest, logicalDiskOf, raidInterfacePatch } from "./configuration.ts";
import {
  type Context,
  type IronicOutcome,
  outcomeOf,
  remembering,
  type IronicTask as Task,
  take,
  waiting,
} from "./context.ts";
import { agentDisks, identityOf, isArray } from "./disks.ts";
import { chooseInspector } from "./driver.ts";
import { hasCode } from "./errors.ts";
import { inspectionRecord } from "./inspection.ts";
import { type Patch, setAll } from "./json-patch.ts";
import { personsMaintenance, removalReason } from "./maintenance.ts";
import type { IronicServer } from "./node.ts";
import { patchBefore } from "./patches.ts";
import { readHistory, readInventory } from "./readings.ts";
import { hintsDigest } from "./root-device.ts";
import { readSurvey, record, sendSteps, shutDown } from "./service.ts";
import { instanceInfoOf } from "./settings.ts";
import type { Cleaning, Memory, Step } from "./shape.ts";
import { afterFailure } from "./standing.ts";
import { updateNode } from "./update.ts";
import { keepsDisks } from "./wipe-scope.ts";

const operations = {
  manage: "manage node",
  inspect: "inspect node",
  provide: "clean node",
  deleted: "tear down node",
  adopt: "adopt node",
};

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
    ...("ledger" in step && { ledger: step.ledger }),
    ...request.learnt,
  });
}

function sendVerb(
  context: Context,
  task: Task,
  step: Step,
  { target, ...request }: { target: keyof typeof operations; patch?: Patch; learnt?: Memory },
): Promise<IronicOutcome> {
  const { id, status } = task.server;
  const send = (): Promise<Result<true>> => context.api.provision(operations[target], id, { target });
  if (target === "deleted" || target === "adopt") context.sent.instanceInfo.delete(id);
  // A node takes no update in the middle of a deploy.
  return status === "wait call-back" ? send().then(outcomeOf) : prepared(context, task, step, { ...request, send });
}

async function inspect(context: Context, task: Task, step: Step): Promise<IronicOutcome> {
  const inspector =
    step.kind === "inspect" ? await chooseInspector(context.api, task, step.asked === "disks") : ok(undefined);
  if (!inspector.ok) return outcomeOf(inspector);
  const inspection = inspectionRecord({ ...task, ...step }, step.kind === "inspect" ? step.asked : "identity");
  return sendVerb(context, task, step, {
    target: "inspect",
    patch: setAll("", inspector.value ? { inspect_interface: inspector.value } : {}),
    learnt: { inspection, inspectionDue: undefined, inspectedAt: undefined, hardware: undefined },
  });
}

async function undeploy(context: Context, task: Task, step: Step & { cleaning: Cleaning }): Promise<IronicOutcome> {
  const { extent } = step.cleaning;
  // The system is not given up for an inspection that cannot take place.
  const inspector = extent === "none" ? await chooseInspector(context.api, task, true) : ok(undefined);
  if (!inspector.ok) return outcomeOf(inspector);
  const learnt = { none: { inspectionDue: true }, partial: { configured: undefined }, whole: {} }[extent];
  return sendVerb(context, task, step, { target: "deleted", learnt });
}

/** By now the arrays that an inspection found are broken up, unless the Host keeps them or has asked for them. */
function provide(context: Context, task: Task, step: Step): Promise<IronicOutcome> {
  const disks = agentDisks(task.memory);
  const broken = !task.host.spec.raid && !keepsDisks(task.host.spec) && disks?.some(isArray);
  const learnt = broken
    ? { hardware: { ...task.memory?.hardware, disks: disks?.filter((disk) => !isArray(disk)) } }
    : {};
  return sendVerb(context, task, step, { target: "provide", learnt });
}

async function deploy(context: Context, task: Task, step: Step & { kind: "deploy" }): Promise<IronicOutcome> {
  const { host, server, memory } = task;
  const bootData = await task.bootData();
  if (!bootData.ok) return outcomeOf(bootData);
  const configdrive = configDriveOf(server.id, host.hostname, bootData.value);
  if (!configdrive.ok) return outcomeOf(configdrive);

  const instanceInfo = instanceInfoOf(host.spec, step.root);
  const current = take(context.sent.instanceInfo, server.id) === digest(server.id, instanceInfo);
  const disk = agentDisks(memory) && step.root && identityOf(step.root);
  const body = { target: "active", configdrive: configdrive.value };
  const sensitive = [bootData.value.userData, bootData.value.networkData];
  return prepared(context, task, step, {
    patch: current ? [] : setAll("", { instance_info: instanceInfo }),
    learnt: disk && { root: { hints: hintsDigest(host.spec), disk } },
    send: () => context.api.provision("deploy node", server.id, body, { sensitive }),
  });
}

function configure(context: Context, task: Task, step: Step & { kind: "configure" }): Promise<IronicOutcome> {
  const { api } = context;
  const { configuration } = step;
  const { details } = task.server;
  const volumes = configuration.raid?.volumes ?? [];
  const body = { target: "clean", clean_steps: cleanStepsOf(configuration) };
  return prepared(context, task, step, {
    patch: raidInterfacePatch(task.host.spec, details, configuration),
    learnt: {
      configured: configurationDigest(configuration, details),
      ...(configuration.raid && { inspectionDue: true, hardware: undefined, root: undefined }),
    },
    async send({ id }) {
      const set = volumes.length > 0 ? await api.setRaid(id, { logical_disks: volumes.map(logicalDiskOf) }) : ok(true);
      return set.ok ? api.provision("configure node", id, body) : set;
    },
  });
}

/** A refusal counts as the attempt. Repeating it would shut the system down again and again. */
async function service(context: Context, task: Task, step: Step & { kind: "service" }): Promise<IronicOutcome> {
  const outcome = await prepared(context, task, step, { send: () => sendSteps(context.api, task, step.keys) });
  if (outcome.kind !== "failed" || !["InvalidSpec", "Conflict"].includes(outcome.fault.class)) return outcome;
  return record(context, task, afterFailure(task, step.ledger, describeFault(outcome.fault)));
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
      return readInventory(context, task, step);
    case "survey":
      return readSurvey(context, task, step);
    case "record":
      return record(context, task, step.ledger, step.copies);
    case "shutDown":
      return shutDown(context, task, step.at);
    case "service":
      return service(context, task, step);
    case "readHistory":
      return readHistory(context, task);
    case "askBmc":
    case "inspect":
      return inspect(context, task, step);
    case "undeploy":
      return undeploy(context, task, step);
    case "provide":
      return provide(context, task, step);
    case "quarantine":
      return quarantine(context, task);
    case "powerOff":
      return outcomeOf(await context.api.setPower(task.server.id, { target: "power off" }));
    case "remove":
      return outcomeOf(await remove(context, task));
    default:
      return sendVerb(context, task, step, { target: step.kind });
  }
}

/** A step may have waited out a back-off, in which the node can move on, or a person can take its maintenance over. */
export async function perform(context: Context, task: Task, step: Step): Promise<IronicOutcome> {
  const read = task.server.details.maintenance ? await context.api.readNode(task.server.id) : undefined;
  if (read && !read.ok) return outcomeOf(read);
  const server = read?.value.kind === "present" ? read.value.server : task.server;
  const moved = server.status === step.from ? undefined : `the node has moved on to "${server.status}"`;
  const obstacle =
    moved ??
    (step.kind === "readHistory" || step.kind === "survey"
      ? undefined
      : personsMaintenance(server.details, task.memory));
  return obstacle ? waiting(obstacle) : carryOut(context, { ...task, server }, step);
}
