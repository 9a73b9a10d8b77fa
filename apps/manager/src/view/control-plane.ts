import type { ControlPlaneStatus, HostCluster, MemberStatus } from "@hostwright/core";
import type { Row } from "./rows.ts";

/** Such as "v1.33.4", or "v1.33.4 -> v1.34.3" while its API servers are behind the spec. */
export function versionOf({ spec, status }: HostCluster): string | undefined {
  const [running, wanted] = [status?.controlPlane?.version, spec.kubeadm?.version];
  return running && wanted && running !== wanted ? `${running} -> ${wanted}` : (running ?? wanted);
}

/** Such as "2/3". */
export function healthyMembers({ members, quorum }: ControlPlaneStatus = {}): string | undefined {
  return members && `${quorum ? members.filter(({ healthy }) => healthy).length : "?"}/${members.length}`;
}

export function quorumOf({ quorum }: ControlPlaneStatus = {}): string | undefined {
  return quorum === undefined ? undefined : quorum ? "yes" : "no";
}

export function dayOf(time: string | undefined): string | undefined {
  return time?.slice(0, "2027-01-31".length);
}

/** None for a cluster that Hostwright does not build. */
export function controlPlaneRows(cluster: HostCluster): Row[] {
  const status = cluster.spec.kubeadm && cluster.status?.controlPlane;
  if (!status) return [];
  return [
    ["endpoint", status.endpoint],
    ["version", versionOf(cluster)],
    ["workers", status.workerVersions?.join(", ")],
    ["healthy", healthyMembers(status)],
    ["quorum", quorumOf(status)],
    ["joining or down", status.turn?.host],
    ["certificates end", dayOf(status.certificatesExpireAt)],
    ["authorities end", dayOf(status.authoritiesExpireAt)],
  ];
}

export function memberRow({ name, version, problem = "healthy", certificatesExpireAt }: MemberStatus): Row {
  const end = certificatesExpireAt && `certificates end ${dayOf(certificatesExpireAt)}`;
  return [name, [version, problem, end].filter(Boolean).join(", ")];
}
