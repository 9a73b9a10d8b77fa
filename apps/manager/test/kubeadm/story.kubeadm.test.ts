import { versions } from "@hostwright/lab/kubeadm/programs";
import { expect, test } from "vitest";
import { gapsOf } from "./gaps.ts";
import { kubectl, openSite } from "./site.ts";
import { isMember, isReady, watchSteps } from "./steps.ts";
import { startWriter } from "./writer.ts";

/** The text, and whatever base64 hides in it at any depth. */
function unpacked(text) {
  const blocks = text.match(/^(?:[\w+/]{76}\n)+[\w+/=]*$/gm) ?? [];
  return [text, ...blocks.map((block) => unpacked(Buffer.from(block, "base64").toString()))].join("\n");
}

const holdsKeys = ({ userData }) => unpacked(userData).includes("PRIVATE KEY");
const runs = (version) => (server) => unpacked(server.userData).includes(`version=${version}\n`);
const names = (items) => items.map((item) => item.name ?? item.metadata.name).sort();
const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

async function get(machine, what) {
  return JSON.parse(await machine.run(`${kubectl} get ${what} -o json`)).items;
}

/** What the cluster itself says, through a member's own kubectl and etcd. */
async function expectWhole(cloud, version) {
  const members = cloud.running().filter(isMember);
  const { machine } = members[0];
  const nodes = await get(machine, "nodes");
  expect([members.length, names(nodes)]).toEqual([3, names(cloud.running())]);
  for (const node of nodes) {
    expect([isReady(node), node.status.nodeInfo.kubeletVersion]).toEqual([true, version]);
    expect(node.status.addresses[0].address).toMatch(/^10\.0\./);
  }
  const login = "cd /etc/kubernetes/pki/etcd; curl -fsS --cacert ca.crt --cert peer.crt --key peer.key";
  const etcd = JSON.parse(await machine.run(`${login} -d {} https://127.0.0.1:2379/v3/cluster/member/list`));
  expect(etcd.members.map(({ name, peerURLs, isLearner }) => [name, peerURLs, isLearner]).sort()).toEqual(
    members.map(({ name, machine }) => [name, [`https://${machine.privateAddress}:2380`], undefined]).sort(),
  );
  const workloads = await get(machine, "daemonsets -n kube-system");
  expect(workloads.map(({ spec }) => spec.template.spec.containers[0].image)).toEqual([
    expect.stringContaining("flannel"),
    `registry.k8s.io/kube-proxy:${version}`,
  ]);
  expect(names(cloud.running().filter(holdsKeys))).toEqual([]);
}

test("one repository founds a cluster, one line upgrades it, and a dead member is replaced", async () => {
  const site = await openSite("story");
  const { cloud, say } = site;
  const members = () => cloud.running().filter(isMember);
  const allServe = () => cloud.running().length === 4 && cloud.running().every(({ servingAt }) => servingAt);
  const kills = [];
  const phases = [];

  async function killManager(when, check) {
    await site.until(when, check);
    const from = Date.now();
    await site.killManager();
    say(`the manager is killed, ${when}`);
    site.startManager();
    kills.push({ from, to: Date.now() });
  }

  site.edit("cluster.yaml", versions.new, versions.old);
  site.edit("workers.yaml", "replicas: 2", "replicas: 1");
  site.commit();
  site.startManager();
  await site.until("the first member", () => members().length > 0);
  const kubeconfig = await site.command("kubeconfig", "main");
  const [writer, steps] = await Promise.all([startWriter(kubeconfig), watchSteps(site, kubeconfig)]);
  for (const { close } of [writer, steps]) site.atEnd(close);
  await killManager("as the second member is made", () => members().length > 1);
  await site.ready("the cluster is founded", () => allServe() && cloud.all().length > 4);
  await expectWhole(cloud, versions.old);
  phases.push(steps.since(0));
  // No other test has an API server of the older version.
  await members()[0].machine.run(`${kubectl} create --dry-run=server -f -`, await site.command("crds"));

  const upgradedAt = Date.now();
  const old = members();
  site.edit("cluster.yaml", versions.old, versions.new);
  site.commit();
  await killManager("as an old member leaves the balancer", () => old.some(({ isTarget }) => !isTarget));
  await site.ready("the cluster is upgraded", () => allServe() && cloud.running().every(runs(versions.new)));
  await expectWhole(cloud, versions.new);
  const newWorker = cloud.running().find((server) => !isMember(server));
  expect(newWorker.createdAt).toBeGreaterThan(Math.max(...old.map(({ deletedAt }) => deletedAt)));
  phases.push(steps.since(upgradedAt));

  const [victim] = members();
  const killedAt = Date.now();
  site.edit("control-plane.yaml", "after: 10m", "after: 5s");
  site.commit();
  cloud.kill(victim);
  say(`${victim.name} is killed`);
  await site.until("the dead member to go", () => victim.deletedAt);
  // No member comes up within five seconds.
  site.edit("control-plane.yaml", "after: 5s", "after: 10m");
  site.commit();
  await site.ready("the cluster is repaired", allServe);
  await expectWhole(cloud, versions.new);
  phases.push(steps.since(killedAt));

  const secrets = () => get(members()[0].machine, "secrets -n kube-system");
  await site.until("every token, and the offer of the keys, to go", async () => (await secrets()).length === 0, 60_000);

  const { count, lost, longestPauseMs } = await writer.finish();
  say(`${count} writes were acknowledged, with a longest pause of ${seconds(longestPauseMs)}`);
  expect([count > 100, lost]).toEqual([true, []]);
  // A writer that got nowhere after the founding would have lost nothing either.
  const firstGoneAt = Math.min(...old.map(({ deletedAt }) => deletedAt));
  expect(writer.countBetween(firstGoneAt, killedAt)).toBeGreaterThan(10);
  expect(writer.countBetween(killedAt, Infinity)).toBeGreaterThan(10);

  // One founder, its successor and two more; three for the upgrade; one for the repair.
  const everyMember = cloud.all().filter(isMember);
  expect(everyMember.map(holdsKeys)).toEqual([true, ...Array(7).fill(false)]);
  // None began while another was joining. kubeadm may take a moment to end after its member is sound.
  for (const [index, { createdAt }] of everyMember.slice(1).entries())
    expect(createdAt).toBeGreaterThan(everyMember[index].installedAt - 3000);
  expect(site.log().filter(({ level }) => level === "error")).toEqual([]);

  const measured = phases.map((phase) => gapsOf(phase, kills));
  const gaps = measured.flatMap((phase) => phase.gaps);
  const idleMs = gaps.reduce((sum, { ms }) => sum + ms, 0);
  const wholeMs = measured.reduce((sum, phase) => sum + phase.wholeMs, 0);
  const longer = gaps.filter(({ ms }) => ms >= 1000).map(({ ms, before }) => `\n  ${seconds(ms)} before: ${before}`);
  say(`${seconds(idleMs)} of ${seconds(wholeMs)} passed between steps${longer.join("")}`);
  const isSettling = ({ name }) => name.startsWith("settle ");
  const strictGaps = phases.flatMap(
    (phase) =>
      gapsOf(
        phase.filter((step) => !isSettling(step)),
        kills,
      ).gaps,
  );
  say(
    `that is ${seconds(strictGaps.reduce((sum, { ms }) => sum + ms, 0))} if a new member's unsteady start is no step`,
  );
  expect(idleMs / wholeMs).toBeLessThan(0.1);
});
