import type { Change } from "@hostwright/core";
import { type Fault, fault } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import {
  type Account,
  act,
  type CloudOutcome,
  powerOff,
  powerOn,
  relabel,
  relabelled,
  serverAction,
} from "./account.ts";
import { attachNext, detachCall, detachNext } from "./attachments.ts";
import type { ServerType } from "./catalog.ts";
import { attachables, wantedLabels } from "./diff.ts";
import { type CloudServer, type CloudTask, toServer } from "./servers.ts";

const resizeServer = "resize server";

/** Takes a step that needs the server off. If the step fails, the server does not stay down for it. */
async function whileOff(account: Account, task: CloudTask, step: () => Promise<CloudOutcome>): Promise<CloudOutcome> {
  if (task.server.power !== "off") return powerOff(account, task.server.id);
  const outcome = await step();
  const refused =
    outcome.kind === "failed" && !["Transient", "RateLimited", "OutcomeUnknown"].includes(outcome.fault.class);
  if (refused && task.host.common.powered !== false) await powerOn(account, task.server.id);
  return outcome;
}

function resizeObstacle({ details, location }: CloudServer, type: ServerType): Fault | undefined {
  const impossible = (why: string): Fault =>
    fault("InvalidSpec", resizeServer, `${why}; run \`hostwright replace\` for a new server`);
  if (type.architecture !== details.architecture) {
    return impossible(`${type.name} is ${type.architecture} and the server is ${details.architecture}`);
  }
  if (type.disk < details.diskGB) return impossible(`the server's ${details.diskGB} GB disk does not fit ${type.name}`);
  if (type.locations.some(({ name, available }) => name === location && available !== false)) return undefined;
  return fault("Capacity", resizeServer, `${type.name} is not available in ${location}`);
}

async function resize(account: Account, task: CloudTask): Promise<CloudOutcome> {
  const { host, server } = task;
  // Stock changes by the minute, and a server is not stopped for a type that cannot be had.
  account.catalog.expire();
  const type = await account.catalog.find("server_types", host.spec.serverType);
  if (!type.ok) return failed(type.fault);
  const obstacle = resizeObstacle(server, type.value);
  if (obstacle && server.power !== "off") return failed(obstacle);
  // The disk keeps its size, so that the change can be undone.
  const call = serverAction(resizeServer, server.id, "change_type", {
    server_type: type.value.name,
    upgrade_disk: false,
  });
  return whileOff(account, task, async () => (obstacle ? failed(obstacle) : act(account, server.id, call)));
}

async function regroup(account: Account, task: CloudTask): Promise<CloudOutcome> {
  const { id, details } = task.server;
  const group = await account.catalog.find("placement_groups", task.host.spec.placementGroup ?? "");
  if (!group.ok) return failed(group.fault);
  const call = details.placementGroup
    ? serverAction("leave placement group", id, "remove_from_placement_group")
    : serverAction("join placement group", id, "add_to_placement_group", { placement_group: group.value.id });
  return whileOff(account, task, () => act(account, id, call));
}

async function addressObstacle({ client }: Account, task: CloudTask, network: number): Promise<Fault | undefined> {
  if (task.server.power === "off") return undefined;
  const { privateIP } = task.host.spec;
  const servers = await client.list("servers", toServer);
  if (!servers.ok) return servers.fault;
  const holder = servers.value.find(({ details }) =>
    details.networks.some(({ id, ip }) => id === network && ip === privateIP),
  );
  return holder && fault("Conflict", "change private IP", `server ${holder.name} has ${privateIP}`);
}

/** Leaves the network. The next `diff` finds it missing, and it is joined again with the new address. */
async function readdress(account: Account, task: CloudTask): Promise<CloudOutcome> {
  const { id } = task.server;
  const network = await account.catalog.find("networks", task.host.spec.networks?.[0] ?? "");
  if (!network.ok) return failed(network.fault);
  // A server is not stopped for an address that another has. One that is shutting down was checked before.
  const taken =
    account.actions.shutdownAge(id) === undefined && (await addressObstacle(account, task, network.value.id));
  if (taken) return failed(taken);
  return whileOff(account, task, () => act(account, id, detachCall("networks", network.value.id, id)));
}

export async function update(account: Account, task: CloudTask, changes: readonly Change[]): Promise<CloudOutcome> {
  const change =
    changes.find(({ effect }) => effect === "inPlace") ?? changes.find(({ effect }) => effect === "reboot");
  const kind = attachables.find((field) => field === change?.field);
  if (kind && change?.effect === "inPlace") return attachNext(account, task, kind);
  if (kind) return whileOff(account, task, () => detachNext(account, task, kind));
  switch (change?.field) {
    case "rebuild": {
      const failure = await account.actions.rebuildFault(task.server.id, task.memory?.actions ?? []);
      return failure ? failed(failure) : { kind: "accepted", server: task.server, memory: { actions: [] } };
    }
    case "labels":
      return relabelled(
        await relabel(account, task, (labels) => wantedLabels(task.host.spec, { ...task.server.details, labels })),
      );
    case "serverType":
      return resize(account, task);
    case "placementGroup":
      return regroup(account, task);
    case "privateIP":
      return readdress(account, task);
    default:
      return { kind: "accepted", server: task.server };
  }
}
