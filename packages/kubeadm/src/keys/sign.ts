import { generateKeyPair } from "node:crypto";
import { promisify } from "node:util";
import type { Authority, ClusterKeys } from "./names.ts";
import { authorityEnd } from "./read.ts";

export interface ClientRequest {
  readonly authority: Authority;
  readonly user: string;
  readonly group?: string;
  readonly now: number;
  readonly lifetimeMs: number;
}

export interface ClientCertificate {
  /** The authority's certificate, by which the client knows the server. */
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
  readonly expiresAt: number;
}

/** kubeadm binds it to cluster-admin. Unlike system:masters, it is subject to RBAC. */
export const administrators = "kubeadm:cluster-admins";

/** A server whose clock is behind ours takes the certificate all the same. */
const backdateMs = 3_600_000;
const authorityLifeMs = 3650 * 86_400_000;

/** The keys of a new cluster, with the names and the ten years that kubeadm would give them. */
export async function makeKeys(now: number): Promise<ClusterKeys> {
  const { selfSigned } = await import("./x509.ts");
  const validity = { notBefore: new Date(now - backdateMs), notAfter: new Date(now + authorityLifeMs) };
  const [cluster, proxy, etcd, accounts] = await Promise.all([
    selfSigned({ commonName: "kubernetes" }, validity),
    selfSigned({ commonName: "front-proxy-ca" }, validity),
    selfSigned({ commonName: "etcd-ca" }, validity),
    // Some systems that trust service-account tokens verify only RS256.
    promisify(generateKeyPair)("rsa", {
      modulusLength: 2048,
      publicKeyEncoding: { type: "spki", format: "pem" },
      privateKeyEncoding: { type: "pkcs8", format: "pem" },
    }),
  ]);
  return {
    "ca.crt": cluster.cert,
    "ca.key": cluster.key,
    "front-proxy-ca.crt": proxy.cert,
    "front-proxy-ca.key": proxy.key,
    "etcd-ca.crt": etcd.cert,
    "etcd-ca.key": etcd.key,
    "sa.key": accounts.privateKey,
    "sa.pub": accounts.publicKey,
  };
}

/** A client's certificate with a key of its own. It ends no later than its authority, and rejects after that. */
export async function signClient(keys: ClusterKeys, request: ClientRequest): Promise<ClientCertificate> {
  const { authority, user, group, now, lifetimeMs } = request;
  const end = authorityEnd(keys, authority);
  if (end <= now) throw new Error(`the authority in ${authority}.crt expired on ${new Date(end).toISOString()}`);
  const { signedClient } = await import("./x509.ts");
  const ca = keys[`${authority}.crt`];
  const expiresAt = Math.min(now + lifetimeMs, end);
  const pair = await signedClient(
    { cert: ca, key: keys[`${authority}.key`] },
    { commonName: user, organization: group },
    { notBefore: new Date(now - backdateMs), notAfter: new Date(expiresAt) },
  );
  return { ...pair, ca, expiresAt };
}
