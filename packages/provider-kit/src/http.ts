import {
  type Allowance,
  type Connection,
  fenceFor,
  type HttpRequest,
  type HttpResponse,
  wallNow,
} from "@hostwright/core";
import { type Fault, type FaultClass, fail, fault, ok, type Result } from "@hostwright/errors";
import { openNetwork, type Tls } from "./network.ts";
import { redact } from "./redact.ts";
import { UnreadableReply } from "./replies.ts";

export type Query = Readonly<Record<string, string | number | boolean | readonly (string | number)[] | undefined>>;

export interface Call {
  /** In words, such as "create server". It keys the error table and is shown to people. */
  readonly operation: string;
  readonly method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Appended to the base URL. Build it with the `path` tag. */
  readonly path: string;
  readonly query?: Query;
  readonly headers?: Readonly<Record<string, string>>;
  readonly json?: unknown;
  readonly form?: Query;
  /** Whether it changes anything. Default: all but GET. A login does not. */
  readonly write?: boolean;
  readonly bucket?: string;
  /** The request is not sent, or waited for, after this time. */
  readonly deadline?: number;
  /** Secrets in this request that the reply might repeat. */
  readonly sensitive?: readonly (string | undefined)[];
}

export interface Reply extends HttpResponse {
  /** The parsed body, or undefined if it is not JSON. */
  readonly json: unknown;
}

export type Verdict = Pick<Fault, "class" | "message" | "code" | "retryAfterMs">;

export interface HttpOptions {
  readonly baseUrl: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Default: the secret's `ca.crt`. */
  readonly tls?: Tls;
  /** Values that must never reach a message. */
  readonly sensitive: readonly (string | undefined)[];
  /** The vendor's error table. It returns undefined for a reply that is not in the vendor's shape, as a proxy's. */
  classify(call: Call, reply: Reply): Verdict | undefined;
  readonly requestIdHeader?: string;
  allowance?(reply: Reply): Allowance | undefined;
}

export interface Http {
  /**
   * One request. `decode` sees only 2xx replies, and passes them through `checked`. If it throws or returns
   * undefined, the reply is not taken for the vendor's, so a proxy's HTML page can never pass for an empty list.
   */
  send<T>(call: Call, decode: (reply: Reply) => T | undefined): Promise<Result<T>>;
  close(): Promise<void>;
}

/** Builds a path in which every inserted value stays one segment. */
export function path(parts: TemplateStringsArray, ...values: readonly (string | number)[]): string {
  // URL parsers resolve "." and "..", even when percent-encoded.
  const segment = (value: string | number): string => encodeURIComponent(value).replace(/^\.\.?$/, "%252E");
  return String.raw({ raw: parts }, ...values.map(segment));
}

export function isWrite(call: Call): boolean {
  return call.write ?? call.method !== "GET";
}

/** The class of a server-side error: a read can simply be repeated, while a write may have happened. */
export function serverFaultClass(call: Call): FaultClass {
  return isWrite(call) ? "OutcomeUnknown" : "Transient";
}

function encode(query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : [value].flat().map((item): [string, string] => [name, String(item)]),
  );
  return new URLSearchParams(pairs).toString();
}

/** Code that reads a reply may assume the vendor's shape, and throws on any other. */
function unlessThrown<T>(read: () => T | undefined): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** What a 2xx reply says, or why it cannot be read, where that is known. */
function decoded<T>(reply: Reply, decode: (reply: Reply) => T | undefined): { value?: T; problem?: string } {
  try {
    return { value: decode(reply) };
  } catch (error) {
    return error instanceof UnreadableReply && reply.json !== undefined ? { problem: error.message } : {};
  }
}

/** A stranger's reply says nothing about any server or credential. Its body is left out: it could hold anything. */
function strangersVerdict(call: Call, reply: Reply, problem?: string): Verdict {
  const type = reply.headers["content-type"]?.split(";")[0] ?? "no content type";
  const what = problem ? `the reply cannot be read: ${problem}` : `the reply (${type}) is not the API's own`;
  const message = `${what}; check the endpoint and any proxy before it`;
  if (reply.status === 429) return { class: "RateLimited", message: "too many requests" };
  return { class: serverFaultClass(call), message };
}

