import { hour } from "@hostwright/core";
import type { Fault } from "@hostwright/errors";
import { type Call, failed } from "@hostwright/provider-kit";
import { type Account, act, type CloudOutcome, powerOff, powerOn, serverAction } from "./account.ts";
import { groupObstacle, resizeObstacle, resizeServer } from "./obstacles.ts";
import { addressObstacle } from "./parts.ts";
import type { CloudServer, CloudTask } from "./servers.ts";

/** How long a server is not stopped again for a move that Hetzner has refused. */
const refusalMs = hour;

function isRefusal(outcome: CloudOutcome): outcome is CloudOutcome & { readonly kind: "failed" } {
  return outcome.kind === "failed" && !["Transient", "RateLimited", "OutcomeUnknown"].includes(outcome.fault.class);
}

/** Takes a step that needs the server off. If the step fails, the server does not stay down for it. */
export async function whileOff(
  account: Account,
  task: CloudTask,
  step: () => Promise<CloudOutcome>,
): Promise<CloudOutcome> {
  if (task.server.power !== "off") return powerOff(account, task.server.id);
  const outcome = await step();
  if (isRefusal(outcome) && task.host.common.powered !== false) await powerOn(account, task.server.id);
  return outcome;
}

/** Why this field of the server cannot be changed to what the Host says. */
export async function rebootObstacle(
  account: Account,
  { name, spec }: CloudTask["host"],
  server: CloudServer,
  field: string,
): Promise<Fault | undefined> {
  const { catalog } = account;
  catalog.expire();
  if (field === "serverType") {
    const type = await catalog.find("server_types", spec.serverType);
    return type.ok ? resizeObstacle(name, server, type.value, account.clock.now()) : type.fault;
  }
  if (field === "placementGroup") {
    const group = await catalog.find("placement_groups", spec.placementGroup ?? "");
    return group.ok ? groupObstacle(group.value, server.id) : group.fault;
  }
  const network = await catalog.find("networks", spec.networks?.[0] ?? "");
  return network.ok ? addressObstacle(account, network.value, spec.privateIP ?? "", server.id) : network.fault;
}

type Move = "placementGroup" | "privateIP";

function recentRefusal({ clock }: Account, { host, memory }: CloudTask, field: string): Fault | undefined {
  const refused = memory?.refused;
  const same = refused?.field === field && refused.to === host.spec[refused.field];
  return same && clock.now() - refused.at < refusalMs ? refused.fault : undefined;
}

/** Stops the server only for a change that can work. One that is shutting down was checked before. */
async function checked(
  account: Account,
  task: CloudTask,
  field: string,
  step: () => Promise<CloudOutcome>,
): Promise<CloudOutcome> {
  const { host, server } = task;
  const stopping = server.power !== "off" && account.actions.shutdownAge(server.id) !== undefined;
  const obstacle = stopping
    ? undefined
    : (recentRefusal(account, task, field) ?? (await rebootObstacle(account, host, server, field)));
  if (obstacle && server.power !== "off") return failed(obstacle);
  return whileOff(account, task, async () => (obstacle ? failed(obstacle) : step()));
}

/** The second half of a move. If Hetzner refuses it, the server goes back to where it was. */
export async function arrive(
  account: Account,
  { host, server, memory }: CloudTask,
  field: Move,
  call: (to: string | number) => Call,
  to: string | number,
): Promise<CloudOutcome> {
  const outcome = await act(account, server.id, call(to));
  const from = memory?.left?.[field];
  if (from === undefined || !isRefusal(outcome)) return outcome;
  await act(account, server.id, call(from));
  const refused = { field, to: host.spec[field], fault: outcome.fault, at: account.clock.now() };
  return { ...outcome, memory: { ...memory, refused, stopped: true } };
}

/** The last step of undoing a move. It has to wait until the server is back where it was. */
export async function startAgain(account: Account, { host, server, memory }: CloudTask): Promise<CloudOutcome> {
  const starts = server.power === "off" && host.common.powered !== false;
  const outcome = starts ? await powerOn(account, server.id) : ({ kind: "accepted", server } as const);
  return outcome.kind === "accepted" ? { ...outcome, memory: { ...memory, stopped: undefined } } : outcome;
}

async function leave(account: Account, task: CloudTask, call: Call, left: object): Promise<CloudOutcome> {
  const memory = { ...task.memory, left: { ...task.memory?.left, ...left } };
  return { ...(await act(account, task.server.id, call)), memory };
}

export function resize(account: Account, task: CloudTask): Promise<CloudOutcome> {
  const { id } = task.server;
  // The disk keeps its size, so that the change can be undone.
  const json = { server_type: task.host.spec.serverType, upgrade_disk: false };
  return checked(account, task, "serverType", () =>
    act(account, id, serverAction(resizeServer, id, "change_type", json)),
  );
}

export function regroup(account: Account, task: CloudTask): Promise<CloudOutcome> {
  const { id, details } = task.server;
  const join = (group: string | number): Call =>
    serverAction("join placement group", id, "add_to_placement_group", { placement_group: group });
  return checked(account, task, "placementGroup", async () => {
    if (details.placementGroup) {
      const call = serverAction("leave placement group", id, "remove_from_placement_group");
      return leave(account, task, call, { placementGroup: details.placementGroup.id });
    }
    const group = await account.catalog.find("placement_groups", task.host.spec.placementGroup ?? "");
    return group.ok ? arrive(account, task, "placementGroup", join, group.value.id) : failed(group.fault);
  });
}

/** Leaves the network. The next `diff` finds it missing, and it is joined again with the new address. */
export function readdress(account: Account, task: CloudTask): Promise<CloudOutcome> {
  const { id, details } = task.server;
  return checked(account, task, "privateIP", async () => {
    const network = await account.catalog.find("networks", task.host.spec.networks?.[0] ?? "");
    if (!network.ok) return failed(network.fault);
    const call = serverAction("leave network", id, "detach_from_network", { network: network.value.id });
    return leave(account, task, call, { privateIP: details.networks.find(({ id }) => id === network.value.id)?.ip });
  });
}
