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
cat >/etc/note-bios <<'EOF'
echo $(cat /sys/class/dmi/id/bios_version /sys/class/dmi/id/chassis_asset_tag) >>/etc/boots
sync
EOF
mkdir -p /etc/systemd/system/containerd.service.d
printf '[Service]\\nExecStartPre=/bin/sh /etc/note-bios\\n' >/etc/systemd/system/containerd.service.d/note-bios.conf
sh /etc/note-bios
`;

test("a used machine becomes a Ready Node on the disk that was asked for, gets new firmware, and is wiped when it goes", async () => {
  const { rack, machine, spec, add, setSecret, command, plan, converge } = await openSite();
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

  const otherDisk = machine.hdd.digest();
  const node = async () => JSON.parse(await kube.kubectl(["get", "node", "db", "-o", "json"]));
  const before = await node();
  spec.updatePolicy = "Replace";
  spec.ironic.bios = { AssetTag: "rack-7", BootDelay: 5 };
  spec.ironic.firmware = [rack.publishFirmware("bios", "2.0")];
  const planned = (await plan()).output;
  expect(planned).toMatch(/firmware\.bios.*1\.0.*2\.0.*bios\.AssetTag.*none.*rack-7/s);
  expect(planned).not.toContain("erases");
  machine.events.length = 0;
  await converge();
  expect(machine.events.slice(0, 2)).toEqual(["button", "agent"]);
  // The system that was installed has noted the BIOS that it saw at each of its two boots.
  expect(machine.ssd.readInstalled("/etc/boots")).toBe("1.0 none\n2.0 rack-7\n");
  expect([machine.firmware.flashes.length, machine.firmware.settings.BootDelay]).toEqual([1, 5]);
  expect(machine.hdd.digest()).toBe(otherDisk);
  const after = await node();
  expect([after.metadata.uid, after.spec.unschedulable]).toEqual([before.metadata.uid, undefined]);
  expect(after.status.nodeInfo.bootID).not.toBe(before.status.nodeInfo.bootID);
  expect((await command("status", "-o", "wide")).output).toContain("bios=2.0");

  spec.state = "Absent";
  await converge();
  expect([machine.hdd.signatures(), machine.ssd.signatures(), machine.isOn]).toEqual([[], [], false]);
  expect([await kube.kubectl(["get", "nodes", "-o", "name"]), await rack.request("GET /v1/nodes")]).toEqual([
    "",
    { nodes: [] },
  ]);
});
