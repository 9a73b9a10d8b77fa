import { once } from "node:events";
import { createServer, type RequestListener, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { messageOf } from "@hostwright/errors";
import type { Hono } from "hono";
import type { Address } from "../cli/flags.ts";

export interface Listener {
  /** With the port that was bound, which matters when 0 was asked for. */
  readonly url: string;
  close(): Promise<void>;
}

export function formatAddress({ host, port }: Address): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Most managers never get a request for the page, so an app is loaded with its first one. */
export function onDemand(load: () => Hono | Promise<Hono>): RequestListener {
  const start = async (): Promise<RequestListener> => {
    const [{ getRequestListener }, app] = await Promise.all([import("@hono/node-server"), load()]);
    // Other libraries in this process use the global Request and Response, so those stay Node's own.
    return getRequestListener(app.fetch, { overrideGlobalObjects: false });
  };
  let started: Promise<RequestListener> | undefined;
  return (request, response) => {
    started ??= start();
    started.then((handle) => handle(request, response)).catch((error) => answerFailure(response, error));
  };
}

/** A request that fails must not end the manager. */
export function answerFailure(response: ServerResponse, error: unknown): void {
  response.statusCode = 500;
  response.end(`${messageOf(error)}\n`);
}

/** @param handlerAt Is given the IP address that was bound, which a host name does not tell. */
export async function listen(address: Address, handlerAt: (ip: string) => RequestListener): Promise<Listener> {
  const server = createServer({ requestTimeout: 30_000, headersTimeout: 10_000 });
  await once(server.listen(address.port, address.host), "listening");
  const { address: host, port } = server.address() as AddressInfo;
  server.on("request", handlerAt(host));
  return {
    url: `http://${formatAddress({ host, port })}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
