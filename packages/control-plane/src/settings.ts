import {
  type Configuration,
  digest,
  type KubeadmSettings,
  type KubeadmSpec,
  kubeadmApiVersion,
  plainVersion,
  type Release,
  type Role,
} from "@hostwright/core";

type Given = Pick<KubeadmSpec, "clusterConfiguration" | "kubeletConfiguration">;

/** What Hostwright has applied. It is kept in the cluster, so that lost state repeats nothing and skips nothing. */
export interface Applied extends Given {
  /** The version that kube-proxy and CoreDNS are at, and so the one that workers may have. */
  readonly addons: string;
  /** A digest. */
  readonly manifests?: string;
}

function isFields(value: unknown): value is Configuration {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A note that somebody has damaged is written anew. */
export function appliedIn({ note }: KubeadmSettings): Applied | undefined {
  try {
    const read: unknown = JSON.parse(note ?? "");
    return isFields(read) && typeof read.addons === "string" ? (read as unknown as Applied) : undefined;
  } catch {
    return undefined;
  }
}

export function withApplied(settings: KubeadmSettings, applied: Applied): KubeadmSettings {
  return { ...settings, note: JSON.stringify(applied) };
}

/** The version that a member which joins now runs, whatever its own kubeadm is. */
export function versionIn({ clusterConfiguration }: KubeadmSettings): string {
  return plainVersion(`${clusterConfiguration.kubernetesVersion}`);
}

export function releasesOf(version: string, given: Given, workerVersion = version): Record<Role, Release> {
  const { clusterConfiguration = {}, kubeletConfiguration = {} } = given;
  const short = (...blocks: Configuration[]): string => digest("", blocks).slice(0, 10);
  return {
    ControlPlane: { version, settings: short(clusterConfiguration, kubeletConfiguration) },
    Worker: { version: workerVersion, settings: short(kubeletConfiguration) },
  };
}

/** As `kubectl apply` does it: what the spec gave before and gives no more is removed, and the rest is left. */
export function merge(live: Configuration, before: Configuration = {}, wanted: Configuration = {}): Configuration {
  const keys = new Set([...Object.keys(live), ...Object.keys(wanted)]);
  const own = (block: Configuration, key: string): unknown => (Object.hasOwn(block, key) ? block[key] : undefined);
  const merged = [...keys].map((key): [string, unknown] => {
    const [have, was, want] = [own(live, key), own(before, key), own(wanted, key)];
    if (isFields(have) && isFields(want ?? was))
      return [key, merge(have, isFields(was) ? was : undefined, isFields(want) ? want : undefined)];
    return [key, want ?? (was === undefined ? have : undefined)];
  });
  return Object.fromEntries(merged.filter(([, value]) => value !== undefined));
}

export function settingsFor(spec: KubeadmSpec, live: KubeadmSettings): KubeadmSettings {
  const applied = appliedIn(live);
  const { clusterConfiguration, kubeletConfiguration } = spec;
  return withApplied(
    {
      clusterConfiguration: {
        ...merge(live.clusterConfiguration, applied?.clusterConfiguration, clusterConfiguration),
        kubernetesVersion: spec.version,
      },
      kubeletConfiguration: merge(live.kubeletConfiguration, applied?.kubeletConfiguration, kubeletConfiguration),
    },
    { addons: versionIn(live), ...applied, clusterConfiguration, kubeletConfiguration },
  );
}

/** The documents that `kubeadm init` is given. */
export function foundingConfigurations(spec: KubeadmSpec, version: string, endpoint: string): object[] {
  const cluster = { kubernetesVersion: version, controlPlaneEndpoint: endpoint };
  return [
    { ...spec.clusterConfiguration, ...cluster, apiVersion: kubeadmApiVersion, kind: "ClusterConfiguration" },
    { ...spec.kubeletConfiguration, apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration" },
  ];
}
