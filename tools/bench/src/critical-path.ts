import { hour, second } from "@hostwright/core";
import { type Account, installingUserData, type KubeadmCluster, podsAfterMs, World } from "@hostwright/simulation";
import { type Row, round } from "./row.ts";

const [members, workers] = [3, 50];
const sampleMs = 500;
const vendors = { hetznerCloud: "Hetzner Cloud", openstack: "OpenStack", equinix: "Equinix Metal" } as const;

interface Site {
  readonly world: World;
  readonly account: Account;
  readonly kubeadm: KubeadmCluster;
}

/** Whether a server is being made, booting, joining or being deleted. At any other time, all wait for the manager. */
function isAtWork({ world, account: { simulator }, kubeadm }: Site): boolean {
  const deleted = new Set(simulator.deeds.flatMap(({ kind, serverId }) => (kind === "delete" ? [serverId] : [])));
  const moving = simulator.servers().some((server) => deleted.has(server.id) || !world.kubelets.nodeOn(server));
  return (
    moving ||
    kubeadm.etcd.members.some(({ learner, joinedAt }) => learner || world.clock.now() < joinedAt + podsAfterMs)
  );
}

async function timeCommit(site: Site, measure: string): Promise<Row> {
  const { world, account, kubeadm } = site;
  const began = world.clock.now();
  let pathMs = 0;
  const sample = (): void => {
    world.kubelets.beat([account.simulator], world.clock.now());
    kubeadm.look();
    if (isAtWork(site)) pathMs += sampleMs;
    stop = world.clock.after(sampleMs, sample);
  };
  let stop = world.clock.after(sampleMs, sample);
  const progress = await world.sync(48 * hour);
  stop();
  if (progress !== "converged") throw new Error(`${measure} did not converge`);
  const tookMs = world.clock.now() - began;
  const detail = `${round(tookMs / second)} s against ${round(pathMs / second)} s`;
  return { measure, value: tookMs / pathMs, unit: "× the critical path", limit: 1.05, detail };
}

/** The real engine and providers on a virtual clock, with each vendor's delays and request limit on. */
export async function* criticalPathRows(): AsyncIterable<Row> {
  for (const type of Object.keys(vendors) as (keyof typeof vendors)[]) {
    const world = new World();
    world.clock.turnsEventLoop = false;
    const account = world.addAccount(type, { maxCreate: 2 * workers });
    const kubeadm = world.addKubeadmCluster({
      endpoint: { address: "10.0.0.10:6443" },
      kubeadm: { version: "v1.34.3", keysSecretRef: { name: "keys" }, manifests: [{ inline: "the network" }] },
    });
    const writePool = (role: "ControlPlane" | "Worker", replicas: number, image: "first" | "second"): void => {
      const template = {
        node: { cluster: "main", join: "kubeadm", role },
        userData: { inline: installingUserData },
      } as const;
      world.writePool(account, role.toLowerCase(), { replicas }, { image, template });
    };
    const site = { world, account, kubeadm };
    writePool("ControlPlane", members, "first");
    writePool("Worker", workers, "first");
    yield await timeCommit(site, `${vendors[type]}: a cluster of ${members + workers} from nothing`);
    writePool("Worker", workers, "second");
    yield await timeCommit(site, `${vendors[type]}: a roll of ${workers} members`);
  }
}
