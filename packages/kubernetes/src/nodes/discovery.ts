import { createHash, X509Certificate } from "node:crypto";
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

/** Where hosts find the cluster. What it publishes comes first: our own address for it may be one inside it. */
export async function discover(api: KubeApi): Promise<Result<Omit<JoinDetails, "token">>> {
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
    const server = published.server || api.server;
    // It ends up in user data.
    if (!/^https?:\/\/[\w.:[\]/-]+$/.test(server))
      return fail(fault("InvalidSpec", operation, `the server ${JSON.stringify(server)} is not a plain URL`));
    return ok({ server, caCert, caCertHash: pinOf(caCert) });
  } catch (error) {
    return fail(fault("InvalidSpec", operation, `the cluster's address and CA cannot be read: ${messageOf(error)}`));
  }
}
