import { serveAutoscaler, tlsOptionsOf } from "@hostwright/autoscaler";
import { minute } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import type { Address } from "../cli/flags.ts";
import { formatAddress, type Listener } from "../http/listen.ts";
import type { Logger } from "./log.ts";
import type { Assembly } from "./manager.ts";

/** The autoscaler asks again every ten seconds, so each message is logged once a minute. */
function sparingly(log: Logger): (message: string) => void {
  const told = new Set<string>();
  let since = 0;
  return (message) => {
    if (performance.now() - since > minute) {
      told.clear();
      since = performance.now();
    }
    if (told.has(message) || told.size >= 20) return;
    told.add(message);
    log.warn({ reason: "AutoscalerRefused" }, `Turned down the autoscaler: ${message}.`);
  };
}

/** Serves cluster-autoscaler, with the keys that the secret has at each moment. */
export async function openAutoscaler(
  { engine, secrets }: Assembly,
  { address, secretName, log }: { address: Address; secretName: string; log: Logger },
): Promise<Listener> {
  const server = await serveAutoscaler({ address, clusters: () => engine.nodeGroups(), onProblem: sparingly(log) });
  const where = `${secrets.locate(secretName)} of --autoscaler-secret`;
  const warn = (message: string): void => log.warn({ reason: "AutoscalerSecret" }, message);
  const takeKeys = (): void => {
    const secret = secrets.get(secretName);
    // A certificate's issuer may be slower than the manager, and the fleet should not wait for it.
    if (!secret) warn(`No autoscaler can connect until ${where} exists.`);
    server.useKeys(secret && tlsOptionsOf(secret));
  };
  try {
    takeKeys();
  } catch (error) {
    await server.close();
    throw new Error(`cannot use ${where}: ${messageOf(error)}`);
  }
  const unsubscribe = secrets.subscribe((name) => {
    try {
      if (name === secretName) takeKeys();
    } catch (error) {
      warn(`Ignoring the change of ${where}: ${messageOf(error)}.`);
    }
  });
  return {
    url: formatAddress(server.address),
    close() {
      unsubscribe();
      return server.close();
    },
  };
}
