import type { Allowance, Connection } from "@hostwright/core";
import { type Fault, ok, type Result } from "@hostwright/errors";
import {
  type Call,
  createHttp,
  endpointOf,
  type Query,
  type Reply,
  readAllPages,
  redact,
  requiredLine,
} from "@hostwright/provider-kit";
import { classify } from "./errors.ts";

const standardEndpoint = "https://api.hetzner.cloud/v1";
const largestPage = 50;

type PageBody<Body> = Readonly<Record<string, readonly Body[]>> & {
  readonly meta: { readonly pagination: { readonly next_page: number | null; readonly total_entries: number | null } };
};

export interface Client {
  /** `decode` may assume the documented body: where that makes it throw, the reply is not taken for Hetzner's. */
  send<Body, T>(call: Call, decode: (body: Body) => T | undefined): Promise<Result<T>>;
  /** Every page of a collection, such as "ssh_keys" or "servers/actions". */
  list<Body, T extends { readonly id: string | number }>(
    collection: string,
    decode: (body: Body) => T,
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

  function send<Body, T>(call: Call, decode: (body: Body) => T | undefined): Promise<Result<T>> {
    return http.send(call, ({ json }) => decode(json as Body));
  }

  function list<Body, T extends { readonly id: string | number }>(
    collection: string,
    decode: (body: Body) => T,
    query?: Query,
  ): Promise<Result<T[]>> {
    const operation = `list ${collection.replaceAll(/[_/]/g, " ")}`;
    const key = collection.slice(collection.indexOf("/") + 1);
    return readAllPages<T, number>(operation, (page = 1) =>
      send(
        { operation, method: "GET", path: `/${collection}`, query: { ...query, page, per_page: largestPage } },
        (body: PageBody<Body>) => {
          const { next_page: next, total_entries: total } = body.meta.pagination;
          const items = body[key]?.map(decode);
          return items && { items, next: next ?? undefined, total: total ?? undefined };
        },
      ),
    );
  }

  return ok({ send, list, redact: (text) => redact(text, [token.value]), close: http.close });
}
