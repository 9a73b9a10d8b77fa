import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Exchange, HttpRequest, Transport } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { FaultInjector } from "./fault-injector.ts";
import type { Simulator } from "./simulators/simulator.ts";

export interface Served {
  /** Such as `http://127.0.0.1:40123`. */
  readonly origin: string;
  close(): Promise<void>;
}

export interface FaultProxy extends Served {
  /** Injects faults, and records every request. */
  readonly faults: FaultInjector;
}

/** These describe one connection, and each hop sets its own. */
const hopHeaders = new Set(["connection", "keep-alive", "transfer-encoding", "content-length", "accept-encoding"]);
const upstreamTimeoutMs = 120_000;

function endToEnd(headers: IncomingHttpHeaders): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) => (hopHeaders.has(name) ? [] : [[name, String(value)]])),
  );
}

/** Hands requests straight to a simulator. What the simulator throws is a bug in the test, so it is passed on. */
export function transportTo(simulator: Pick<Simulator, "handle">): Transport {
  return async (sent) => ({ kind: "answered", response: simulator.handle(sent) });
}

async function relay(transport: Transport, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const exchange = await transport({
    method: incoming.method ?? "GET",
    url: `http://127.0.0.1:${incoming.socket.localPort}${incoming.url}`,
    headers: endToEnd(incoming.headers),
    body: (await text(incoming)) || undefined,
    timeoutMs: upstreamTimeoutMs,
  });
  if (exchange.kind === "answered") {
    outgoing.writeHead(exchange.response.status, exchange.response.headers).end(exchange.response.body);
  } else {
    outgoing.destroy();
  }
}

/** Puts a transport on a loopback port. A request that gets no answer has its connection cut. */
export async function serveTransport(transport: Transport, port = 0): Promise<Served> {
  const server = createServer((incoming, outgoing) => {
    relay(transport, incoming, outgoing).catch((error) => {
      outgoing.writeHead(500, { "content-type": "text/plain" }).end(messageOf(error));
    });
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

export function serve(simulator: Pick<Simulator, "handle">, port = 0): Promise<Served> {
  return serveTransport(transportTo(simulator), port);
}

async function forward(target: string, { method, url, headers, body, timeoutMs }: HttpRequest): Promise<Exchange> {
  const { pathname, search } = new URL(url);
  try {
    const sent = request(target, {
      method,
      path: pathname + search,
      headers: { ...headers, ...(body && { "content-length": Buffer.byteLength(body) }) },
      agent: false,
      signal: AbortSignal.timeout(timeoutMs),
    });
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      sent.on("response", resolve).on("error", reject).end(body);
    });
    const response = { status: reply.statusCode ?? 502, headers: endToEnd(reply.headers), body: await text(reply) };
    return { kind: "answered", response };
  } catch (error) {
    return { kind: "unanswered", reason: messageOf(error) };
  }
}

/**
 * A proxy before a real service's plain-HTTP origin, for text bodies. The Host header is kept, so the links that
 * the service builds from it lead back through the proxy.
 */
export async function faultProxy(target: string, port = 0): Promise<FaultProxy> {
  const faults = new FaultInjector((sent) => forward(target, sent));
  return { ...(await serveTransport(faults.send, port)), faults };
}
