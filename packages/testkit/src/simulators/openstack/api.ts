import type { HttpResponse } from "@hostwright/core";

/** A request whose service and caller are known. */
export interface ApiRequest {
  /** The method and the path below the service's version, such as `GET /servers/detail`. */
  readonly line: string;
  readonly query: URLSearchParams;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: unknown;
  readonly project: string;
}

/** Thrown by a route, and answered in its service's own shape. */
export class Refusal extends Error {
  readonly status: number;
  /** Neutron's name for the error. */
  readonly type: string;

  constructor(status: number, message: string, type: string) {
    super(message);
    this.status = status;
    this.type = type;
  }
}

export function refuse(status: number, message: string, type = ""): never {
  throw new Refusal(status, message, type);
}

export function answer(status: number, body?: unknown, headers: HttpResponse["headers"] = {}): HttpResponse {
  if (body === undefined) return { status, headers, body: "" };
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
}

/** The keys are request lines, in which `:id` stands for one segment. */
export type Routes = Readonly<Record<string, (id: string) => HttpResponse>>;

export function route({ line }: ApiRequest, routes: Routes): HttpResponse {
  const [collection, id = "", ...rest] = line.split("/").slice(1);
  const pattern = [`${line.split(" ")[0]} `, collection, ":id", ...rest].join("/");
  const handler = routes[line] ?? (id ? routes[pattern] : undefined);
  return handler?.(decodeURIComponent(id)) ?? refuse(404, "The resource could not be found.", "HTTPNotFound");
}

export function idsAndNames(items: readonly { readonly id: string; readonly name: string }[]): object[] {
  return items.map(({ id, name }) => ({ id, name }));
}
