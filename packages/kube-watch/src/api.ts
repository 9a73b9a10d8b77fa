import { readFileSync } from "node:fs";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { TLSSocket } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { through } from "@hostwright/proxy";
import { type Cluster, type Credential, Credentials, closeIdleConnections, type KubeConfig } from "./credentials.ts";
import { hasStatus, type KubeResult, resultOf, unanswered } from "./result.ts";
import { Slots } from "./slots.ts";

export const contentTypes = {
  mergePatch: "application/merge-patch+json",
  jsonPatch: "application/json-patch+json",
  strategicPatch: "application/strategic-merge-patch+json",
  apply: "application/apply-patch+yaml",
  metadataOnly: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1",
} as const;

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

export interface KubeRequest {
  /** Default GET. */
  readonly method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Such as `/api/v1/nodes`. The caller encodes names. */
  readonly path: string;
  readonly query?: Query;
  /** Sent as JSON. */
  readonly body?: unknown;
  /** Default: a merge patch for PATCH, otherwise JSON. */
  readonly contentType?: string;
  /** Default JSON. `contentTypes.metadataOnly` spares the rest of a large object. */
  readonly accept?: string;
  /** From sending to the end of the answer. Default 30 s. */
  readonly timeoutMs?: number;
  /** Sent at once, however many other requests wait for their turn. */
  readonly urgent?: boolean;
  readonly signal?: AbortSignal;
  /** Asked once the connection stands, just before the request is written. It gives why not to send it, or nothing. */
  readonly fence?: () => string | undefined;
}

export interface KubeApiOptions {
  /** Default: the context's, or `default`. */
  readonly namespace?: string;
  /** How many requests that are not urgent are under way at once. Default 32. */
  readonly concurrency?: number;
  /** The longest pause of a broken watch before it tries again. Default 15 s. */
  readonly longestRetryMs?: number;
}

type Reader<T> = (response: IncomingMessage) => Promise<KubeResult<T>>;

function readJson<T>(response: IncomingMessage): Promise<KubeResult<T>> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    response.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", reject);
    response.on("end", () =>
      resolve(resultOf(response.statusCode ?? 0, Buffer.concat(chunks).toString(), response.headers["retry-after"])),
    );
  });
}

/** Node would hold what is written earlier, and send it whenever the connection comes about. */
function whenWritable(outgoing: http.ClientRequest, write: () => void): http.ClientRequest {
  return outgoing.once("socket", (socket) => {
    if (socket instanceof TLSSocket && !outgoing.reusedSocket) socket.once("secureConnect", write);
    else if (socket.connecting) socket.once("connect", write);
    else write();
  });
}

function queryString(query: Query = {}): string {
  const pairs = Object.entries(query).filter(([, value]) => value !== undefined);
  return pairs.length > 0
    ? `?${pairs.map(([key, value]) => `${key}=${encodeURIComponent(`${value}`)}`).join("&")}`
    : "";
}

/** Requests to one API server. No method rejects, and only a 401 that a newer credential may cure is retried. */
export class KubeApi {
  readonly server: string;
  readonly namespace: string;
  readonly longestRetryMs: number;
  readonly #cluster: Cluster;
  readonly #url: URL;
  readonly #credentials: Credentials;
  readonly #slots: Slots;
  #answers = 0;
  #reconnects = 0;
  #closed = false;

  constructor(config: KubeConfig, options: KubeApiOptions = {}) {
    const cluster = config.getCurrentCluster();
    if (!cluster) throw new Error("the kubeconfig has no current cluster");
    this.#cluster = cluster;
    this.server = cluster.server;
    this.#url = new URL(cluster.server);
    this.namespace =
      options.namespace || config.getContextObject(config.currentContext)?.namespace?.trim() || "default";
    this.longestRetryMs = options.longestRetryMs ?? 15_000;
    this.#credentials = new Credentials(config);
    this.#slots = new Slots(options.concurrency ?? 32);
  }

  /** The certificate authority that the kubeconfig names, as PEM. */
  get caCert(): string | undefined {
    const { caFile, caData } = this.#cluster;
    return caFile ? readFileSync(caFile, "utf8") : caData && Buffer.from(caData, "base64").toString();
  }

