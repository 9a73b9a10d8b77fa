import { durationMs, type HostCluster, hour, type Secrets } from "@hostwright/core";
import { administrators, readKeys, signClient } from "@hostwright/kubeadm";
import { stringify } from "yaml";
import type { Handler } from "../cli/app.ts";
import type { StateFlags } from "../cli/flags.ts";
import { printable } from "../cli/style.ts";
import { openState } from "../runtime/state.ts";
import { named, noState, ofKind } from "./status/stored.ts";

interface KubeconfigFlags extends StateFlags {
  readonly user: string;
  readonly duration: string;
}

/** Kubernetes cannot revoke a certificate. */
const longestMs = 30 * 24 * hour;

function addressOf({ spec, status }: HostCluster): string | undefined {
  return spec.endpoint?.address ?? status?.controlPlane?.endpoint;
}

async function kubeconfigOf(
  cluster: HostCluster,
  secrets: Secrets,
  user: string,
  lifetimeMs: number,
): Promise<{ text: string; expiresAt: number }> {
  const { name } = cluster.metadata;
  const secretName = cluster.spec.kubeadm?.keysSecretRef.name;
  if (secretName === undefined)
    throw new Error(`HostCluster ${name} has no \`kubeadm\`, so Hostwright lacks its keys.`);
  const address = addressOf(cluster);
  if (address === undefined)
    throw new Error(`HostCluster ${name} has no address yet. See \`hostwright explain cluster/${name}\`.`);
  const secret = secrets.get(secretName);
  if (!secret) throw new Error(`${secrets.locate(secretName)} does not exist. Name its folder with --secrets.`);
  const keys = readKeys(secret);
  if (!keys.ok) throw new Error(`in ${secrets.locate(secretName)}, ${keys.fault.message}.`);
  const request = { authority: "ca", user, group: administrators, now: Date.now(), lifetimeMs } as const;
  const { ca, cert, key, expiresAt } = await signClient(keys.value, request);
  const encoded = (pem: string): string => Buffer.from(pem).toString("base64");
  const login = `${user}@${name}`;
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server: `https://${address}`, "certificate-authority-data": encoded(ca) } }],
    users: [{ name: login, user: { "client-certificate-data": encoded(cert), "client-key-data": encoded(key) } }],
    contexts: [{ name, context: { cluster: name, user: login } }],
    "current-context": name,
  };
  return { text: stringify(config, { compat: "yaml-1.1", lineWidth: 0 }), expiresAt };
}

export const kubeconfig: Handler<KubeconfigFlags, [string]> = async (app, flags, name) => {
  const lifetimeMs = durationMs(flags.duration, 0);
  if (lifetimeMs <= 0 || lifetimeMs > longestMs)
    throw new Error("--duration must be over zero and at most 30d, since a certificate cannot be revoked.");
  if (!/^\S.{0,63}$/u.test(flags.user)) throw new Error("--user must be one line of 1 to 64 characters.");
  const state = await openState(app, flags, { mode: "readOnly" });
  if (!state) throw new Error(noState(flags));
  try {
    const cluster = named(ofKind(await state.store.list(), "HostCluster"), name, "HostCluster");
    const { text, expiresAt } = await kubeconfigOf(cluster, await state.openSecrets(), flags.user, lifetimeMs);
    app.terminal.stdout.write(text);
    const until = `${new Date(expiresAt).toISOString().slice(0, 16)}Z`;
    app.terminal.stderr.write(`${printable(`It makes ${flags.user} an administrator of ${name} until ${until}.`)}\n`);
    return 0;
  } finally {
    await state.close();
  }
};
