import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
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

/** @param appAt Is given the IP address that was bound, which a host name does not tell. */
export async function listen(address: Address, appAt: (ip: string) => Hono): Promise<Listener> {
  const server = createServer({ requestTimeout: 30_000, headersTimeout: 10_000 });
  await once(server.listen(address.port, address.host), "listening");
  const { address: host, port } = server.address() as AddressInfo;
  // The providers' HTTP clients share the global Request and Response, so those stay Node's own.
  server.on("request", getRequestListener(appAt(host).fetch, { overrideGlobalObjects: false }));
  return {
    url: `http://${formatAddress({ host, port })}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
