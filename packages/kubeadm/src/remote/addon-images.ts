import type { Configuration } from "@hostwright/core";

interface Settings {
  readonly imageRepository?: string;
  readonly proxy?: { readonly disabled?: boolean };
  readonly dns?: { readonly disabled?: boolean; readonly imageRepository?: string; readonly imageTag?: string };
}

const usualRepository = "registry.k8s.io";

/** What kubeadm installs, from each minor version of Kubernetes on. */
const coreDnsTags = [
  [31, "v1.11.3"],
  [33, "v1.12.0"],
  [34, "v1.12.1"],
  [35, "v1.13.1"],
  [36, "v1.14.2"],
] as const;

/** Nothing where kubeadm is told to leave it alone. */
export function kubeProxyImage(version: string, configuration: Configuration): string | undefined {
  const { imageRepository, proxy }: Settings = configuration;
  return proxy?.disabled ? undefined : `${imageRepository || usualRepository}/kube-proxy:${version}`;
}

/** A newer CoreDNS than we know of stays, as does one whose version cannot be told, unless `dns.imageTag` is set. */
export function coreDnsImage(version: string, configuration: Configuration, present: string): string | undefined {
  const { imageRepository, dns = {} }: Settings = configuration;
  const usualTag = coreDnsTags.findLast(([minor]) => minor <= Number(version.split(".")[1]))?.[1];
  const running = /:v?(\d+\.\d+\.\d+)/.exec(present)?.[1];
  const isBehind = running && usualTag && `v${running}`.localeCompare(usualTag, "en", { numeric: true }) <= 0;
  const tag = dns.imageTag || (isBehind && usualTag);
  if (dns.disabled || !tag) return undefined;
  const repository = dns.imageRepository || imageRepository || usualRepository;
  return `${repository}${repository === usualRepository ? "/coredns" : ""}/coredns:${tag}`;
}
