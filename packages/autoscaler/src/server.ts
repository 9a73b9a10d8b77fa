import { once } from "node:events";
import type { AddressInfo, Socket } from "node:net";
import { createServer, type SecureContextOptions } from "node:tls";
import { Server, ServerCredentials, type ServerUnaryCall, type sendUnaryData, status } from "@grpc/grpc-js";
import { type NodeGroups, second } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { calls, type Reply, type Request } from "./calls.ts";
import { type CallName, methodOf } from "./protocol.ts";

export interface AutoscalerOptions {
  readonly address: { readonly host: string; readonly port: number };
  /** By cluster. */
  readonly clusters: () => ReadonlyMap<string, NodeGroups>;
  /** Hears of each connection and each request that is turned down. */
  readonly onProblem: (message: string) => void;
}

export interface AutoscalerServer {
  readonly address: AutoscalerOptions["address"];
  /** Until it has been given keys, and once they are taken away, no client gets through. */
  useKeys(keys: SecureContextOptions | undefined): void;
  close(): Promise<void>;
}

type Outcome = Reply | { readonly kind: "forbidden" | "defect"; readonly message: string };

const codes: Readonly<Record<Exclude<Outcome["kind"], "ok">, status>> = {
  invalid: status.INVALID_ARGUMENT,
  notFound: status.NOT_FOUND,
  refused: status.FAILED_PRECONDITION,
  unavailable: status.UNAVAILABLE,
  uncertain: status.UNKNOWN,
  unimplemented: status.UNIMPLEMENTED,
  forbidden: status.PERMISSION_DENIED,
  defect: status.INTERNAL,
};

const longestCallMs = 30 * second;
/** A write needs some of the caller's time to finish in, or the caller would take one that happened for a failure. */
const shareForRetries = 0.8;

async function answer(
  name: CallName,
  call: ServerUnaryCall<object, object>,
  options: AutoscalerOptions,
): Promise<Outcome> {
  const clusters = options.clusters();
  const client = String(call.getAuthContext().sslPeerCertificate?.subject?.CN ?? "");
  // An autoscaler that saw another cluster's pools would take all their members for Nodes that never came.
  const groups = clusters.size === 1 ? [...clusters.values()][0] : clusters.get(client);
  if (clusters.size === 0) return { kind: "unavailable", message: "the inventory has no HostCluster" };
  if (!groups) {
    const message = `there are several HostClusters, so the client certificate's common name has to be one's name, and it is "${client}"`;
    return { kind: "forbidden", message };
  }
  const withinMs = Math.min(Number(call.getDeadline()) - Date.now(), longestCallMs) * shareForRetries;
  return calls[name](groups, call.request as Request, withinMs);
}

function grpcServer(options: AutoscalerOptions): Server {
  // The autoscaler sends each Node that it removes with all its labels and annotations.
  const server = new Server({ "grpc.max_receive_message_length": 32 * 2 ** 20, "grpc.enable_channelz": 0 });
  for (const name of Object.keys(calls) as CallName[]) {
    const handle = async (call: ServerUnaryCall<object, object>, send: sendUnaryData<object>): Promise<void> => {
      const outcome = await answer(name, call, options).catch(
        (error: unknown): Outcome => ({ kind: "defect", message: messageOf(error) }),
      );
      if (outcome.kind === "ok") return send(null, outcome.value);
      if (outcome.kind !== "unimplemented") options.onProblem(`${name}: ${outcome.message}`);
      send({ code: codes[outcome.kind], details: outcome.message });
    };
    server.addService({ [name]: methodOf(name) }, { [name]: handle });
  }
  return server;
}

/** Node ends TLS and hands gRPC only the clients that it has verified, so that keys can change while it listens. */
export async function serveAutoscaler(options: AutoscalerOptions): Promise<AutoscalerServer> {
  const grpc = grpcServer(options);
  const injector = grpc.createConnectionInjector(ServerCredentials.createInsecure());
  const listener = createServer(
    {
      requestCert: true,
      rejectUnauthorized: true,
      ALPNProtocols: ["h2"],
      handshakeTimeout: 10 * second,
      noDelay: true,
    },
    (socket) => injector.injectConnection(socket),
  );
  const sockets = new Set<Socket>();
  const hangUp = (): void => {
    for (const socket of sockets) socket.destroy();
  };
  listener.on("connection", (socket: Socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  listener.on("tlsClientError", (error: NodeJS.ErrnoException, { authorizationError }) => {
    // A probe of the port hangs up without a word.
    const cause = authorizationError ?? (error.code === "ECONNRESET" ? undefined : error.code);
    if (cause) options.onProblem(`a client failed mutual TLS: ${cause}`);
  });
  await once(listener.listen(options.address.port, options.address.host), "listening");
  const { address: host, port } = listener.address() as AddressInfo;
  let authority: SecureContextOptions["ca"];
  return {
    address: { host, port },
    useKeys(keys) {
      listener.setSecureContext(keys ?? { ca: [] });
      // Whoever came in under another authority has to show a certificate again.
      if (keys?.ca !== authority) hangUp();
      authority = keys?.ca;
    },
    async close() {
      const closed = once(listener.close(), "close");
      // The requests under way are answered first, since the caller cannot tell whether one that is cut off was stored.
      const impatience = setTimeout(hangUp, 5 * second);
      await new Promise((resolve) => grpc.tryShutdown(resolve));
      clearTimeout(impatience);
      hangUp();
      await closed;
    },
  };
}
