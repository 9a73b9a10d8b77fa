import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startKubeadmLab } from "@hostwright/lab/kubeadm/lab";
import { versions } from "@hostwright/lab/kubeadm/programs";
import { eventually } from "@hostwright/lab/process";
import { expect, onTestFinished, test } from "vitest";
import { caCertHash, keyFiles, openControlPlane } from "../index.ts";

async function gotten(asked) {
  const result = await asked;
  if (!result.ok) throw new Error(`${result.fault.operation}: ${result.fault.message}`);
  return result.value;
}

const soon = (what, ask) => eventually(what, () => gotten(ask()), 120_000);

test("each call does on a cluster that kubeadm made by itself what its name says", async () => {
  const lab = await startKubeadmLab();
  onTestFinished(() => lab.stop("edge"));
  const [one, two, three] = ["one", "two", "three"].map((name, n) =>
    lab.addMachine({ name, address: `198.18.0.1${n}` }),
  );
  for (const machine of [one, two, three]) {
    await machine.powerOn();
    await machine.run(`install-kubernetes ${machine === three ? versions.new : versions.old}`);
  }
  const endpoint = `${one.address}:6443`;
  await one.run(`kubeadm init --kubernetes-version ${versions.old} --control-plane-endpoint ${endpoint}`);
  const read = (path) => readFileSync(join(one.disk, "etc/kubernetes/pki", path), "utf8");
  const keys = Object.fromEntries(Object.entries(keyFiles).map(([name, path]) => [name, read(path)]));
  const { close, controlPlane: plane } = openControlPlane(endpoint, keys).value;
  onTestFinished(close);
  expect(plane.keysAreNew).toBe(false);

  async function admit(machine, id, flags = "") {
    const token = `${id}.0123456789abcdef`;
    await one.run(`kubeadm token create ${token}`);
    const credentials = `--token ${token} --certificate-key ${await gotten(plane.offerKeys(id))}`;
    await machine.run(
      `kubeadm join ${endpoint} --control-plane ${credentials} --discovery-token-ca-cert-hash ${caCertHash(keys)} ${flags}`,
    );
    await soon(`etcd on ${machine.name}`, () => plane.askEtcd(machine.name));
  }

  await admit(two, "aaaaaa");
  const settings = await gotten(plane.readSettings());
  const clusterConfiguration = { ...settings.clusterConfiguration, kubernetesVersion: versions.new };
  await gotten(plane.writeSettings({ ...settings, clusterConfiguration }));
  await admit(three, "bbbbbb", "--apiserver-bind-port 7443");
  const server = await eventually("three to be ready", async () => {
    const answer = await gotten(plane.askApiServer("three"));
    return answer.unready.length === 0 && answer;
  });
  expect(server.version).toBe(versions.new);
  expect((server.validUntil - server.validFrom) / 86_400_000).toBeCloseTo(365, 0);
  expect((await soon("one", () => plane.askApiServer("one"))).version).toBe(versions.old);

  await gotten(plane.upgradeAddons(versions.new, clusterConfiguration));
  const listing = "kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system get daemonset,deployment";
  const images = (await one.run(`${listing} -o jsonpath={..image}`)).split(" ");
  const wanted = (await three.run(`kubeadm config images list --kubernetes-version ${versions.new}`)).split("\n");
  expect(images).toEqual(wanted.filter((image) => /kube-proxy|coredns/.test(image)));

  const { members, ...rest } = await soon("two", () => plane.askEtcd("two"));
  const id = Object.fromEntries(members.map((member) => [member.name, member.id]));
  expect(members.map(({ name, learner }) => [name, learner]).sort()).toEqual(
    ["one", "three", "two"].map((name) => [name, false]),
  );
  expect(rest).toEqual({ leaderId: expect.toBeOneOf(Object.values(id)), alarms: [] });
  const leader = members.find((member) => member.id === rest.leaderId).name;
  const heir = leader === "two" ? "one" : "two";
  for (const _twice of [1, 2]) await gotten(plane.moveLeader(leader, id[heir]));
  expect((await soon("one", () => plane.askEtcd("one"))).leaderId).toBe(id[heir]);

  const alarm = (action) =>
    one.run(
      "cd /etc/kubernetes/pki/etcd; curl -fsS --cacert ca.crt --cert peer.crt --key peer.key -d @- https://127.0.0.1:2379/v3/maintenance/alarm",
      JSON.stringify({ action, memberID: id.two, alarm: "NOSPACE" }),
    );
  await alarm("ACTIVATE");
  expect(await soon("one", () => plane.askEtcd("one"))).toMatchObject({
    problem: "ALARM NOSPACE",
    alarms: ["NOSPACE"],
  });
  await alarm("DEACTIVATE");

  await three.powerOff();
  const began = Date.now();
  const answers = await Promise.all([plane.askEtcd("three"), plane.askApiServer("three")]);
  expect([answers.map(({ ok }) => ok), Date.now() - began < 3500]).toEqual([[false, false], true]);
  await eventually("the removal", async () => (await plane.removeMember("one", id.three)).ok);
  await gotten(plane.removeMember("two", id.three));
  expect((await soon("one", () => plane.askEtcd("one"))).members).toHaveLength(2);

  await two.powerOff();
  const alone = await plane.askEtcd("one");
  expect(alone.ok ? [Boolean(alone.value.problem), alone.value.members] : [true, undefined]).toEqual([true, undefined]);
});
