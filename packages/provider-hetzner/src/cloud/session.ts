import type { CloudSession, Connection, Listing, MachineSize, Reading, Subject } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { failed, path, sortOut } from "@hostwright/provider-kit";
import {
  type Account,
  act,
  type CloudOutcome,
  powerOff,
  powerOn,
  readServer,
  relabel,
  relabelled,
  serverAction,
} from "./account.ts";
import { Actions, rebuildServer } from "./actions.ts";
import { adoptedClaims } from "./attachments.ts";
import { Catalog } from "./catalog.ts";
import { isNotFound, openClient } from "./client.ts";
import { create, userDataOf } from "./create.ts";
import { handover } from "./handover.ts";
import { claims, isOwnLabel, withMark, without } from "./labels.ts";
import { objectSessions } from "./objects/index.ts";
import { heldPrimaryIps, keepBeforeDelete } from "./primary-ips.ts";
import type { HetznerCloudSpec } from "./schema.ts";
import {
  type CloudServer,
  type CloudTask,
  type HetznerCloudDetails,
  type HetznerCloudShape,
  listedServer,
} from "./servers.ts";
import { aliases, standInLabels } from "./spellings.ts";
import { update } from "./update.ts";
import { verify } from "./verify.ts";

async function list({ client, actions }: Account): Promise<Result<Listing<HetznerCloudDetails>>> {
  await actions.poll();
  // In order of id, a new server goes on the last page and shifts no other.
  const entries = await client.list("servers", listedServer, { sort: "id:asc" });
  if (!entries.ok) return entries;
  const [servers, strangers] = sortOut(entries.value);
  const noted = await actions.noteListing(servers);
  if (!noted.ok) return noted;
  return ok({ servers: servers.map((server) => actions.qualify(server)), ...strangers });
}

async function read(account: Account, id: string): Promise<Result<Reading<HetznerCloudDetails>>> {
  const { actions } = account;
  await actions.catchUp(id);
  const server = await readServer(account, id);
  if (server.ok) return ok({ kind: "present", server: actions.qualify(server.value) });
  if (!isNotFound(server.fault)) return server;
  return ok(await actions.gone(id));
}

async function mark(account: Account, task: CloudTask): Promise<CloudOutcome> {
  const { host, server } = task;
  if (server.mark) return relabelled(await relabel(account, task, (labels) => withMark(labels, task.mark)));
  const attached = await adoptedClaims(account, task);
  if (!attached.ok) return failed(attached.fault);
  const ips = await heldPrimaryIps(account.client, task);
  if (!ips.ok) return failed(ips.fault);
  const standIn = await standInLabels(account, host.spec.serverType, server.details.serverType);
  if (!standIn.ok) return failed(standIn.fault);
  const adopted = {
    ...attached.value,
    ...claims("primary-ips", ips.value),
    ...standIn.value,
  };
  return relabelled(await relabel(account, task, (labels) => withMark({ ...labels, ...adopted }, task.mark)));
}

async function remove(account: Account, task: CloudTask): Promise<CloudOutcome> {
  const { id } = task.server;
  const kept = await keepBeforeDelete(account.client, task);
  if (!kept.ok) return failed(kept.fault);
  const outcome = await act(account, id, { operation: "delete server", method: "DELETE", path: path`/servers/${id}` });
  return outcome.kind === "failed" && isNotFound(outcome.fault) ? { kind: "accepted" } : outcome;
}

async function rebuild(account: Account, task: CloudTask): Promise<CloudOutcome> {
  const userData = await userDataOf(task, rebuildServer);
  if (!userData.ok) return failed(userData.fault);
  // If `user_data` were left out, the old one would run again.
  const json = { image: String(task.host.spec.image), user_data: userData.value ?? "" };
  const call = serverAction(rebuildServer, task.server.id, "rebuild", json);
  const outcome = await act(account, task.server.id, { ...call, sensitive: [userData.value] });
  if (outcome.kind !== "accepted") return outcome;
  return { ...outcome, memory: { token: task.mark.token, actions: account.actions.running(task.server.id) } };
}

/** Volumes and labels are left out: other tools often manage them, and a Host would keep putting them back. */
async function describe({ catalog }: Account, server: CloudServer): Promise<Result<Partial<HetznerCloudSpec>>> {
  const { serverType, image, placementGroup, primaryIPv4, primaryIPv6 } = server.details;
  const networks = await catalog.resolve(
    "networks",
    server.details.networks.map(({ id }) => id),
  );
  if (!networks.ok) return networks;
  const firewalls = await catalog.resolve(
    "firewalls",
    server.details.firewalls.map(({ id }) => id),
  );
  if (!firewalls.ok) return firewalls;
  return ok({
    serverType,
    ...(image !== undefined && { image }),
    location: server.location,
    ...(networks.value.length > 0 && { networks: networks.value.map(({ name }) => name) }),
    ...(firewalls.value.length > 0 && { firewalls: firewalls.value.map(({ name }) => name) }),
    ...(placementGroup && { placementGroup: placementGroup.name }),
    ...(primaryIPv4 === undefined && { publicIPv4: false }),
    ...(primaryIPv6 === undefined && { publicIPv6: false }),
  });
}

async function sizeOf({ catalog }: Account, { serverType }: HetznerCloudSpec): Promise<Result<MachineSize>> {
  const type = await catalog.find("server_types", serverType);
  if (!type.ok) return type;
  const { cores, memory, disk, architecture } = type.value;
  return ok({ cpus: cores, memoryMiB: memory * 1024, diskMiB: Math.floor((disk * 1e9) / 2 ** 20), architecture });
}

export async function connect(connection: Connection): Promise<Result<CloudSession<HetznerCloudShape>>> {
  const opened = openClient(connection);
  if (!opened.ok) return opened;
  const client = opened.value;
  const account = {
    client,
    clock: connection.clock,
    catalog: new Catalog(client, connection.clock),
    actions: new Actions(client, connection.clock),
  };
  const of = ({ ids }: Subject): Account => ({ ...account, catalog: account.catalog.boundTo(ids) });
  return ok({
    list: () => list(account),
    read: (id) => read(account, id),
    create: (task) => create(of(task.host), task),
    delete: (task) => remove(account, task),
    rebuild: (task) => rebuild(account, task),
    mark: (task) => mark(of(task.host), task),
    unmark: async (task) => relabelled(await relabel(account, task, (labels) => without(labels, isOwnLabel))),
    power: ({ server }, on) => (on ? powerOn : powerOff)(account, server.id),
    reboot: ({ server }) => act(account, server.id, serverAction("reboot server", server.id, "reboot")),
    update: (task, changes) => update(of(task.host), task, changes),
    verify: (host, replaces) => verify(of(host), host, replaces),
    aliases: (task) => aliases(account, task),
    handover: (task) => handover(account, task),
    describe: (server) => describe(account, server),
    sizeOf: (spec) => sizeOf(account, spec),
    objects: objectSessions(account),
    close: client.close,
  });
}
