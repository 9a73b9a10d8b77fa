import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** `reset` ends every connection. `silent` keeps them open and passes nothing, and they stay so for good. */
type Mode = "pass" | "reset" | "silent";

export async function startProxy(targetPort: number) {
  const sockets = new Set<Socket>();
  const track = (socket: Socket) => {
    sockets.add(socket);
    return socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  };
  let mode: Mode = "pass";
  let connections = 0;
  const server = createServer((client) => {
    connections++;
    track(client);
    if (mode === "reset") client.resetAndDestroy();
    if (mode === "pass") client.pipe(track(connect(targetPort, "127.0.0.1"))).pipe(client);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    connections: () => connections,
    set(next: Mode) {
      mode = next;
      for (const socket of sockets) {
        if (mode === "reset") socket.resetAndDestroy();
        if (mode === "silent") socket.unpipe();
      }
    },
    close() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}
