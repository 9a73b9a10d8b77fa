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
export type Routes = Readonly<Record<string, (id: string, innerId: string) => HttpResponse>>;

export function route({ line }: ApiRequest, routes: Routes): HttpResponse {
  const segments = line.split("/");
  const [, , id = "", , innerId = ""] = segments.map(decodeURIComponent);
  const pattern = segments.map((segment, at) => (segment && (at === 2 || at === 4) ? ":id" : segment)).join("/");
  const handler = routes[line] ?? routes[pattern];
  return handler?.(id, innerId) ?? refuse(404, "The resource could not be found.", "HTTPNotFound");
}

/** The filters of Neutron and Octavia. A repeated one is a choice, and one that names no field is ignored. */
export function matchesQuery(item: Readonly<Record<string, unknown>>, query: URLSearchParams): boolean {
  return [...query].every(([name, value]) => {
    const has = (tag: string): boolean => (item.tags as string[]).includes(tag);
    if (name === "tags") return value.split(",").every(has);
    if (name === "tags-any") return value.split(",").some(has);
    return item[name] === undefined || [item[name]].flat().some((each) => query.getAll(name).includes(String(each)));
  });
}
