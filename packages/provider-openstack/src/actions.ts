import type { Outcome } from "@hostwright/core";
import { fault, type Result } from "@hostwright/errors";
import { accepted, type Call, failed, path } from "@hostwright/provider-kit";
import { type Client, empty, one } from "./client.ts";
import { codes } from "./errors.ts";
import { Metadata } from "./metadata.ts";
import type { OpenStackServer, OpenStackShape } from "./servers.ts";

export type Done = Outcome<OpenStackShape>;

export function waiting(message: string): Done {
  return { kind: "waiting", message, retryMs: 5000 };
}

/** Nova lets an administrator's login through a lock, so the lock is honoured here. */
export function refusedByLock({ protection }: OpenStackServer, operation: string): Done | undefined {
  return protection === undefined ? undefined : failed(fault("Conflict", operation, protection));
}

function outcomeOf(result: Result<unknown>): Done {
  return !result.ok && result.fault.code === codes.wrongState
    ? waiting(result.fault.message)
    : accepted<OpenStackShape>(result);
}

async function act({ nova }: Client, server: OpenStackServer, operation: string, json: object): Promise<Done> {
  const call: Call = { operation, method: "POST", path: path`/v2.1/servers/${server.id}/action`, json };
  return refusedByLock(server, operation) ?? outcomeOf(await nova.send(call, empty));
}

export async function power(client: Client, server: OpenStackServer, on: boolean): Promise<Done> {
  const outcome = await act(client, server, `${on ? "start" : "stop"} server`, { [on ? "os-start" : "os-stop"]: null });
  // Nova refuses to start a server that runs, and to stop one that is stopped.
  const already = outcome.kind === "waiting" && outcome.message.endsWith(`vm_state ${on ? "active" : "stopped"}`);
  return already ? { kind: "accepted" } : outcome;
}

/** Only a running server takes a soft reboot, which Nova turns into a hard one if the guest ignores it. */
export function reboot(client: Client, server: OpenStackServer): Promise<Done> {
  return act(client, server, "reboot server", { reboot: { type: server.power === "on" ? "SOFT" : "HARD" } });
}

export async function remove({ nova }: Client, server: OpenStackServer): Promise<Done> {
  const operation = "delete server";
  const refusal = refusedByLock(server, operation);
  if (refusal) return refusal;
  const result = await nova.send({ operation, method: "DELETE", path: path`/v2.1/servers/${server.id}` }, empty);
  return !result.ok && result.fault.code === codes.noSuchServer ? { kind: "accepted" } : outcomeOf(result);
}

function sendMetadata(
  { nova }: Client,
  id: string,
  method: Call["method"],
  metadata?: Metadata,
): Promise<Result<Metadata>> {
  const operation = `${method === "GET" ? "read" : "set"} metadata`;
  return nova.send(
    { operation, method, path: path`/v2.1/servers/${id}/metadata`, json: metadata && { metadata } },
    one("metadata", Metadata),
  );
}

export async function mergeMetadata(client: Client, server: OpenStackServer, metadata: Metadata): Promise<Done> {
  return refusedByLock(server, "set metadata") ?? outcomeOf(await sendMetadata(client, server.id, "POST", metadata));
}

/** For an edit that removes keys. It is one write, so that a crash cannot leave half a mark. */
export async function editMetadata(
  client: Client,
  server: OpenStackServer,
  edit: (present: Metadata) => Metadata,
): Promise<Done> {
  const present = await sendMetadata(client, server.id, "GET");
  return outcomeOf(present.ok ? await sendMetadata(client, server.id, "PUT", edit(present.value)) : present);
}
