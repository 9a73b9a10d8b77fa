import type { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { connect, type TLSSocket } from "node:tls";
import { fail, fault, messageOf, type Result } from "@hostwright/errors";
import type { Login } from "./login.ts";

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

export interface Visit {
  readonly certificate: X509Certificate | undefined;
  /** A POST of JSON, or a GET without a body. One at a time. It rejects once the time is up. */
  call(path: string, body?: object): Promise<{ readonly status: number; readonly body: string }>;
}

/** Opens a byte stream, which lasts until the signal. */
export type Dial = (pod: string, port: number, signal: AbortSignal) => Promise<Duplex>;

interface Tunnel extends Visit {
  readonly openedAt: number;
  readonly ending: AbortController;
}

/** Opening one takes four TLS handshakes, and members are asked twice a second while one joins or leaves. */
const reuseMs = 15_000;

function callerOver(socket: TLSSocket, signal: AbortSignal): Visit["call"] {
  const agent = Object.assign(new Agent({ keepAlive: true, maxSockets: 1 }), { createConnection: () => socket });
  return async (path, body) => {
    const sent = request({ agent, signal, path, method: body ? "POST" : "GET" });
    sent.on("error", () => undefined).end(body && JSON.stringify(body));
    const [response] = (await once(sent, "response", { signal })) as [IncomingMessage];
    return { status: response.statusCode ?? 0, body: await text(response) };
  };
}

/** Connections to the members' own servers, through the API server, so that only the endpoint need be in reach. */
export class Tunnels {
  readonly #dial: Dial;
  /** By pod. */
  readonly #idle = new Map<string, Tunnel>();
  #closedAt = -Infinity;

  constructor(dial: Dial) {
    this.#dial = dial;
  }

  /** Ends those that are idle, and lets none that is in use be used again. */
  close(): void {
    this.#closedAt = performance.now();
    for (const { ending } of this.#idle.values()) ending.abort();
  }

  async visit<T>(operation: string, to: Destination, work: (visit: Visit) => Promise<Result<T>>): Promise<Result<T>> {
    const kept = this.#idle.get(to.pod);
    this.#idle.delete(to.pod);
    const ending = kept?.ending ?? new AbortController();
    const late = `no answer in ${to.timeoutMs / 1000} s`;
    const deadline = setTimeout(() => ending.abort(late), to.timeoutMs);
    try {
      const tunnel = kept ?? (await this.#open(to, ending));
      const result = await work(tunnel);
      this.#keep(to.pod, tunnel);
      return result;
    } catch (error) {
      ending.abort();
      return fail(fault("Transient", operation, ending.signal.reason === late ? late : messageOf(error)));
    } finally {
      clearTimeout(deadline);
    }
  }

  async #open({ pod, port, servername, login }: Destination, ending: AbortController): Promise<Tunnel> {
    const { signal } = ending;
    const openedAt = performance.now();
    const { ca, cert, key } = await login();
    const socket = connect({ socket: await this.#dial(pod, port, signal), servername, ca, cert, key });
    // The error itself has to reach whoever waits, before the end does.
    socket.on("error", () => undefined).on("close", () => setImmediate(() => ending.abort()));
    await once(socket, "secureConnect", { signal });
    const expiry = setTimeout(() => this.#idle.get(pod)?.ending === ending && ending.abort(), reuseMs);
    signal.addEventListener("abort", () => {
      clearTimeout(expiry);
      socket.destroy();
      if (this.#idle.get(pod)?.ending === ending) this.#idle.delete(pod);
    });
    return { openedAt, ending, certificate: socket.getPeerX509Certificate(), call: callerOver(socket, signal) };
  }

  #keep(pod: string, tunnel: Tunnel): void {
    const { openedAt, ending } = tunnel;
    const young = openedAt > this.#closedAt && performance.now() < openedAt + reuseMs;
    if (young && !ending.signal.aborted && !this.#idle.has(pod)) this.#idle.set(pod, tunnel);
    else ending.abort();
  }
}
