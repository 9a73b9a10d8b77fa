export const servingSigner = "kubernetes.io/kubelet-serving";
export const clientSigner = "kubernetes.io/kube-apiserver-client-kubelet";
export const nodePrefix = "system:node:";
export const nodesGroup = "system:nodes";
export const bootstrapPrefix = "system:bootstrap:";
export const bootstrappersGroup = "system:bootstrappers";

/** A CertificateSigningRequest. The API server vouches for `username`, `groups` and `createdAt`, and nothing else. */
export interface SigningRequest {
  readonly name: string;
  readonly uid: string;
  /** Milliseconds since 1970. */
  readonly createdAt: number;
  /** `closed` is denied or failed. */
  readonly state: "pending" | "approved" | "closed";
  readonly signerName: string;
  readonly username: string;
  readonly groups: readonly string[];
  readonly usages: readonly string[];
  readonly expirationSeconds?: number;
  readonly pem: string;
}

export interface HostAddress {
  readonly address: string;
  /** A network in CIDR form that is routed to this host alone, such as an IPv6 /64. */
  readonly prefix?: string;
}

/** An installation that is under way. Times are in milliseconds since 1970. */
export interface Provisioning {
  readonly since: number;
  /** Until when the host may ask for its first client certificate. Default: two hours after `since`. */
  readonly until?: number;
  /** The id of the bootstrap token that was made for this host alone. */
  readonly tokenId?: string;
}

/** What the provider and the inventory say about a host. None of it may come from the Node, which the kubelet writes. */
export interface HostFacts {
  /** The host's name in the inventory. */
  readonly name: string;
  /** The names that its certificate may carry besides the Node's name. */
  readonly dnsNames?: readonly string[];
  readonly addresses: readonly HostAddress[];
  /** What its Node's providerID may be. Empty while the server is not known yet; `any` turns the check off. */
  readonly providerIDs: readonly string[] | "any";
  readonly deleting?: boolean;
  readonly provisioning?: Provisioning;
  /** Whether its Node has registered since provisioning began. */
  readonly joined?: boolean;
}

/** Empty when no host of ours has that Node name; `unknown` while that cannot be told yet. */
export type HostLookup = readonly HostFacts[] | "unknown";
export type NodeLookup = { readonly providerID?: string } | "absent" | "unknown";

/** Answers from memory, by Node name. */
export interface FactSource<Lookup> {
  lookup(nodeName: string): Lookup;
  /** Calls back with a name whose answer changed, or with nothing when any may have. Returns how to unsubscribe. */
  subscribe(listener: (nodeName?: string) => void): () => void;
}

export type HostSource = FactSource<HostLookup>;
export type NodeSource = FactSource<NodeLookup>;

export interface Policy {
  /** Decide serving certificate requests. */
  readonly serving: boolean;
  /** Decide client certificate requests. */
  readonly client: boolean;
  readonly maxLifetimeSeconds: number;
  /** An older request is left for Kubernetes to clean up. A kubelet files a new one every 15 minutes. */
  readonly maxAgeMs: number;
  /** For each requester and signer. */
  readonly maxApprovalsPerHour: number;
}

export const hourMs = 3_600_000;

export const defaultPolicy: Policy = {
  serving: true,
  client: false,
  maxLifetimeSeconds: 367 * 24 * 3600,
  maxAgeMs: hourMs,
  maxApprovalsPerHour: 100,
};

/** What a request's PKCS #10 block asks for. */
export interface Claims {
  readonly commonNames: readonly string[];
  readonly organizations: readonly string[];
  /** `kind` is `DNS`, `IP`, or RFC 5280's name of any other kind. */
  readonly altNames: readonly { readonly kind: string; readonly value: string }[];
  readonly isCA: boolean;
  /** `type` and `curve` as Node.js names them. */
  readonly key: { readonly type: string; readonly bits?: number; readonly curve?: string };
  readonly signature: "valid" | "invalid" | { readonly unsupported: string };
}

export type ParsedRequest =
  { readonly kind: "readable"; readonly claims: Claims } | { readonly kind: "unreadable"; readonly reason: string };

/** Everything outside the request that a verdict depends on. */
export interface Circumstances {
  readonly now: number;
  readonly policy: Policy;
  readonly hosts: Pick<HostSource, "lookup">;
  readonly nodes: Pick<NodeSource, "lookup">;
  /** When the other approved requests of this requester and signer were filed. */
  readonly approvals: readonly number[];
}
