import {
  type Cluster,
  type ControlPlaneApi,
  decodeInstallation,
  type KubeadmSettings,
  type KubeadmSpec,
  type NodeFacts,
  type NodeSettings,
} from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import type { Supposed, SupposedAccounts } from "./supposed-world.ts";

const never = Date.UTC(9999, 0);

async function done(): Promise<Result<void>> {
  return ok(undefined);
}

/** Every member is in etcd as soon as it runs, and healthy until it is removed. */
function supposedControlPlane(spec: KubeadmSpec, members: () => NodeFacts[]): ControlPlaneApi {
  const removed = new Set<string>();
  const listed = (): NodeFacts[] => members().filter(({ uid }) => !removed.has(uid));
  let settings: KubeadmSettings = {
    clusterConfiguration: { ...spec.clusterConfiguration, kubernetesVersion: spec.version },
    kubeletConfiguration: spec.kubeletConfiguration ?? {},
  };
  return {
    keyFiles: {},
    keysAreNew: true,
    authoritiesValidUntil: never,
    askEtcd: async () =>
      ok({ alarms: [], members: listed().map(({ name, uid }) => ({ id: uid, name, learner: false })) }),
    async askApiServer(node) {
      const version = members().find(({ name }) => name === node)?.version ?? spec.version;
      return ok({ version, validFrom: 0, validUntil: never, unready: [] });
    },
    moveLeader: done,
    removeMember: async (_through, id) => ok(void removed.add(id)),
    offerKeys: async () => ok(""),
    readSettings: async () =>
      listed().length > 0 ? ok(settings) : fail(fault("Transient", "connect", "it is not founded")),
    async writeSettings(written) {
      settings = written;
      return done();
    },
    upgradeAddons: done,
    applyManifests: done,
  };
}

/**
 * A cluster in which every system is a Ready Node with nothing on it.
 * @param kubeadm As it was first written, which tells what an adopted Node runs.
 */
export function supposedCluster(accounts: SupposedAccounts, cluster: string, kubeadm?: KubeadmSpec): Cluster {
  const settings = new Map<string, NodeSettings>();
  const cordoned = new Set<string>();
  const listeners = new Set<Parameters<Cluster["subscribe"]>[0]>();
  const nodeOf = ({ providerID, mark, name, details }: Supposed): NodeFacts => ({
    name,
    uid: providerID,
    providerID,
    ready: true,
    cordonedByUs: cordoned.has(providerID),
    version: decodeInstallation(mark)?.version ?? kubeadm?.version,
    controlPlane: details.node?.role === "ControlPlane",
    managed: settings.get(providerID) ?? { labels: {}, annotations: {}, taints: [] },
    hooks: {},
  });
  const nodes = (): NodeFacts[] =>
    accounts.systems().flatMap((it) => (it.details.node?.cluster === cluster ? nodeOf(it) : []));
  return {
    controlPlane: kubeadm && supposedControlPlane(kubeadm, () => nodes().filter(({ controlPlane }) => controlPlane)),
    nodes,
    observe(name, providerID) {
      const system = providerID === undefined ? undefined : accounts.systemOf(providerID);
      return system ? { kind: "present", node: { ...nodeOf(system), name } } : { kind: "absent" };
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    async configure(node, providerID, managed) {
      settings.set(providerID, managed);
      for (const listener of listeners) listener(node);
      return done();
    },
    async drain({ uid }) {
      cordoned.add(uid);
      return ok({ kind: "drained" });
    },
    uncordon: async ({ uid }) => ok(void cordoned.delete(uid)),
    deleteNode: done,
    issueToken: async () => ok({ token: "", server: "https://192.0.2.1", caCert: "", caCertHash: "" }),
    revokeToken: done,
    async close() {},
  };
}
