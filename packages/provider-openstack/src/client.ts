import type { Connection } from "@hostwright/core";
import { fail, ok, type Result } from "@hostwright/errors";
import type { Service } from "@hostwright/keystone";
import {
  type Call,
  checked,
  fieldOf,
  type Http,
  type ItemReader,
  itemOf,
  itemsOf,
  markerPage,
  maybe,
  nullable,
  type Reply,
  readAllPages,
} from "@hostwright/provider-kit";
import * as Type from "typebox";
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

export const Identified = Type.Object({ id: Type.String() });
export const Named = Type.Object({ ...Identified.properties, name: Type.String() });
export type Named = Type.Static<typeof Named>;

/** Decodes `{[key]: {…}}`. */
export function one<Schema extends Type.TSchema>(key: string, schema: Schema): (reply: Reply) => Type.Static<Schema> {
  return ({ json }) => fieldOf(json, key, schema);
}

/** Decodes a reply with no body. A proxy's page that says 200 is not one. */
export function empty({ status, body }: Reply): true | undefined {
  return status !== 200 && body.trim() === "" ? true : undefined;
}

/** The services leave these out of the last page. Glance has `next`, and the others have links. */
const GlancePage = Type.Object({ next: maybe(Type.String()) });
const Links = nullable(Type.Array(Type.Object({ rel: Type.String() })));

function hasMore(json: unknown, key: string): boolean {
  const links = itemOf(json, `${key}_links`, (value, place) => checked(Links, value ?? null, place));
  return Boolean(checked(GlancePage, json).next) || (links ?? []).some(({ rel }) => rel === "next");
}

/** Every item of a collection. The services page by the last id seen, so nothing slips between pages. */
export function listAll<Item extends { readonly id: string }>(
  http: Http,
  key: string,
  read: ItemReader<Item>,
  call: Pick<Call, "operation" | "path" | "query">,
): Promise<Result<Item[]>> {
  return readAllPages<Item, string>(call.operation, (marker) =>
    http.send({ ...call, method: "GET", query: { ...call.query, marker } }, ({ json }) =>
      markerPage(itemsOf(json, key, read), hasMore(json, key)),
    ),
  );
}
