import type { Exchange, HttpRequest, HttpResponse, Transport } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { proxyFor, through } from "@hostwright/proxy";
import type { Dispatcher } from "undici";

export interface Tls {
  /** PEM. It replaces the system's authorities. */
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
}

export interface Network {
  readonly send: Transport;
  close(): Promise<void>;
}

const largestReplyBytes = 64 * 1024 * 1024;

async function createAgent(tls: Tls, proxy: URL | undefined): Promise<Dispatcher> {
  // Loaded late, so that commands which make no request start faster. A bundle keeps only its default export.
  const { default: undici } = await import("undici");
  const limits = { maxResponseSize: largestReplyBytes };
  if (!proxy) return new undici.Agent({ ...limits, connect: tls });
  return new undici.ProxyAgent({
    uri: proxy.href,
    // By itself, undici sends no login that lacks a password, as one with a token for its name does.
    token:
      proxy.username && !proxy.password
        ? `Basic ${Buffer.from(`${decodeURIComponent(proxy.username)}:`).toString("base64")}`
        : undefined,
    requestTls: tls,
    // Plain HTTP is forwarded, since most proxies open a tunnel only to port 443.
    proxyTunnel: false,
    factory: (origin, options) => new undici.Pool(origin, { ...options, ...limits }),
  });
}

/** Dispatches by hand, since only a handler learns the moment from which a request may have had an effect. */
function exchange(agent: Dispatcher, { method, url, headers, body, timeoutMs, fence }: HttpRequest): Promise<Exchange> {
  const { origin, pathname, search } = new URL(url);
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let head: Omit<HttpResponse, "body">;
    let started: Dispatcher.DispatchController | undefined;
    let overdue: Error | undefined;
    const giveUp = (error: unknown): void => {
      clearTimeout(timer);
      resolve({ kind: started ? "unanswered" : "unsent", reason: reasonOf(error) });
    };
    const timer = setTimeout(() => {
      overdue = new Error(`no answer within ${Math.ceil(timeoutMs / 1000)}s`);
      giveUp(overdue);
      started?.abort(overdue);
    }, timeoutMs);
    agent.dispatch(
      { origin, path: pathname + search, method, headers, body },
      {
        onRequestStart(controller) {
          // The request is written as soon as this returns. A process that was frozen has not seen its timer yet.
          const objection = overdue?.message ?? fence?.();
          if (objection === undefined) started = controller;
          else controller.abort(new Error(objection));
        },
        onResponseStart(_controller, status, received) {
          const pairs = Object.entries(received).map(([name, value]) => [name, String(value)]);
          head = { status, headers: Object.fromEntries(pairs) };
        },
        onResponseData: (_controller, chunk) => void chunks.push(chunk),
        onResponseEnd() {
          clearTimeout(timer);
          resolve({ kind: "answered", response: { ...head, body: new TextDecoder().decode(Buffer.concat(chunks)) } });
        },
        onResponseError: (_controller, error) => giveUp(error),
      },
    );
  });
}

function reasonOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}

/** The real network: pooled connections, verified TLS, the environment's proxy, and no redirects. */
export function openNetwork(tls: Tls): Network {
  /** By proxy. */
  const agents = new Map<string | undefined, Promise<Dispatcher>>();
  let closed = false;

  async function send(request: HttpRequest): Promise<Exchange> {
    const start = performance.now();
    try {
      if (closed) throw new Error("the connection has been closed");
      const proxy = proxyFor(request.url);
      const agent = agents.get(proxy?.href) ?? createAgent(tls, proxy);
      agents.set(proxy?.href, agent);
      const ended = await exchange(await agent, {
        ...request,
        timeoutMs: request.timeoutMs - (performance.now() - start),
      });
      return ended.kind === "answered" ? ended : { ...ended, reason: through(proxy, ended.reason) };
    } catch (error) {
      return { kind: "unsent", reason: reasonOf(error) };
    }
  }

  /** Cuts what is under way, so that a silent provider does not hold up an exit. */
  async function close(): Promise<void> {
    closed = true;
    await Promise.allSettled([...agents.values()].map(async (agent) => (await agent).destroy()));
  }

  return { send, close };
}
