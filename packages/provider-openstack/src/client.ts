import type { Connection } from "@hostwright/core";
import { fail, ok, type Result } from "@hostwright/errors";
import type { Service } from "@hostwright/keystone";
import { type Call, type Http, type Page, type Reply, readAllPages } from "@hostwright/provider-kit";
import { classifyGlance, classifyNeutron, classifyNova, classifyOctavia, codes } from "./errors.ts";

interface Nova extends Service {
  /** The N of the microversion 2.N that is in use. */
  minor(): number;
}

export interface Client {
  readonly nova: Nova;
  readonly neutron: Service;
  readonly glance: Service;
  readonly octavia: Service;
  close(): Promise<void>;
}

/** 2.69 is the first to show that a cell is down, and 2.47 the first to name a server's flavor. */
const bestMinor = 69;
const oldestMinor = 47;

/** Asks for the best microversion, and steps down once if Nova's refusal names an older one that will do. */
function negotiating(nova: Service): Nova {
  let minor = bestMinor;
  const at = (call: Call): Call => ({ ...call, headers: { "openstack-api-version": `compute 2.${minor}` } });
  return {
    ...nova,
    minor: () => minor,
    async send(call, decode) {
      const result = await nova.send(at(call), decode);
      if (result.ok || result.fault.code !== codes.version) return result;
      const offered = Number(/maximum is 2\.(\d+)/.exec(result.fault.message)?.[1]);
      if (offered >= oldestMinor && offered < bestMinor) {
        minor = offered;
        return nova.send(at(call), decode);
      }
      return fail({ ...result.fault, message: `${result.fault.message} Hostwright needs 2.${oldestMinor} or later.` });
    },
  };
}

export async function openClient(connection: Connection<unknown>): Promise<Result<Client>> {
  // Loaded late, with its YAML parser, so that commands which connect to nothing start faster.
  const { openCloud } = await import("@hostwright/keystone");
  const cloud = openCloud(connection);
  if (!cloud.ok) return cloud;
  const { service, close } = cloud.value;
  return ok({
    nova: negotiating(service({ types: ["compute"], classify: classifyNova })),
    neutron: service({ types: ["network"], classify: classifyNeutron, whenMissing: "InvalidSpec" }),
    glance: service({ types: ["image"], classify: classifyGlance, whenMissing: "InvalidSpec" }),
    octavia: service({ types: ["load-balancer"], classify: classifyOctavia, whenMissing: "InvalidSpec" }),
    close,
  });
}

/** Decodes `{[key]: {id, …}}`. */
export function one<Item extends { readonly id: string }>(key: string): (reply: Reply) => Item | undefined {
  return ({ json }) => {
    const item = (json as Record<string, Item>)[key];
    return typeof item?.id === "string" ? item : undefined;
  };
}

/** Decodes a reply with no body. A proxy's page that says 200 is not one. */
export function empty({ status, body }: Reply): true | undefined {
  return status !== 200 && body.trim() === "" ? true : undefined;
}

function pageOf<Item extends { readonly id: string }>(key: string, { json }: Reply): Page<Item, string> | undefined {
  const body = json as Record<string, unknown>;
  const items = body[key] as Item[];
  if (!Array.isArray(items) || !items.every(({ id }) => typeof id === "string")) return undefined;
  const links = (body[`${key}_links`] ?? []) as { readonly rel: string }[];
  const more = typeof body.next === "string" || links.some(({ rel }) => rel === "next");
  return { items, next: more ? items.at(-1)?.id : undefined };
}

/** Every item of a collection. The services page by the last id seen, so nothing slips between pages. */
export function listAll<Item extends { readonly id: string }>(
  http: Http,
  key: string,
  call: Pick<Call, "operation" | "path" | "query">,
): Promise<Result<Item[]>> {
  return readAllPages<Item, string>(call.operation, (marker) =>
    http.send({ ...call, method: "GET", query: { ...call.query, marker } }, (reply) => pageOf<Item>(key, reply)),
  );
}

export interface ServerGroup {
  readonly id: string;
  readonly name: string;
  readonly members: readonly string[];
}

/** Nova cuts this list at its page size without a word, so only an empty page ends it, or `isAll` the first. */
export function listServerGroups(
  { nova }: Client,
  isAll?: (first: readonly ServerGroup[]) => boolean,
): Promise<Result<ServerGroup[]>> {
  const call = { operation: "list server groups", method: "GET", path: "/v2.1/os-server-groups" } as const;
  return readAllPages<ServerGroup, number>(call.operation, (offset) =>
    nova.send({ ...call, query: { offset } }, (reply) => {
      const items = pageOf<ServerGroup>("server_groups", reply)?.items;
      if (items === undefined) return undefined;
      const last = items.length === 0 || (offset === undefined && isAll?.(items));
      return { items, next: last ? undefined : (offset ?? 0) + items.length };
    }),
  );
}
