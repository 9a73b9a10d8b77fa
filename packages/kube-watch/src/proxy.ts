import type { Agent, RequestOptions } from "node:https";
import { proxyFor } from "@hostwright/proxy";

export interface ClientTls {
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
}

/** Connects to an API server through the proxy that the environment names for it. Undefined if it names none. */
export async function proxyAgentFor(server: string, tls: ClientTls): Promise<Agent | undefined> {
  const proxy = proxyFor(server);
  if (!proxy) return undefined;
  const { KubeConfig } = await import("./libraries.ts");
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: "cluster", server, skipTLSVerify: false, proxyUrl: proxy.href },
    { name: "user" },
  );
  const options: RequestOptions = { ...tls };
  await config.applyToHTTPSOptions(options);
  return options.agent as Agent;
}
