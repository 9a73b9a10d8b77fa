import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { pipeline } from "node:stream";

export interface ForwardProxy {
  /** With the login that it wants. */
  readonly url: string;
  /** Such as `CONNECT vendor.test:443` and `GET vendor.test:80`. */
  readonly seen: Set<string>;
  close(): void;
}

/** A company's proxy, which wants a login. To it every name is loopback, so a name that no DNS has can be reached. */
export async function startForwardProxy(login = "me:hunter2"): Promise<ForwardProxy> {
  const seen = new Set<string>();
  const admits = ({ method, headers }: IncomingMessage, { host }: URL): boolean => {
    seen.add(`${method} ${host}`);
    return headers["proxy-authorization"] === `Basic ${btoa(login)}`;
  };
  const server = createServer((incoming, outgoing) => {
    const target = new URL(incoming.url ?? "");
    if (!admits(incoming, target)) return void outgoing.writeHead(407).end();
    const { method, headers } = incoming;
    const sent = request({
      host: "127.0.0.1",
      port: target.port,
      path: target.pathname + target.search,
      method,
      headers,
    });
    sent.on("response", (reply) => reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers)));
    incoming.pipe(sent.on("error", () => outgoing.destroy()));
  });
  server.on("connect", (incoming, socket) => {
    const target = new URL(`http://${incoming.url}`);
    socket.on("error", () => undefined);
    if (!admits(incoming, target)) return void socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, connect(Number(target.port), "127.0.0.1"), socket, () => undefined);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://${login}@127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, seen, close: () => server.close().closeAllConnections() };
}
