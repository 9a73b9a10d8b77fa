import { STATUS_CODES } from "node:http";
import type { Exchange, HttpRequest, HttpResponse, Transport } from "@hostwright/core";

/** Takes a request in the service's place. `pass` hands it on. */
export type Interceptor = (request: HttpRequest, pass: Transport) => Promise<Exchange>;

export type Injection =
  /** Answers in the service's place. Default: an empty 500. */
  | ({ readonly kind: "fail" } & Partial<HttpResponse>)
  /** A proxy answers in the service's place with an HTML page. */
  | { readonly kind: "proxy"; readonly status: number }
  /** The request takes effect, and its reply is lost. */
  | { readonly kind: "lost" }
  /** The request is lost on its way, which the sender cannot tell from a lost reply. */
  | { readonly kind: "dropped" }
  /** No connection is made. */
  | { readonly kind: "unsent" }
  /** Repeats the last answer to the same GET. Any other request passes. */
  | { readonly kind: "stale" }
  /** Anything else, such as a change just before the request or an altered reply. */
  | { readonly kind: "custom"; readonly send: Interceptor };

export interface Trigger {
  /** Which requests count. Default: all. */
  readonly when?: (request: HttpRequest) => boolean;
  /** The first of those to be hit, counted from 1 and from now. Default 1. */
  readonly call?: number;
  /** How many in a row are hit. Default 1; `Infinity` lasts until `clear`. */
  readonly times?: number;
}

export interface Recorded extends HttpRequest {
  readonly injected?: Injection["kind"];
  /** What the sender got. Missing while the request is under way. */
  exchange?: Exchange;
}

interface Rule extends Required<Trigger> {
  readonly injection: Injection;
  seen: number;
}

function answer(response: HttpResponse): Exchange {
  return { kind: "answered", response };
}

function proxyPage(status: number): HttpResponse {
  const title = `${status} ${STATUS_CODES[status]}`;
  const body = `<html><head><title>${title}</title></head><body><h1>${title}</h1></body></html>`;
  return { status, headers: { "content-type": "text/html" }, body };
}

/** A transport that records requests and spoils the chosen ones. */
export class FaultInjector {
  /** Oldest first. A long run may empty it at any time. */
  readonly requests: Recorded[] = [];
  readonly #inner: Transport;
  readonly #lastAnswers = new Map<string, Exchange>();
  #rules: Rule[] = [];

  constructor(inner: Transport) {
    this.#inner = inner;
  }

  /** Where several injections are due, the earliest added wins. */
  inject(injection: Injection, { when = () => true, call = 1, times = 1 }: Trigger = {}): void {
    this.#rules.push({ injection, when, call, times, seen: 0 });
  }

  /** Withdraws every injection, and keeps the record. */
  clear(): void {
    this.#rules = [];
  }

  count(when: (request: Recorded) => boolean = () => true): number {
    return this.requests.filter(when).length;
  }

  readonly send: Transport = async (request) => {
    const injection = this.#due(request);
    const recorded: Recorded = { ...request, ...(injection && { injected: injection.kind }) };
    this.requests.push(recorded);
    recorded.exchange = await (injection ? this.#spoil(request, injection) : this.#pass(request));
    return recorded.exchange;
  };

  #due(request: HttpRequest): Injection | undefined {
    const matching = this.#rules.filter(({ when }) => when(request));
    for (const rule of matching) rule.seen++;
    this.#rules = this.#rules.filter(({ seen, call, times }) => seen < call + times - 1);
    return matching.find(({ seen, call, times }) => seen >= call && times > 0)?.injection;
  }

  readonly #pass: Transport = async (request) => {
    const exchange = await this.#inner(request);
    if (request.method === "GET" && exchange.kind === "answered") this.#lastAnswers.set(request.url, exchange);
    return exchange;
  };

  async #spoil(request: HttpRequest, injection: Injection): Promise<Exchange> {
    switch (injection.kind) {
      case "fail":
        return answer({
          status: injection.status ?? 500,
          headers: injection.headers ?? {},
          body: injection.body ?? "",
        });
      case "proxy":
        return answer(proxyPage(injection.status));
      case "lost":
        await this.#pass(request);
        return { kind: "unanswered", reason: "the connection was reset" };
      case "dropped":
        return { kind: "unanswered", reason: "the connection was reset" };
      case "unsent":
        return { kind: "unsent", reason: "the connection was refused" };
      case "stale":
        return (request.method === "GET" && this.#lastAnswers.get(request.url)) || this.#pass(request);
      case "custom":
        return injection.send(request, this.#pass);
    }
  }
}
