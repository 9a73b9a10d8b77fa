import type { Result } from "@hostwright/errors";
import type { Taint } from "../schema/host.ts";
import type { ControlPlaneApi } from "./control-plane.ts";
import type { Fence } from "./transport.ts";

/** The part of a Node that Hostwright keeps in step with Git. */
export interface NodeSettings {
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
}

export interface NodeFacts {
  readonly name: string;
  readonly uid: string;
  readonly providerID?: string;
  readonly ready: boolean;
  /** The kubelet's words when it is not ready. */
  readonly message?: string;
  /** Whether Hostwright cordoned it. A person's cordon is not ours to lift. */
  readonly cordonedByUs: boolean;
  /** Whether somebody else did. */
  readonly cordonedByOthers?: boolean;
  /** It changes with every boot of the host. */
  readonly bootID?: string;
  /** Its kubelet's, such as v1.34.3. */
  readonly version?: string;
  /** It outlasts a reboot, and changes with an install unless the image brings its own. */
  readonly machineID?: string;
  /** Whether it is labelled as a member of the control plane or of etcd. */
  readonly controlPlane?: boolean;
  /** `marked` by the autoscaler's taint or by a person, a `candidate` of the autoscaler, or `disabled` for it. */
  readonly scaleDown?: "marked" | "candidate" | "disabled";
  /** The keys that Hostwright set, with the values that the Node has now. One that was removed by hand is missing. */
  readonly managed: NodeSettings;
  /** The Node's `hold.hostwright.dev/` annotations. */
  readonly hooks: Readonly<Record<string, string>>;
}

export type NodeObservation =
  /** The cluster is unreachable, has no kubeconfig yet, or our view of it is stale. */
  | { readonly kind: "unknown"; readonly reason: string }
  | { readonly kind: "absent" }
  | { readonly kind: "present"; readonly node: NodeFacts };

export type DrainProgress =
  | { readonly kind: "drained" }
  /** The message names the pods and their disruption budgets, or the volumes. */
  | { readonly kind: "pods" | "volumes"; readonly message: string };

export interface JoinDetails {
  /** `id.secret` */
  readonly token: string;
  /** The API server's URL as hosts reach it. */
  readonly server: string;
  /** PEM. */
  readonly caCert: string;
  /** `sha256:…`, as kubeadm takes it. */
  readonly caCertHash: string;
}

/** One Kubernetes cluster that hosts join. No method retries or rejects, and each is safe to repeat. */
export interface Cluster {
  /** Set for a HostCluster with `kubeadm`. */
  readonly controlPlane?: ControlPlaneApi;
  /** From memory. Looks for the providerID first, then for the name. */
  observe(name: string, providerID: string | undefined): NodeObservation;
  /** From memory. Undefined while the cluster cannot be seen. */
  nodes?(): readonly NodeFacts[] | undefined;
  /** Calls back with a Node whose facts changed, or with nothing when the whole view did. */
  subscribe(listener: (node?: NodeFacts) => void): () => void;
  /** Sets the providerID if it is empty, sets these settings, and removes only those that we set before. */
  configure(node: NodeFacts, providerID: string, settings: NodeSettings, fence?: Fence): Promise<Result<void>>;
  /**
   * One round: cordons, asks for evictions, and says what is left. A pod that no controller would make again is
   * evicted only with `force`.
   */
  drain(
    node: NodeFacts,
    options?: { readonly force?: boolean; readonly fence?: Fence },
  ): Promise<Result<DrainProgress>>;
  uncordon(node: NodeFacts, fence?: Fence): Promise<Result<void>>;
  /** With the Node's uid as a precondition. */
  deleteNode(node: NodeFacts, fence?: Fence): Promise<Result<void>>;
  /** Makes the bootstrap token with this id, or extends the life of the one that exists. */
  issueToken(id: string, host: string, expiresAt: number): Promise<Result<JoinDetails>>;
  /** Whether hosts can be told where to join. It writes nothing. */
  checkJoin?(): Promise<Result<void>>;
  revokeToken(id: string): Promise<Result<void>>;
  close(): Promise<void>;
}
