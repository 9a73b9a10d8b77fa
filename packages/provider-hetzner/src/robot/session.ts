import type { Connection, PhysicalSession, Secret } from "@hostwright/core";
import { fault, ok, type Result } from "@hostwright/errors";
import { accepted, endpointOf, failed, requiredLine } from "@hostwright/provider-kit";
import { type Account, RobotApi } from "./api.ts";
import { conclude } from "./conclude.ts";
import { mark, rename, stamp, unmark } from "./naming.ts";
import { hasBootingName, missingStamp } from "./ownership.ts";
import { asSeen, nextReboot, Remote } from "./remote.ts";
import type { RobotSettings } from "./schema.ts";
import type { RobotOutcome, RobotShape, RobotTask } from "./shape.ts";
import type { Shell } from "./shell.ts";
import { readKey } from "./ssh/key.ts";
import { perform, settleBootingName } from "./steps.ts";

export function accountOf(secret: Secret): Result<Account> {
  const username = requiredLine(secret, "username");
  if (!username.ok) return username;
  const password = requiredLine(secret, "password");
  if (!password.ok) return password;
  const endpoint = endpointOf(secret, "https://robot-ws.your-server.de");
  return endpoint.ok ? ok({ endpoint: endpoint.value, username: username.value, password: password.value }) : endpoint;
}

async function reboot(remote: Remote, task: RobotTask): Promise<RobotOutcome> {
  const options = await remote.api.resetOptions(task.server.id);
  if (!options.ok) return failed(options.fault);
  const { login, sighting } = await remote.contact(task.host.spec);
  const verified = login !== undefined && task.memory?.systemKeys?.includes(login.hostKey) === true;
  const way = nextReboot(asSeen(options.value, sighting), [], verified);
  if (!way) return failed(fault("Conflict", "reboot", "Robot offers no automatic reset for this server"));
  const sent = await remote.reboot(task, way, login);
  return sent.ok ? { kind: "accepted", server: task.server } : failed(sent.fault);
}

async function update(remote: Remote, task: RobotTask): Promise<RobotOutcome> {
  const token = missingStamp(task);
  if (token) return stamp(remote, task, token);
  return hasBootingName(task) ? conclude(remote, task, await settleBootingName(remote, task)) : rename(remote, task);
}

/** The button toggles, so it is pressed only where Robot tells that the machine is in the other state. */
async function power(api: RobotApi, { server }: RobotTask, on: boolean): Promise<RobotOutcome> {
  const options = await api.resetOptions(server.id);
  if (!options.ok) return failed(options.fault);
  const state = options.value.power;
  if (state === "unknown") return failed(fault("Conflict", "switch power", "Robot cannot tell if this server is on"));
  return accepted<RobotShape>(state === (on ? "on" : "off") ? options : await api.reset(server.id, "power"));
}

export async function connect(
  connection: Connection<RobotSettings>,
  shell: Shell,
): Promise<Result<PhysicalSession<RobotShape>>> {
  const account = accountOf(connection.secret);
  if (!account.ok) return account;
  const key = await readKey(connection.secret);
  if (!key.ok) return key;
  const api = new RobotApi(connection, account.value);
  const remote = new Remote(connection, api, shell, key.value);
  return ok({
    list: () => api.list(),
    read: (id) => api.read(id),
    mark: (task) => mark(remote, task),
    unmark: (task) => unmark(remote, task),
    update: (task) => update(remote, task),
    perform: (task, step) => perform(remote, task, step),
    power: (task, on) => power(api, task, on),
    reboot: (task) => reboot(remote, task),
    describe: async ({ id, addresses }) => ok({ serverNumber: Number(id), ip: addresses[0]?.address }),
    close: () => api.close(),
  });
}
