import { type HostCluster, type Resource, roleOf, type Summary } from "@hostwright/core";
import type { Rehearsal } from "../../runtime/dry-run.ts";
import { someOf } from "../status/holds.ts";
import { ofKind } from "../status/stored.ts";
import { specChanges } from "./fields.ts";
import { type Decided, isOutdated } from "./host-items.ts";
import type { FieldChange, PlanItem } from "./items.ts";

interface Nodes {
  readonly members: readonly Decided[];
  readonly workers: readonly Decided[];
}

function nodesOf({ metadata }: HostCluster, hosts: readonly Decided[]): Nodes {
  const own = hosts.filter(({ wanted }) => wanted?.spec.node?.cluster === metadata.name);
  const isMember = ({ wanted }: Decided): boolean => roleOf(wanted?.spec ?? {}) === "ControlPlane";
  return { members: own.filter(isMember), workers: own.filter((host) => !isMember(host)) };
}

/** Pools stand for their members, whose names an offline plan makes up. */
function namesOf(hosts: readonly Decided[]): string {
  const names = hosts.map(({ host, wanted }) => (wanted?.pool ? `pool ${wanted.pool}` : host.metadata.name));
  return someOf([...new Set(names)].sort(), 6);
}

function numbered(steps: readonly (string | false)[]): string[] {
  return steps.filter(Boolean).map((step, index) => `${index + 1}. ${step}`);
}

function foundingSteps({ spec }: HostCluster, { members, workers }: Nodes): string[] {
  const atCloud = members.every(({ wanted }) => wanted?.provider.kind === "cloud");
  return numbered([
    `one member of ${namesOf(members)} runs kubeadm init`,
    Boolean(spec.kubeadm?.manifests?.length) && "the manifests are applied",
    members.length > 1 && "the other members join, one at a time",
    workers.length > 0 && `the workers join: ${namesOf(workers)}`,
    atCloud && "the first member is replaced, since its user data holds the keys",
  ]);
}

function updateSteps(
  { spec, status }: HostCluster,
  { members, workers }: Nodes,
  changes: readonly FieldChange[],
): string[] {
  const changed = (field: string): boolean => changes.some((change) => change.field.startsWith(`kubeadm.${field}`));
  const upgrades = (status?.controlPlane?.version ?? spec.kubeadm?.version) !== spec.kubeadm?.version;
  const configures =
    upgrades || changed("version") || changed("clusterConfiguration") || changed("kubeletConfiguration");
  const [oldMembers, oldWorkers] = [members.filter(isOutdated), workers.filter(isOutdated)];
  return numbered([
    configures && "kubeadm's configuration is stored in the cluster",
    changed("manifests") && "the manifests are applied, and nothing that they no longer list is removed",
    configures && oldMembers.length > 0 && `the members are replaced, one at a time: ${namesOf(oldMembers)}`,
    upgrades && "kube-proxy and CoreDNS are upgraded",
    configures && oldWorkers.length > 0 && `only then the workers are replaced: ${namesOf(oldWorkers)}`,
  ]);
}

function itemsOf(cluster: HostCluster, summary: Summary, was: HostCluster | undefined, nodes: Nodes): PlanItem[] {
  const about = { kind: cluster.kind, name: cluster.metadata.name };
  const changes = was ? specChanges(was, cluster).filter(({ field }) => field.startsWith("kubeadm.")) : [];
  if (summary.severity === "blocked")
    return [{ ...about, action: "blocked", reason: `${summary.reason}: ${summary.message}`, changes }];
  if (cluster.status?.controlPlane?.foundedAt === undefined) {
    const founds = nodes.members.length > 0 && nodes.members.every(({ purpose }) => purpose?.verb !== "adopt");
    const reason = `it is founded with ${cluster.spec.kubeadm?.version}, in this order`;
    return founds ? [{ ...about, action: "create", reason, changes: [], edits: foundingSteps(cluster, nodes) }] : [];
  }
  const edits = updateSteps(cluster, nodes, changes);
  if (edits.length > 0) return [{ ...about, action: "update", reason: "it changes in this order", changes, edits }];
  return summary.reason === "Updating" ? [{ ...about, action: "update", reason: summary.message, changes }] : [];
}

/** What happens to each cluster that Hostwright builds, and in which order. Its servers have items of their own. */
export function clusterItems(
  { others }: Rehearsal,
  before: readonly Resource[],
  hosts: readonly Decided[],
): PlanItem[] {
  const earlier = new Map(ofKind(before, "HostCluster").map((cluster) => [cluster.metadata.name, cluster]));
  return others.flatMap(({ resource, summary }) =>
    resource.kind === "HostCluster" && resource.spec.kubeadm && summary
      ? itemsOf(resource, summary, earlier.get(resource.metadata.name), nodesOf(resource, hosts))
      : [],
  );
}
