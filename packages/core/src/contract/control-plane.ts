import type { Result } from "@hostwright/errors";
import type { Fence } from "./transport.ts";

export interface EtcdMember {
  /** 64 bits, in decimal. */
  readonly id: string;
  /** Its Node's name. A member that has never started has none. */
  readonly name?: string;
  readonly learner: boolean;
}

/** What one member of etcd says when it is asked itself. */
export interface EtcdAnswer {
  /** Why its `/health` is not "true". */
  readonly problem?: string;
  readonly leaderId?: string;
  /** From a linearizable read, so a member that lacks a quorum gives none. */
  readonly members?: readonly EtcdMember[];
  /** Such as NOSPACE. */
  readonly alarms: readonly string[];
}

export interface ApiServerAnswer {
  /** Such as v1.34.3. */
  readonly version: string;
  /** Of its serving certificate. */
  readonly validFrom: number;
  readonly validUntil: number;
  /** Those of kube-apiserver, kube-controller-manager and kube-scheduler that are not ready on this Node. */
  readonly unready: readonly string[];
}

export type Configuration = Readonly<Record<string, unknown>>;

/** What kubeadm keeps in the ConfigMaps `kubeadm-config` and `kubelet-config`. */
export interface KubeadmSettings {
  readonly clusterConfiguration: Configuration;
  readonly kubeletConfiguration: Configuration;
  /** Hostwright's own text, in an annotation of `kubeadm-config`, where it outlives the state. */
  readonly note?: string;
}

/** A control plane whose keys Hostwright has. No method retries or rejects, and each is safe to repeat. */
export interface ControlPlaneApi {
  /** The eight files that all members share, by their paths under /etc/kubernetes/pki. */
  readonly keyFiles: Readonly<Record<string, string>>;
  /** Whether the keys were made for a new cluster, and not taken from one that runs. */
  readonly keysAreNew: boolean;
  /** When the first of the three authorities ends. */
  readonly authoritiesValidUntil: number;
  /** These two give up on a dead machine within three seconds. */
  askEtcd(node: string): Promise<Result<EtcdAnswer>>;
  askApiServer(node: string): Promise<Result<ApiServerAnswer>>;
  moveLeader(leaderNode: string, toId: string, fence?: Fence): Promise<Result<void>>;
  /**
   * A member that is gone already is no failure. Connections to the cluster are made anew afterwards, since they may
   * end at the API server of that member, which now sees nothing.
   */
  removeMember(throughNode: string, id: string, fence?: Fence): Promise<Result<void>>;
  /** Puts the keys into the cluster for the holder of this bootstrap token, and gives the certificate key to them. */
  offerKeys(tokenId: string): Promise<Result<string>>;
  readSettings(): Promise<Result<KubeadmSettings>>;
  /** Writes `kubeadm-config` last, and neither ConfigMap if it has these values already. */
  writeSettings(settings: KubeadmSettings): Promise<Result<void>>;
  /** Gives kube-proxy and CoreDNS what kubeadm of this version would. One that is not installed stays so. */
  upgradeAddons(version: string, clusterConfiguration: Configuration): Promise<Result<void>>;
  /**
   * Applies these YAML files in order. It removes nothing.
   * @param areSecret For each file, whether a fault must not quote its values.
   */
  applyManifests(files: readonly string[], areSecret?: readonly boolean[]): Promise<Result<void>>;
}
