import { createHash, X509Certificate } from "node:crypto";
import { BlockList, isIP, isIPv6 } from "node:net";
import type { JoinDetails } from "@hostwright/core";
import { fail, fault, messageOf, ok, type Result } from "@hostwright/errors";
import type { KubeApi } from "@hostwright/kube-watch";
import { namespacePath } from "../paths.ts";
import { failed, isMissing } from "./failure.ts";

export const clusterInfo = { namespace: "kube-public", name: "cluster-info" } as const;

interface Published {
  readonly server?: string;
  readonly "certificate-authority-data"?: string;
}

async function parsePublished(kubeconfig: string): Promise<Published> {
  const { parse } = await import("yaml");
  return parse(kubeconfig, { logLevel: "error" })?.clusters?.[0]?.cluster ?? {};
}

function pinOf(caCert: string): string {
  const key = new X509Certificate(caCert).publicKey.export({ type: "spki", format: "der" });
  return `sha256:${createHash("sha256").update(key).digest("hex")}`;
}

const ownMachine = new BlockList();
ownMachine.addSubnet("127.0.0.0", 8);
ownMachine.addAddress("0.0.0.0");
ownMachine.addSubnet("::", 127, "ipv6");

/** Why a host could not use the manager's own address for the cluster, if that can be told. */
export function whyUnreachable(server: string, serviceHost: string | undefined): string | undefined {
  const host = new URL(server).hostname.replace(/^\[|\]$|\.$/g, "");
  if (/(^|\.)localhost$/.test(host) || (isIP(host) && ownMachine.check(host, isIPv6(host) ? "ipv6" : "ipv4")))
    return "a loopback address";
  const isService = /^kubernetes(\.default)?$|\.svc$|\.svc\.cluster\.local$|^kubernetes\.default\.svc\./.test(host);
  return isService || host === serviceHost ? "an address inside the cluster" : undefined;
}

export interface JoinOptions {
  /** The HostCluster's `endpoint.address`. */
  readonly endpoint?: string;
  /** The Service address of the cluster that the manager runs in. */
  readonly serviceHost?: string;
}

/** Where hosts find the cluster: as the HostCluster says, as the cluster publishes, or else as we reach it. */
export async function discover(
  api: KubeApi,
  { endpoint, serviceHost }: JoinOptions,
): Promise<Result<Omit<JoinDetails, "token">>> {
  const { namespace, name } = clusterInfo;
  const operation = `read ${namespace}/${name}`;
  const read = await api.request<{ data?: { kubeconfig?: string } }>({
    path: `${namespacePath(namespace)}/configmaps/${name}`,
  });
  if (read.kind !== "ok" && !isMissing(read)) return failed(operation, read);
  try {
    const kubeconfig = read.kind === "ok" && read.body.data?.kubeconfig;
    const published = kubeconfig ? await parsePublished(kubeconfig) : {};
    const caCert = Buffer.from(published["certificate-authority-data"] ?? "", "base64").toString() || api.caCert;
    if (!caCert) return fail(fault("InvalidSpec", operation, "neither it nor the kubeconfig has the cluster's CA"));
    const server = endpoint ? `https://${endpoint}` : published.server || api.server;
    // It ends up in user data.
    if (!/^https?:\/\/[\w.:[\]/-]+$/.test(server) || !URL.canParse(server))
      return fail(fault("InvalidSpec", operation, `the server ${JSON.stringify(server)} is not a plain URL`));
    const why = endpoint || published.server ? undefined : whyUnreachable(server, serviceHost);
    if (why) {
      const message = `hosts cannot join ${server}, which is ${why}; set the HostCluster's endpoint.address`;
      return fail(fault("InvalidSpec", operation, message));
    }
    return ok({ server, caCert, caCertHash: pinOf(caCert) });
  } catch (error) {
    return fail(fault("InvalidSpec", operation, `the cluster's address and CA cannot be read: ${messageOf(error)}`));
  }
}
