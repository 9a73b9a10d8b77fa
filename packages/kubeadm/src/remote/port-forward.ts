import { once } from "node:events";
import { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { proxyAgentFor, resultOf } from "@hostwright/kube-watch";
import { WebSocket } from "ws";
import { systemPath } from "./kube.ts";
import type { Login } from "./login.ts";
import type { Dial } from "./tunnels.ts";

const channels = { data: 0, error: 1 } as const;

/** A message's first byte is its channel, and the first message of each channel only repeats the port. */
function streamOver(socket: WebSocket): Duplex {
  const greeted = new Set<number | undefined>();
  const stream = new Duplex({
    read: () => undefined,
    write: (chunk: Buffer, _encoding, done) => socket.send(Buffer.concat([Buffer.of(channels.data), chunk]), done),
    destroy(error, done) {
      socket.terminate();
      done(error);
    },
  });
  socket.on("message", (message: Buffer) => {
    const [channel, content] = [message[0], message.subarray(1)];
    if (!greeted.has(channel)) greeted.add(channel);
    else if (channel === channels.data) stream.push(content);
    else stream.destroy(new Error(content.toString()));
  });
  socket.on("error", (error) => stream.destroy(error)).on("close", () => stream.push(null));
  // Whoever uses the stream hears of an error too. One that comes before or after must not end the process.
  return stream.on("error", () => undefined);
}

/** Bytes to and from a port of a pod in kube-system. The signal ends it, since a dead machine never would. */
export function portForwarder(server: string, login: Login): Dial {
  return async (pod, port, signal) => {
    const { ca, cert, key } = await login();
    const agent = (await proxyAgentFor(server, { ca, cert, key })) ?? false;
    signal.throwIfAborted();
    const url = `${server}${systemPath}/pods/${encodeURIComponent(pod)}/portforward?ports=${port}`;
    const socket = new WebSocket(url, "v4.channel.k8s.io", { ca, cert, key, perMessageDeflate: false, agent });
    const stream = streamOver(socket);
    signal.addEventListener("abort", () => stream.destroy());
    socket.on("unexpected-response", async (_request, response) => {
      const refusal = resultOf(response.statusCode ?? 0, await text(response).catch(() => ""), undefined);
      socket.emit("error", new Error(refusal.kind === "ok" ? "the port was not forwarded" : refusal.message));
    });
    await once(socket, "open", { signal });
    return stream;
  };
}
