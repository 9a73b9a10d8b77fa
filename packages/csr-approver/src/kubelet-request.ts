import { randomUUID } from "node:crypto";
import {
  bootstrapPrefix,
  bootstrappersGroup,
  clientSigner,
  nodePrefix,
  nodesGroup,
  type SigningRequest,
  servingSigner,
} from "./facts.ts";
import { loadPkcs10, toPem } from "./pem.ts";

export type KubeletRequestOptions = { readonly nodeName: string; readonly createdAt?: number } & (
  | {
      readonly kind?: "serving";
      /** Default: the Node's name. */
      readonly dnsNames?: readonly string[];
      readonly addresses?: readonly string[];
    }
  /** With a bootstrap token's id it asks for the first certificate; without, for a renewal. */
  | { readonly kind: "client"; readonly tokenId?: string }
);

/** A request as a kubelet files it, for demos, benchmarks and tests. */
export async function kubeletRequest(options: KubeletRequestOptions): Promise<SigningRequest> {
  const { encodeRequest } = await loadPkcs10();
  const client = options.kind === "client";
  const tokenId = client ? options.tokenId : undefined;
  const subject = { organization: nodesGroup, commonName: nodePrefix + options.nodeName };
  const der = client
    ? encodeRequest(subject, [], [])
    : encodeRequest(subject, options.dnsNames ?? [options.nodeName], options.addresses ?? []);
  const uid = randomUUID();
  return {
    name: `csr-${uid.slice(0, 8)}`,
    uid,
    createdAt: options.createdAt ?? Date.now(),
    state: "pending",
    signerName: client ? clientSigner : servingSigner,
    username: tokenId ? bootstrapPrefix + tokenId : subject.commonName,
    groups: [tokenId ? bootstrappersGroup : nodesGroup, "system:authenticated"],
    usages: ["digital signature", client ? "client auth" : "server auth"],
    pem: toPem(der),
  };
}