function retryAfterMs(reply: Reply, now: number): number | undefined {
  const header = reply.headers["retry-after"];
  if (header === undefined) return undefined;
  const delay = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return delay > 0 ? Math.min(delay, 3_600_000) : undefined;
}

function toRequest(call: Call, options: HttpOptions, timeoutMs: number): HttpRequest {
  const query = encode(call.query ?? {});
  const body = call.form ? encode(call.form) : JSON.stringify(call.json);
  const contentType = call.form ? "application/x-www-form-urlencoded" : "application/json";
  return {
    method: call.method,
    url: options.baseUrl.replace(/\/+$/, "") + call.path + (query && `?${query}`),
    headers: {
      accept: "application/json",
      "user-agent": "hostwright",
      ...(body !== undefined && { "content-type": contentType }),
      ...options.headers,
      ...call.headers,
    },
    body,
    timeoutMs,
  };
}

export function createHttp(connection: Connection<unknown>, options: HttpOptions): Http {
  const { clock, gate } = connection;
  const network = openNetwork(options.tls ?? { ca: connection.secret["ca.crt"] });
  const transport = connection.transport ?? network.send;
  const clean = (call: Call, text: string): string => redact(text, [...options.sensitive, ...(call.sensitive ?? [])]);

  function faultOf(call: Call, reply: Reply, verdict: Verdict): Fault {
    const requestId = reply.headers[options.requestIdHeader ?? "x-request-id"];
    const wait = verdict.retryAfterMs ?? retryAfterMs(reply, wallNow(clock));
    return {
      ...fault(verdict.class, call.operation, clean(call, verdict.message)),
      status: reply.status,
      ...(verdict.code && { code: clean(call, verdict.code) }),
      ...(requestId && { requestId: clean(call, requestId) }),
      ...(wait && { retryAfterMs: wait }),
    };
  }

  async function send<T>(call: Call, decode: (reply: Reply) => T | undefined): Promise<Result<T>> {
    const timeoutMs = Math.min(connection.requestTimeoutMs, (call.deadline ?? Infinity) - clock.now());
    if (timeoutMs <= 0) return fail(fault("Transient", call.operation, "its deadline passed before it was sent"));
    const fence = isWrite(call) ? fenceFor(clock, timeoutMs, gate.fence) : undefined;
    const refusal = gate.admit({ operation: call.operation, write: isWrite(call), bucket: call.bucket });
    if (refusal) return fail(refusal);

    const exchange = await transport({ ...toRequest(call, options, timeoutMs), fence });
    if (exchange.kind === "answered") return read(call, exchange.response, decode);
    const unsent = exchange.kind === "unsent";
    const cause = fault(unsent ? "Transient" : serverFaultClass(call), call.operation, clean(call, exchange.reason));
    // What we held back ourselves says nothing of the service.
    if (!(unsent && fence?.())) gate.heard?.(cause);
    return fail(cause);
  }

  function read<T>(call: Call, response: HttpResponse, decode: (reply: Reply) => T | undefined): Result<T> {
    const reply = { ...response, json: unlessThrown<unknown>(() => JSON.parse(response.body)) };
    const allowance = unlessThrown(() => options.allowance?.(reply));
    if (allowance) gate.report(allowance);

    const succeeded = reply.status >= 200 && reply.status < 300;
    const { value, problem } = succeeded ? decoded(reply, decode) : {};
    if (value !== undefined) {
      gate.heard?.(undefined);
      return ok(value);
    }
    const classified = unlessThrown(() => {
      const verdict = succeeded ? undefined : options.classify(call, reply);
      return verdict && faultOf(call, reply, verdict);
    });
    const cause = classified ?? faultOf(call, reply, strangersVerdict(call, reply, problem));
    // A service that refuses one request in its own words is working.
    gate.heard?.(classified && reply.status < 500 && cause.class !== "RateLimited" ? undefined : cause);
    return fail(cause);
  }

  return { send, close: network.close };
}
