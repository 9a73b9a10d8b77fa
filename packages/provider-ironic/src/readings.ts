import type { Hardware } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { fieldOf } from "@hostwright/provider-kit";
import { Loose } from "./bodies.ts";
import { type Context, type IronicOutcome, type IronicTask, outcomeOf, remembering } from "./context.ts";
import { hardwareOf } from "./hardware.ts";
import { foreignMacs, inspectionRecord } from "./inspection.ts";
import type { Step } from "./shape.ts";

/** An error is recorded before the agent's logs are collected and the state changes. */
const longestFailureMs = 600_000;
/** An inspection adds its ports just before it ends, which Ironic may notice a minute later. */
const addingPortsMs = 120_000;

/**
 * Inspection gives the node a port for each MAC address that it finds. Those of another machine would let the agent on
 * that machine take this node for its own, and wipe it.
 */
function dropForeignPorts(
  { ports }: Context,
  task: IronicTask,
  hardware: Hardware,
): Promise<Result<unknown>> | undefined {
  const { host, server, memory } = task;
  if (server.status !== "manageable") return undefined;
  const foreign = foreignMacs(host.spec, hardware);
  if (foreign) return ports.prune(server.id, host.spec, ({ mac }) => foreign.includes(mac));
  if (hardware.nics?.length || !memory?.inspection || memory.inspectedAt !== undefined) return undefined;
  // Ironic kept no list to compare, so no port that our own inspection added is trusted.
  const end = Date.parse(server.details.inspectedAt ?? "");
  return ports.prune(server.id, host.spec, ({ createdAt }) => Math.abs(end - createdAt) <= addingPortsMs);
}

export async function readInventory(context: Context, task: IronicTask, step: Step): Promise<IronicOutcome> {
  const { api } = context;
  const { server, memory } = task;
  const inventory = await api.readInventory(server.id);
  if (!inventory.ok) return outcomeOf(inventory);
  const properties = inventory.value.cpu
    ? ok({})
    : await api.readFields(server.id, "properties", (json) => fieldOf(json, "properties", Loose));
  if (!properties.ok) return outcomeOf(properties);
  const hardware = hardwareOf(inventory.value, properties.value);
  const dropped = await dropForeignPorts(context, task, hardware);
  if (dropped && !dropped.ok) return outcomeOf(dropped);
  const ours = memory?.inspectedAt === undefined ? memory?.inspection : undefined;
  const onlyChecked = step.goal !== "inspect" && (memory?.hardware === undefined || memory.onlyChecked);
  return remembering(
    task,
    { kind: "accepted", server },
    {
      hardware,
      inspectedAt: server.details.inspectedAt,
      inspectionDue: undefined,
      inspection: ours ?? inspectionRecord({ ...task, ...step }, "identity"),
      onlyChecked: onlyChecked || undefined,
    },
  );
}

export async function readHistory({ api }: Context, task: IronicTask): Promise<IronicOutcome> {
  const { server } = task;
  const { since = 0, maintenance } = server.details;
  const errors = await api.readErrors(server.id);
  if (!errors.ok) return outcomeOf(errors);
  const recent = errors.value.filter(({ at }) => at >= since - longestFailureMs).map(({ words }) => words);
  // Without an entry, the maintenance's reason must not pass for Ironic's own words.
  const silent = maintenance ? `the node is in "${server.status}"` : server.fault?.message;
  const words = recent.find((said) => said === maintenance?.reason) ?? recent.at(-1) ?? silent ?? server.status;
  return remembering(task, { kind: "accepted", server }, { failure: { at: server.details.since, words } });
}
