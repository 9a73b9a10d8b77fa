import { type ControlPlaneApi, compareVersions, digest, etcdFreshMs, hour, second } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import type { KubeadmCluster } from "./cluster.ts";
import type { Member } from "./etcd.ts";

const year = 365 * 24 * hour;
/** The mirror pods of a new member appear this late, and only through them can it be asked. */
export const podsAfterMs = 15 * second;

/** A question to a dead machine hangs until it is given up. */
const askingMs = 3 * second;

function silence(operation: string, why: string): Result<never> {
  return fail(fault("Transient", operation, why));
}

/** The calls that a manager with the cluster's keys can make. */
export function apiOf(kubeadm: KubeadmCluster, keysAreNew: () => boolean): ControlPlaneApi {
  const { etcd } = kubeadm;
  const { cluster, clock, kubelets, random } = kubeadm.around;
  /** By id: when a question to each member was last lost. */
  const silentAt = new Map<string, number>();

  async function call<T>(operation: string, work: () => Result<T>): Promise<Result<T>> {
    return kubeadm.answers ? work() : silence(operation, "connect ECONNREFUSED");
  }

  function write(operation: string, work: () => unknown): Promise<Result<void>> {
    kubeadm.writes++;
    return call(operation, () =>
      etcd.alarms.size > 0 ? silence(operation, "database space exceeded") : ok(void work()),
    );
  }

  function after<T>(ms: number, result: T): Promise<T> {
    return new Promise((resolve) => clock.after(ms, () => resolve(result)));
  }

  /** A member is reached through its kubelet, so one that votes may still be out of reach. */
  async function on<T>(node: string, operation: string, work: (member: Member) => Result<T>): Promise<Result<T>> {
    const member = etcd.members.findLast(({ name }) => name === node);
    const hasPods = member && cluster.node(node) && kubeadm.now >= member.joinedAt + podsAfterMs;
    if (!hasPods || !kubeadm.answers) return call(operation, () => silence(operation, "there is no such pod"));
    const luck = random && kubeadm.flakiness > 0 ? random() / kubeadm.flakiness : Infinity;
    if (luck < 1 || !etcd.isUp(member) || kubelets.unwell.has(node)) {
      silentAt.set(member.id, kubeadm.now);
      return after(askingMs, silence(operation, "no answer"));
    }
    const result = work(member);
    return luck < 2 ? after(askingMs - 100, result) : result;
  }

  function remove(id: string): void {
    const member = etcd.members.find((it) => it.id === id);
    if (!member) return;
    // Only the leader itself can hand over, so it has to be within reach.
    const canHandOver = kubeadm.now > (silentAt.get(member.id) ?? -Infinity) + etcdFreshMs;
    if (etcd.leader === member && canHandOver)
      kubeadm.offend("leader", `${member.name} is removed while it leads`, member.name);
    etcd.remove(id);
    kubeadm.story.push(`remove member ${member.version}`);
    if (!etcd.hasQuorum((it) => kubeadm.seemsUp(it)))
      kubeadm.offend("quorum", `removing ${member.name} costs etcd its quorum`, member.name);
    kubeadm.look();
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
        const members = etcd.members.map(({ id, name, learner, startsAt }) => ({
          id,
          name: kubeadm.now >= startsAt ? name : undefined,
          learner,
        }));
        const problem = learner ? "it gets no answer from a quorum" : alarms[0] && `ALARM ${alarms[0]}`;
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
