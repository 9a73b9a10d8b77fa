import type { ClusterHost, ControlPlaneInput } from "@hostwright/control-plane";
import {
  conditionOf,
  type HostCluster,
  hasServed,
  type KubeadmSpec,
  readSource,
  roleOf,
  type Secrets,
  systemOf,
  want,
} from "@hostwright/core";
import type { Context } from "../context.ts";
import type { HostController } from "../controllers/host.ts";

/** Of a host that another manager has, only what it stored is known. */
function isSeen(host: HostController): boolean {
  const { summary, stored, awaitsListing } = host;
  if (host.mayAct())
    return summary !== undefined && !summary.unseen && (awaitsListing === 0 || !!stored.status?.record);
  const ready = conditionOf(stored.status, "Ready");
  return ready !== undefined && (ready.status !== "Unknown" || ready.reason === "ClusterUnknown");
}

function clusterHost({ catalog }: Context, host: HostController, cluster: string): ClusterHost {
  const { name, record, current, decided, pool } = host;
  const wanted = want(current, record, catalog, []);
  const spec = wanted?.spec ?? current.spec;
  return {
    name,
    nodeName: systemOf(record.state)?.node?.name ?? wanted?.nodeName ?? name,
    role: spec.node?.cluster === cluster ? roleOf(spec) : "Worker",
    state: wanted?.state ?? "Absent",
    record,
    physical: wanted?.provider.kind === "physical",
    isRolled: pool ? pool.stored.spec.strategy !== "OnDelete" : spec.updatePolicy === "Replace",
    windows: pool ? pool.stored.spec.windows : spec.windows,
    stalled: conditionOf(host.stored.status, "Stalled")?.message,
    observed: wanted?.hostProvider.spec.mode === "Observe",
    seen: isSeen(host),
    decided: host.mayAct() ? decided : undefined,
  };
}

/** Whether it is, may be or was a member, or is a worker that may be on its way out. */
function matters({ pool, stored, record, decided }: HostController): boolean {
  if (roleOf(pool?.stored.spec.template.spec ?? stored.spec) === "ControlPlane") return true;
  if (decided.needsMemberTurn || systemOf(record.state)?.node?.controlPlane || record.staleNode) return true;
  return hasServed(record.state) && (record.state.kind !== "InService" || decided.availability !== "serving");
}

/** Workers are many. Of those that simply serve one is given, which shows that the cluster has existed. */
export function clusterHosts(context: Context, { metadata: { name }, status }: HostCluster): ClusterHost[] {
  const all = [...context.catalog.byCluster.get(name)];
  const witness = all.find(({ record }) => hasServed(record.state));
  const holder = status?.controlPlane?.turn?.host;
  return all
    .filter((host) => host === witness || host.name === holder || matters(host))
    .map((host) => clusterHost(context, host, name));
}

export function readManifests({ manifests = [] }: KubeadmSpec, secrets: Secrets): ControlPlaneInput["manifests"] {
  const texts: string[] = [];
  for (const source of manifests) {
    const { text, problem } = readSource(source, secrets);
    const unread = source.configMapRef && `ConfigMap "${source.configMapRef.name}" is missing, or lacks the text.`;
    if (text === undefined) return { problem: `The manifests cannot be applied. ${problem ?? unread ?? ""}`.trim() };
    texts.push(text);
  }
  return texts;
}
