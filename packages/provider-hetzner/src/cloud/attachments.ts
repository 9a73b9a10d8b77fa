import { ok, type Result } from "@hostwright/errors";
import { type Call, failed, path } from "@hostwright/provider-kit";
import { type Account, act, type CloudOutcome, relabel, relabelled, serverAction } from "./account.ts";
import { type Attachable, attachables } from "./diff.ts";
import { claimKey, claims, type Labels, without } from "./labels.ts";
import type { CloudTask } from "./servers.ts";
import { arrive } from "./while-off.ts";

function firewallCall(operation: string, id: number, command: string, json: object): Call {
  return { operation, method: "POST", path: path`/firewalls/${id}/actions/${command}`, json };
}

function attachCall(kind: Attachable, id: number, { server }: CloudTask, ip?: string | number): Call {
  const serverId = Number(server.id);
  switch (kind) {
    case "networks":
      return serverAction("join network", server.id, "attach_to_network", { network: id, ip });
    case "firewalls":
      return firewallCall("apply firewall", id, "apply_to_resources", {
        apply_to: [{ type: "server", server: { id: serverId } }],
      });
    case "volumes": {
      const json = { server: serverId, automount: false };
      return { operation: "attach volume", method: "POST", path: path`/volumes/${id}/actions/attach`, json };
    }
  }
}

function detachCall(kind: Attachable, id: number, serverId: string): Call {
  switch (kind) {
    case "networks":
      return serverAction("leave network", serverId, "detach_from_network", { network: id });
    case "firewalls":
      return firewallCall("remove firewall", id, "remove_from_resources", {
        remove_from: [{ type: "server", server: { id: Number(serverId) } }],
      });
    case "volumes":
      return { operation: "detach volume", method: "POST", path: path`/volumes/${id}/actions/detach` };
  }
}

function hasCode(outcome: CloudOutcome, ...codes: string[]): boolean {
  return outcome.kind === "failed" && codes.includes(outcome.fault.code ?? "");
}

/** Claims what the Host names before attaching any of it, so that a crash between the two loses nothing. */
export async function attachNext(account: Account, task: CloudTask, kind: Attachable): Promise<CloudOutcome> {
  const { details } = task.server;
  const wanted = await account.catalog.resolve(kind, task.host.spec[kind]);
  if (!wanted.ok) return failed(wanted.fault);
  const claimed = claims(kind, wanted.value);
  if (Object.entries(claimed).some(([key, value]) => details.labels[key] !== value)) {
    return relabelled(await relabel(account, task, (labels) => ({ ...labels, ...claimed })));
  }
  const missing = wanted.value.find(({ id }) => !details[kind].some((attached) => attached.id === id));
  // Only a firewall can be taken off a running server.
  if (!missing) return kind === "firewalls" ? detachNext(account, task, kind) : { kind: "accepted" };
  const { networks, privateIP } = task.host.spec;
  const call = (ip?: string | number): Call => attachCall(kind, missing.id, task, ip);
  const outcome = await (kind === "networks" && missing.reference === networks?.[0] && privateIP
    ? arrive(account, task, "privateIP", call, privateIP)
    : act(account, task.server.id, call()));
  return hasCode(outcome, "server_already_attached", "firewall_already_applied") ? { kind: "accepted" } : outcome;
}

/** Takes off one thing that the Host once named and names no longer. */
export async function detachNext(account: Account, task: CloudTask, kind: Attachable): Promise<CloudOutcome> {
  const { id: serverId, details } = task.server;
  const wanted = await account.catalog.resolve(kind, task.host.spec[kind]);
  if (!wanted.ok) return failed(wanted.fault);
  const surplus = details[kind].find(
    ({ id }) => claimKey(kind, id) in details.labels && !wanted.value.some((item) => item.id === id),
  );
  if (!surplus) return { kind: "accepted" };
  const outcome = await act(account, serverId, detachCall(kind, surplus.id, serverId));
  // A label selector can apply the same firewall. It is then not ours to remove.
  const notOurs = hasCode(outcome, "firewall_managed_by_label_selector", "firewall_already_removed");
  if (!notOurs) return outcome;
  const claim = claimKey(kind, surplus.id);
  return relabelled(await relabel(account, task, (labels) => without(labels, (key) => key === claim)));
}

/** Claims for what an adopted server already has of what its Host names. */
export async function adoptedClaims({ catalog }: Account, { host, server }: CloudTask): Promise<Result<Labels>> {
  let labels: Labels = {};
  for (const kind of attachables) {
    const wanted = await catalog.resolve(kind, host.spec[kind]);
    if (!wanted.ok) return wanted;
    const had = wanted.value.filter(({ id }) => server.details[kind].some((attached) => attached.id === id));
    labels = { ...labels, ...claims(kind, had) };
  }
  return ok(labels);
}
