import type { Allowance, Connection } from "@hostwright/core";
import { type Fault, ok, type Result } from "@hostwright/errors";
import {
  type Call,
  createHttp,
  endpointOf,
  fieldOf,
  type ItemReader,
  itemsOf,
  maybe,
  nullable,
  type Query,
  type Reply,
  readNumberedPages,
  redact,
  requiredLine,
} from "@hostwright/provider-kit";
import * as Type from "typebox";
import { classify } from "./errors.ts";

const standardEndpoint = "https://api.hetzner.cloud/v1";
const largestPage = 50;

export const Id = Type.Integer({ maximum: Number.MAX_SAFE_INTEGER });
export const Named = Type.Object({ id: Id, name: Type.String() });
export type Named = Type.Static<typeof Named>;

const Meta = Type.Object({
  pagination: Type.Object({
    next_page: nullable(Type.Integer()),
    last_page: maybe(Type.Integer()),
    total_entries: maybe(Type.Integer()),
  }),
});

export interface Client {
  /** `decode` gets the parsed body, and has to check it. */
  send<T>(call: Call, decode: (json: unknown) => T | undefined): Promise<Result<T>>;
  /** A request that Hetzner answers with no body. */
  sendBodiless(call: Call): Promise<Result<true>>;
  /** Every page of a collection, such as "ssh_keys" or "servers/actions". */
  list<T extends { readonly id: string | number }>(
    collection: string,
    read: ItemReader<T>,
    query?: Query,
  ): Promise<Result<T[]>>;
  /** For Hetzner's words in a successful reply. */
  redact(text: string): string;
  close(): Promise<void>;
}

export function isNotFound(fault: Fault): boolean {
  return fault.status === 404 && fault.code === "not_found";
}

function allowance({ headers }: Reply): Allowance | undefined {
  const perHour = Number(headers["ratelimit-limit"]);
  const remaining = Number(headers["ratelimit-remaining"]);
  return perHour > 0 && remaining >= 0 ? { perHour, remaining } : undefined;
}

export function openClient(connection: Connection): Result<Client> {
  const token = requiredLine(connection.secret, "token");
  if (!token.ok) return token;
  const endpoint = endpointOf(connection.secret, standardEndpoint);
  if (!endpoint.ok) return endpoint;
  const http = createHttp(connection, {
    baseUrl: endpoint.value,
    headers: { authorization: `Bearer ${token.value}` },
    sensitive: [token.value],
    requestIdHeader: "x-correlation-id",
    classify,
    allowance,
  });

  /** The number of each collection's last page, when it was last read. */
  const lastPages = new Map<string, number>();

  function send<T>(call: Call, decode: (json: unknown) => T | undefined): Promise<Result<T>> {
    return http.send(call, ({ json }) => decode(json));
  }

  function sendBodiless(call: Call): Promise<Result<true>> {
    return http.send(call, ({ status }) => status === 204 || undefined);
  }

  function list<T extends { readonly id: string | number }>(
    collection: string,
    read: ItemReader<T>,
    query?: Query,
  ): Promise<Result<T[]>> {
    const operation = `list ${collection.replaceAll(/[_/]/g, " ")}`;
    const key = collection.slice(collection.indexOf("/") + 1);
    return readNumberedPages({
      operation,
      newestLast: query?.sort === "id:asc",
      lastTime: lastPages.get(collection),
      readPage: (page) =>
        send(
          { operation, method: "GET", path: `/${collection}`, query: { ...query, page, per_page: largestPage } },
          (json) => {
            const items = itemsOf(json, key, read);
            const { next_page, last_page, total_entries } = fieldOf(json, "meta", Meta).pagination;
            // The last page need not say that it is.
            const last = Math.max(last_page ?? page, next_page === null ? 0 : page + 1);
            lastPages.set(collection, last);
            return { items, last, total: total_entries ?? undefined };
          },
        ),
    });
  }

  return ok({ send, sendBodiless, list, redact: (text) => redact(text, [token.value]), close: http.close });
}
