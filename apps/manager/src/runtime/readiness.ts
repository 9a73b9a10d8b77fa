import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { connect } from "node:net";
import { type ReadinessCheck, second } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";

const patienceMs = 5 * second;

async function accepts(host: string, port: number, signal: AbortSignal): Promise<undefined> {
  const socket = connect({ host, port });
  await once(socket, "connect", { signal }).finally(() => socket.destroy());
}

async function answers(host: string, port: number, path: string, signal: AbortSignal): Promise<string | undefined> {
  const request = get({ host, port, path, agent: false, signal }).on("error", () => {});
  const [{ statusCode = 500 }] = (await once(request, "response").finally(() => request.destroy())) as [
    IncomingMessage,
  ];
  return statusCode < 400 ? undefined : `GET ${path} on ${host}, port ${port}, was answered with ${statusCode}.`;
}

/** Makes a pool's readiness check. Gives why it failed, or nothing if it passed. */
export async function probe(address: string, { port, path }: ReadinessCheck): Promise<string | undefined> {
  const signal = AbortSignal.timeout(patienceMs);
  try {
    return await (path === undefined ? accepts(address, port, signal) : answers(address, port, path, signal));
  } catch (error) {
    return signal.aborted ? `${address} did not answer on port ${port}.` : messageOf(error);
  }
}
