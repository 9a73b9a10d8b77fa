import {
  bindingOf,
  fleetOf,
  type Host,
  type HostPool,
  hasServed,
  isForgotten,
  isObjectResource,
  maintenanceOf,
  objectKinds,
  type Resource,
  recordOf,
  want,
} from "@hostwright/core";
import type { App, Handler } from "../../cli/app.ts";
import { printable } from "../../cli/style.ts";
import { disksOf } from "../plan/fleet.ts";
import { meant } from "../status/names.ts";
import { named, ofKind } from "../status/stored.ts";
import { type ConfirmFlags, confirm } from "./confirm.ts";
import { type Petition, type Request, type RequestFlags, request } from "./desk.ts";
import { forgetObject, refuseAddressPool, retryObject } from "./object-requests.ts";

function hostNamed(resources: readonly Resource[], name: string): Host {
  return named(ofKind(resources, "Host"), name, "Host");
}

/** Why the engine would note a request and then sit on it. */
export function delayOf(host: Host, resources: readonly Resource[], name: Request["name"]): string | undefined {
  const { spec } = host;
  const provider = ofKind(resources, "HostProvider").find(({ metadata }) => metadata.name === spec.provider);
  if (provider?.spec.mode === "Observe") return "its provider's mode is Observe";
  if (spec.paused) return "it is paused";
  if (isForgotten(recordOf(host)) && name !== "retry") return "it is forgotten";
  return maintenanceOf(recordOf(host)) && name !== "maintain" ? "it is in maintenance" : undefined;
}

function ask(host: Host, resources: readonly Resource[], asked: Omit<Request, "resource">, what: string): Petition {
  const delay = delayOf(host, resources, asked.name);
  const promise = `${host.metadata.name} ${what}.${delay ? ` That waits for as long as ${delay}.` : ""}`;
  return { requests: [{ ...asked, resource: host }], promise };
}

/** Other troubles can hide from the status that a service is due, so the Host's fields tell. */
export function describeRetry({ spec }: Host): string {
  const mayService = ["firmware", "bios"].some((field) => field in Object(spec.ironic));
  const restart = ", and drained and restarted if its firmware or BIOS settings differ or their update has failed";
  return `will be tried again without a back-off${mayService ? restart : ""}`;
}

export const retry: Handler<RequestFlags, [string]> = (app, flags, name) =>
  request(app, flags, (resources) => {
    const host = meant(resources, name, ["Host"], [...objectKinds, "HostAddressPool"]);
    if (host.kind === "HostAddressPool") refuseAddressPool(host);
    if (host.kind !== "Host") return retryObject(host);
    const what = isForgotten(recordOf(host)) ? "will be managed again" : describeRetry(host);
    return ask(host, resources, { name: "retry", withdraws: "forget" }, what);
  });

export function rebootOne(host: Host, resources: readonly Resource[]): Petition {
  const { name } = host.metadata;
  if (!hasServed(recordOf(host).state))
    throw new Error(`${name} is not in service, so there is nothing to reboot. See \`hostwright explain ${name}\`.`);
  if (host.status?.power === "off") throw new Error(`${name} is powered off, and a reboot does not power it on.`);
  return ask(host, resources, { name: "reboot" }, "will be drained and rebooted");
}

export const maintain: Handler<RequestFlags & { off?: boolean; end?: boolean }, [string]> = (app, flags, name) =>
  request(app, flags, (resources) => {
    const word = flags.end ? "end" : flags.off ? "off" : "on";
    const until = `left alone until \`hostwright maintain ${name} --end\``;
    const what = {
      on: `will be drained and ${until}`,
      off: `will be drained, powered off and ${until}`,
      end: "will go back into service",
    };
    return ask(hostNamed(resources, name), resources, { name: "maintain", word }, what[word]);
  });

/** The request would stay on a pool that is not being removed, and cancel its removal at some later time. */
function forgetPool(pool: HostPool, unmark: boolean): Petition {
  const { name, deletionTimestamp } = pool.metadata;
  if (!deletionTimestamp) {
    throw new Error(
      `HostPool ${name} is not being removed. To let go of it, remove it from the inventory with deletionPolicy Retain.`,
    );
  }
  if (unmark) throw new Error("--unmark is for a Host. Forget the pool's members one by one to unmark them.");
  return {
    requests: [{ resource: pool, name: "forget", word: "keep" }],
    promise: `HostPool ${name} will be let go. The members that are left keep running.`,
  };
}

export const forget: Handler<RequestFlags & { unmark?: boolean }, [string]> = (app, flags, written) =>
  request(app, flags, (resources) => {
    const resource = meant(resources, written, ["Host", "HostPool"], [...objectKinds, "HostAddressPool"]);
    if (resource.kind === "HostAddressPool") refuseAddressPool(resource);
    if (isObjectResource(resource)) return forgetObject(resource, flags.unmark === true);
    if (resource.kind === "HostPool") return forgetPool(resource, flags.unmark === true);
    const server = flags.unmark ? "loses its mark and is otherwise not touched" : "is not touched";
    const next = resource.metadata.deletionTimestamp
      ? ""
      : ` Remove the Host next; a change to it, or \`hostwright retry ${written}\`, has it managed again.`;
    return {
      requests: [{ resource, name: "forget", word: flags.unmark ? "unmark" : "keep" }],
      promise: `${written} will be let go. Its server ${server}.${next}`,
    };
  });

export async function replaceOne(
  app: App,
  flags: ConfirmFlags,
  host: Host,
  resources: readonly Resource[],
): Promise<Petition> {
  const { name } = host.metadata;
  const record = recordOf(host);
  const { serverId, token } = bindingOf(record.state) ?? {};
  const wanted = want(host, record, fleetOf(resources, await app.providers()));
  if (!wanted || serverId === undefined)
    throw new Error(`${name} has no server to replace. See \`hostwright explain ${name}\`.`);
  if (wanted.state !== "Provisioned" && !wanted.poolRemoved)
    throw new Error(`${name} is to be ${wanted.state}, and only a Provisioned host can be replaced.`);
  const disks = disksOf(wanted, record);
  const loss = disks ? `Replacing it erases ${disks}` : "Replacing it deletes that server with its disks";
  app.terminal.stdout.write(`${printable(`${name} has server ${serverId} at ${host.spec.provider}. ${loss}.`)}\n`);
  await confirm(app.terminal, flags, `Replace ${name}?`, [name, serverId, token, disks]);
  return ask(host, resources, { name: "replace" }, "will be drained and replaced, unless the guard holds it");
}