  /** How often `reconnect` has been called. A watch that this ended has no failure to report. */
  get reconnects(): number {
    return this.#reconnects;
  }

  async request<T = unknown>(request: KubeRequest): Promise<KubeResult<T>> {
    if (request.urgent) return this.#authenticated(request, readJson<T>);
    if (!(await this.#slots.take())) return unanswered(`not sent, since ${this.server} is not answering`);
    const result = await this.#authenticated(request, readJson<T>);
    this.#slots.release();
    return result;
  }

  /** Hands a long answer to `read` as it arrives. The deadline covers all of it, and the request is urgent. */
  stream<T>(request: KubeRequest, read: (body: IncomingMessage) => Promise<T>): Promise<KubeResult<T>> {
    return this.#authenticated(request, async (response) =>
      response.statusCode === 200 ? { kind: "ok", status: 200, body: await read(response) } : readJson<T>(response),
    );
  }

  /** Ends the requests under way, so that new ones may reach another of the servers behind the address. */
  reconnect(): void {
    this.#reconnects++;
    this.#credentials.close();
  }

  /** Ends the requests under way and refuses new ones. */
  close(): void {
    this.#closed = true;
    this.#credentials.close();
  }

  async #authenticated<T>(request: KubeRequest, read: Reader<T>): Promise<KubeResult<T>> {
    try {
      const credential = await this.#credentials.get();
      const result = await this.#send(request, credential, read);
      if (!hasStatus(result, 401)) return result;
      const renewed = await this.#credentials.renew();
      const same = renewed.tls === credential.tls && renewed.headers.Authorization === credential.headers.Authorization;
      return same ? result : await this.#send(request, renewed, read);
    } catch (error) {
      return unanswered(through(URL.parse(this.#cluster.proxyUrl ?? "") ?? undefined, unanswered(error).message));
    }
  }

  #open({ method = "GET", ...request }: KubeRequest, { agent, headers }: Credential): http.ClientRequest {
    if (this.#closed) throw new Error("the connection to Kubernetes has been closed");
    const { protocol, hostname, port } = urlToHttpOptions(this.#url);
    const body = request.body === undefined ? "" : JSON.stringify(request.body);
    const outgoing = (protocol === "http:" ? http : https).request({
      hostname,
      port,
      method,
      agent,
      signal: request.signal,
      path: this.#url.pathname.replace(/\/$/, "") + request.path + queryString(request.query),
      headers: {
        ...headers,
        accept: request.accept ?? "application/json",
        "user-agent": "hostwright",
        "content-type": request.contentType ?? (method === "PATCH" ? contentTypes.mergePatch : "application/json"),
        "content-length": Buffer.byteLength(body),
      },
    });
    const { fence } = request;
    if (!fence) return outgoing.end(body);
    return whenWritable(outgoing, () => {
      const objection = fence();
      if (objection === undefined) outgoing.end(body);
      else outgoing.destroy(new Error(objection));
    });
  }

  #send<T>(request: KubeRequest, credential: Credential, read: Reader<T>): Promise<KubeResult<T>> {
    const { timeoutMs = 30_000 } = request;
    const outgoing = this.#open(request, credential);
    const answersBefore = this.#answers;
    let deadline: NodeJS.Timeout;
    return new Promise<KubeResult<T>>((resolve, reject) => {
      deadline = setTimeout(() => {
        reject(new Error(`no complete answer from ${this.server} within ${timeoutMs} ms`));
        outgoing.destroy();
        // What silenced one connection has probably silenced the idle ones, and would fail the queue one by one.
        closeIdleConnections(credential.agent);
        if (this.#answers === answersBefore) this.#slots.turnAway();
      }, timeoutMs);
      outgoing.on("error", reject).on("response", (response) => {
        this.#answers++;
        // An API server that has lost its etcd goes on answering, while another behind the same address is well.
        if ((response.statusCode ?? 0) >= 500) outgoing.shouldKeepAlive = false;
        read(response).then(resolve, reject);
      });
    }).finally(() => clearTimeout(deadline));
  }
}
