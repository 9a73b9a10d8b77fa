import { render } from "@hostwright/core";
import { startKubeadmLab } from "@hostwright/lab/kubeadm/lab";
import { versions } from "@hostwright/lab/kubeadm/programs";
import { eventually } from "@hostwright/lab/process";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { rackSite } from "../../src/commands/init/cluster/rack.ts";
import { userDataFile } from "../../src/commands/init/cluster/user-data.ts";

const address = "198.18.0.10";
const token = "abcdef.0123456789abcdef";
const common = `--token ${token} --certificate-key ${"a".repeat(64)}`;

// The lab has no kube-vip. The test takes its place, with the login that the user data makes for it.
test("a rack's user data lets kube-vip take its lease before the shared address answers", async () => {
  const lab = await startKubeadmLab();
  onTestFinished(() => lab.stop("kube-vip"));
  const values = new Map(Object.entries({ "kubernetes.version": versions.new, "vars.endpoint": address }));
  const { text } = render(parse(userDataFile(rackSite("rack"))).data.member, values);
  const [first, second] = ["one", "two"].map((name, n) => lab.addMachine({ name, address: `198.18.0.2${n}` }));
  for (const machine of [first, second]) {
    await machine.powerOn();
    await machine.run("echo 127.0.0.1 kubernetes >>/etc/hosts; run-user-data", text);
  }
  const asKubeVip = (machine, words, input?) =>
    eventually(words, () => machine.run(`kubectl --kubeconfig /etc/kubernetes/kube-vip.conf ${words}`, input), 120_000);
  const lease = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata: { name: "address" } };

  const founding = `--kubernetes-version ${versions.new} --control-plane-endpoint ${address}:6443 --upload-certs`;
  await Promise.all([
    first.run(`kubeadm init ${founding} ${common}`),
    asKubeVip(first, "-n kube-system create -f -", JSON.stringify(lease)).then(() =>
      first.run(`ip address add ${address}/32 dev eth0`),
    ),
  ]);
  await second.run(
    `kubeadm join ${address}:6443 --control-plane --discovery-token-unsafe-skip-ca-verification ${common}`,
  );

  const pod = JSON.parse(await asKubeVip(second, "-n kube-system get pod kube-vip-two -o json"));
  expect(pod.spec.containers[0].env).toContainEqual({ name: "address", value: address });
  await first.run(`ip address delete ${address}/32 dev eth0`);
  expect(await asKubeVip(second, "-n kube-system get lease address -o name")).toContain("address");
});
