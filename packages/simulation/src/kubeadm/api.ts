import { type ControlPlaneApi, compareVersions, digest, hour, second } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import type { MemoryCluster } from "@hostwright/testkit";
import type { KubeadmCluster } from "./cluster.ts";
import type { Member } from "./etcd.ts";

const year = 365 * 24 * hour;
/** The mirror pods of a new member appear this late, and only through them can it be asked. */
const podsAfterMs = 15 * second;

function silence(operation: string, why: string): Result<never> {
  return fail(fault("Transient", operation, why));
}

/** The calls that a manager with the cluster's keys can make. */
export function apiOf(kubeadm: KubeadmCluster, cluster: MemoryCluster, keysAreNew: () => boolean): ControlPlaneApi {
  const { etcd } = kubeadm;

  async function call<T>(operation: string, work: () => Result<T>): Promise<Result<T>> {
    kubeadm.look();
    const result = kubeadm.answers ? work() : silence(operation, "connect ECONNREFUSED");
    kubeadm.look();
    return result;
  }

  function write(operation: string, work: () => unknown): Promise<Result<void>> {
    return call(operation, () =>
      etcd.alarms.size > 0 ? silence(operation, "database space exceeded") : ok(void work()),
    );
  }

  function on<T>(node: string, operation: string, work: (member: Member) => Result<T>): Promise<Result<T>> {
    return call(operation, () => {
      const member = etcd.named(node);
      const there = member && cluster.node(node) && kubeadm.now >= member.joinedAt + podsAfterMs && etcd.isUp(member);
      return there ? work(member) : silence(operation, "no answer");
    });
  }

  function remove(id: string): void {
    const member = etcd.members.find((it) => it.id === id);
    if (!member) return;
    if (etcd.leader === member) kubeadm.offend("leader", `${member.name} is removed while it leads`, member.name);
    etcd.remove(id);
    kubeadm.story.push(`remove member ${member.version}`);
    if (!etcd.hasQuorum((it) => kubeadm.seemsUp(it)))
      kubeadm.offend("quorum", `removing ${member.name} costs etcd its quorum`, member.name);
  }

  return {
    keyFiles: { "ca.crt": "the certificate", "ca.key": "the authority's key" },
    get keysAreNew(): boolean {
      return keysAreNew();
    },
    authoritiesValidUntil: kubeadm.now + 10 * year,
    askEtcd: (node) =>
      on(node, "ask etcd", ({ learner }) => {
        const alarms = [...etcd.alarms];
        const members = etcd.members.map(({ id, name, learner }) => ({ id, name, learner }));
        const problem = alarms[0] && `ALARM ${alarms[0]}`;
        return ok({ alarms, problem, leaderId: etcd.leader?.id, members: learner ? undefined : members });
      }),
    askApiServer: (node) =>
      on(node, "ask the API server", ({ version, joinedAt }) =>
        ok({ version, validFrom: joinedAt, validUntil: joinedAt + year, unready: [] }),
      ),
    moveLeader: (node, toId) =>
      on(node, "move the leader", (member) => {
        const heir = etcd.voters.find(({ id }) => id === toId);
        if (etcd.leader !== member || !heir || !etcd.isUp(heir))
          return silence("move the leader", "etcdserver: not leader");
        etcd.leader = heir;
        return ok(undefined);
      }),
    removeMember: (node, id) => on(node, "remove a member", () => ok(remove(id))),
    async offerKeys(tokenId) {
      const token = cluster.tokens.get(tokenId)?.token;
      if (!token) return silence("offer the keys", "there is no such token");
      const offer = { tokenId, key: digest("", token) };
      const written = await write("offer the keys", () => Object.assign(kubeadm, { offer }));
      return written.ok ? ok(offer.key) : written;
    },
    readSettings: () =>
      call("read settings", () => (kubeadm.settings ? ok(kubeadm.settings) : silence("read settings", "404"))),
    writeSettings: (settings) =>
      write("write settings", () => {
        const { kubernetesVersion } = settings.clusterConfiguration;
        if (kubernetesVersion !== kubeadm.settings?.clusterConfiguration.kubernetesVersion)
          kubeadm.story.push(`configure ${kubernetesVersion}`);
        kubeadm.settings = structuredClone(settings);
      }),
    upgradeAddons: (version) =>
      write("upgrade the add-ons", () => {
        const older = etcd.voters.find((member) => compareVersions(member.version, version) < 0);
        if (older) kubeadm.offend("skew", `kube-proxy is ${version} beside the ${older.version} of ${older.name}`);
        if (kubeadm.addons !== version) kubeadm.story.push(`addons ${version}`);
        kubeadm.addons = version;
      }),
    applyManifests: (files) => write("apply the manifests", () => kubeadm.manifests.push(...files)),
  };
}
