import { startControlPlane } from "@hostwright/lab/boot/control-plane";
import { eventually } from "@hostwright/lab/process";
import { expect, onTestFinished, test } from "vitest";
import { openSite } from "./site.ts";

const userData = `#!/bin/sh
set -eu
mkdir -p /etc/containerd
containerd config default | sed 's/SystemdCgroup = false/SystemdCgroup = true/' >/etc/containerd/config.toml
systemctl restart containerd
sysctl net.ipv4.ip_forward=1
echo "@@hostwright.name@@ was here" >/etc/greeting
sync
`;

test("a used machine becomes a Ready Node on the disk that was asked for, and is wiped when it goes", async () => {
  const { rack, machine, spec, add, setSecret, converge } = await openSite();
  const kube = await startControlPlane();
  onTestFinished(() => kube.stop());
  setSecret("main", { kubeconfig: kube.kubeconfigText });
  add("HostCluster", "main", { secretRef: { name: "main" } });
  Object.assign(spec, {
    userData: { inline: userData },
    addresses: [machine.address],
    node: { cluster: "main", join: "kubeadm", labels: { "example.com/role": "db" } },
  });
  spec.ironic.rootDevice = { rotational: false };

  await converge();
  expect([machine.hdd.signatures(), machine.ssd.signatures()]).toEqual([[], ["gpt", "vfat", "ext4"]]);
  await eventually("the user data's file", () => machine.ssd.readInstalled("/etc/greeting") === "db was here\n");
  await kube.kubectl(["wait", "node", "--selector=example.com/role=db", "--for=condition=Ready", "--timeout=0"]);

  spec.state = "Absent";
  await converge();
  expect([machine.hdd.signatures(), machine.ssd.signatures(), machine.isOn]).toEqual([[], [], false]);
  expect([await kube.kubectl(["get", "nodes", "-o", "name"]), await rack.request("GET /v1/nodes")]).toEqual([
    "",
    { nodes: [] },
  ]);
});
