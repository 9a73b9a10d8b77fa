import type { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { connect, type TLSSocket } from "node:tls";
import { fail, fault, messageOf, type Result } from "@hostwright/errors";
import type { Access, Login } from "./login.ts";
import { portForward } from "./port-forward.ts";

/** A TLS server in a static pod. */
export interface Destination {
  readonly pod: string;
  readonly port: number;
  /** A name in its certificate. */
  readonly servername: string;
  readonly login: Login;
  /** For the whole visit. */
  readonly timeoutMs: number;
}

export interface Reply {
  readonly status: number;
  readonly body: string;
}

export interface Visit {
  readonly certificate: X509Certificate | undefined;
  /** A POST of JSON, or a GET without a body. One at a time. It rejects once the time is up. */
  call(path: string, body?: object): Promise<Reply>;
}

function visitOver(socket: TLSSocket, signal: AbortSignal): Visit {
  const agent = Object.assign(new Agent({ keepAlive: true, maxSockets: 1 }), { createConnection: () => socket });
  return {
    certificate: socket.getPeerX509Certificate(),
    async call(path, body) {
      const sent = request({ agent, signal, path, method: body ? "POST" : "GET" });
      sent.on("error", () => undefined).end(body && JSON.stringify(body));
      const [response] = (await once(sent, "response", { signal })) as [IncomingMessage];
      return { status: response.statusCode ?? 0, body: await text(response) };
    },
  };
}

/** Runs `work` over one connection through the API server, so that only the cluster's endpoint need be in reach. */
export async function visit<T>(
  access: Access,
  operation: string,
  { pod, port, servername, login, timeoutMs }: Destination,
  work: (visit: Visit) => Promise<Result<T>>,
): Promise<Result<T>> {
  const ending = new AbortController();
  const { signal } = ending;
  const deadline = setTimeout(() => ending.abort(), timeoutMs);
  try {
    const { ca, cert, key } = await login();
    const socket = connect({ socket: await portForward(access, pod, port, signal), servername, ca, cert, key });
    socket.on("error", () => undefined);
    signal.addEventListener("abort", () => socket.destroy());
    await once(socket, "secureConnect", { signal });
    return await work(visitOver(socket, signal));
  } catch (error) {
    return fail(
      fault("Transient", operation, signal.aborted ? `no answer in ${timeoutMs / 1000} s` : messageOf(error)),
    );
  } finally {
    clearTimeout(deadline);
    ending.abort();
  }
}
