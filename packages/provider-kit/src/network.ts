import type { Exchange, HttpRequest, Transport } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import type { Agent } from "undici";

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

async function createAgent(tls: Tls, failedToConnect: WeakSet<object>): Promise<Agent> {
  // Loaded late, so that commands which make no request start faster.
  const { Agent, buildConnector } = await import("undici");
  const connect = buildConnector(tls);
  return new Agent({
    maxResponseSize: largestReplyBytes,
    connect: (options, done) =>
      connect(options, (...result) => {
        if (result[0]) failedToConnect.add(result[0]);
        done(...result);
      }),
  });
}

/** The real network: pooled connections, verified TLS, and no redirects. */
export function openNetwork(tls: Tls): Network {
  const failedToConnect = new WeakSet<object>();
  let agent: Promise<Agent> | undefined;

  async function send({ method, url, headers, body, timeoutMs }: HttpRequest): Promise<Exchange> {
    agent ??= createAgent(tls, failedToConnect);
    const abort = new AbortController();
    const timer = setTimeout(
      () => abort.abort(new Error(`no answer within ${Math.ceil(timeoutMs / 1000)}s`)),
      timeoutMs,
    );
    try {
      const { origin, pathname, search } = new URL(url);
      const reply = await (await agent).request({
        origin,
        path: pathname + search,
        method,
        headers,
        body,
        signal: abort.signal,
      });
      const replyHeaders = Object.fromEntries(
        Object.entries(reply.headers).map(([name, value]) => [name, String(value)]),
      );
      return {
        kind: "answered",
        response: { status: reply.statusCode, headers: replyHeaders, body: await reply.body.text() },
      };
    } catch (error) {
      const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
      return { kind: failedToConnect.has(error as object) ? "unsent" : "unanswered", reason };
    } finally {
      clearTimeout(timer);
    }
  }

  return { send, close: async () => (await agent)?.close() };
}
