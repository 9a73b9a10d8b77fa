import { type Clock, type Outcome, sameMark, second } from "@hostwright/core";
import { type Fault, fail, fault, type Result } from "@hostwright/errors";
import { type Call, checked, failed, fieldOf, path } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { ActionBodies, ActionBody } from "./action-body.ts";
import { type Actions, shutDownServer, shutdownGraceMs } from "./actions.ts";
import type { Catalog } from "./catalog.ts";
import type { Client } from "./client.ts";
import { type Labels, withMark } from "./labels.ts";
import { type CloudServer, type CloudTask, type HetznerCloudShape, serverIn } from "./servers.ts";

export type CloudOutcome = Outcome<HetznerCloudShape>;

/** What one session's operations share. */
export interface Account {
  readonly client: Client;
  readonly clock: Clock;
  readonly catalog: Catalog;
  readonly actions: Actions;
}

const lockRetryMs = 3 * second;

function refused(refusal: Fault, what = "server"): CloudOutcome {
  if (refusal.code !== "locked") return failed(refusal);
  return { kind: "waiting", message: `another action is running on the ${what}`, retryMs: lockRetryMs };
}

const ManyActions = Type.Object({ actions: Type.Optional(ActionBodies) });

/** A firewall's requests start several actions, and all others one. */
function actionsIn(json: unknown): ActionBody[] {
  return checked(ManyActions, json).actions ?? [fieldOf(json, "action", ActionBody)];
}

export function readServer({ client }: Account, id: string): Promise<Result<CloudServer>> {
  return client.send({ operation: "read server", method: "GET", path: path`/servers/${id}` }, serverIn);
}

/** Sends a request that starts actions on a server or another object, unless the same one has just failed late. */
export async function act(
  { client, actions, catalog }: Account,
  key: string,
  call: Call,
  what?: string,
): Promise<CloudOutcome> {
  const late = actions.takeFault(key, call.operation);
  if (late) return failed(late);
  const started = await client.send(call, actionsIn);
  if (!started.ok) {
    if (started.fault.class === "InvalidSpec") catalog.expire();
    return refused(started.fault, what);
  }
  actions.follow(key, call.operation, started.value);
  return { kind: "accepted" };
}

export function serverAction(operation: string, serverId: string, command: string, json?: object): Call {
  return { operation, method: "POST", path: path`/servers/${serverId}/actions/${command}`, json };
}

export function powerOn(account: Account, id: string): Promise<CloudOutcome> {
  return act(account, id, serverAction("power on server", id, "poweron"));
}

/** Asks the operating system first, and cuts the power if that is ignored. */
export async function powerOff(account: Account, id: string): Promise<CloudOutcome> {
  const operation = "power off server";
  const late = account.actions.takeFault(id, operation);
  if (late) return failed(late);
  const age = account.actions.shutdownAge(id);
  if (age === undefined) return act(account, id, serverAction(shutDownServer, id, "shutdown"));
  if (age >= shutdownGraceMs) return act(account, id, serverAction(operation, id, "poweroff"));
  return { kind: "waiting", message: "the server is shutting down", retryMs: lockRetryMs };
}

/** Hetzner replaces the whole set, so the labels are read afresh lest somebody's new one be lost. */
export async function relabel(
  account: Account,
  { server, mark }: CloudTask,
  edit: (labels: Labels) => Labels,
): Promise<Result<CloudServer>> {
  const operation = "label server";
  const read = await readServer(account, server.id);
  if (!read.ok) return read;
  const present = read.value.mark;
  if (present && !sameMark(present, server.mark) && !sameMark(present, mark)) {
    return fail(fault("Conflict", operation, `it has just been marked for ${present.host} of fleet ${present.fleet}`));
  }
  const labels = edit(present ? withMark(read.value.details.labels, present) : read.value.details.labels);
  return account.client.send(
    { operation, method: "PUT", path: path`/servers/${server.id}`, json: { labels } },
    (json) => account.actions.qualify(serverIn(json)),
  );
}

export function relabelled(result: Result<CloudServer>): CloudOutcome {
  return result.ok ? { kind: "accepted", server: result.value } : refused(result.fault);
}
