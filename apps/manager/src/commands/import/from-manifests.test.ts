import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hour, keyOf } from "@hostwright/core";
import { World } from "@hostwright/simulation";
import { expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { converge } from "../../../../../packages/simulation/test/system/support.ts";
import { documents, hostwright, writeFiles } from "../../../test/command.ts";

async function convert(text, ...args) {
  const dir = mkdtempSync(join(tmpdir(), "convert-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFiles(dir, { "hosts.yaml": typeof text === "string" ? text : documents(text) });
  const result = await hostwright(["import", "--from", join(dir, "hosts.yaml"), ...args]);
  const hosts = parseAllDocuments(result.stdout, { version: "1.1" }).map((document) => document.toJS());
  return { ...result, hosts };
}

const metal3 = (name, spec = {}, state = "provisioned") => ({
  apiVersion: "metal3.io/v1alpha1",
  kind: "BareMetalHost",
  metadata: { name, namespace: "m3" },
  spec: {
    online: true,
    bootMACAddress: "00:11:22:33:44:55",
    bmc: { address: "redfish-virtualmedia+http://10.0.0.5/redfish/v1/Systems/1", credentialsName: "login" },
    ...spec,
  },
  status: { provisioning: { state } },
});

const caph = (name, spec = {}, status = {}) => ({
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta1",
  kind: "HetznerBareMetalHost",
  metadata: { name },
  spec: {
    serverID: 321,
    consumerRef: { name: "md-0-x7" },
    status: { ipv4: "203.0.113.7", provisioningState: "provisioned", errorCount: 0, ...status },
    ...spec,
  },
});

test("a BareMetalHost is carried over, and the rest is named", async () => {
  const host = metal3("no", {
    online: false,
    bootMode: "UEFISecureBoot",
    image: { url: "http://images/a.qcow2", checksum: "http://images/SUMS", checksumType: "auto", format: "qcow2" },
    rootDeviceHints: { wwn: "0x5000c500", hctl: "0:0:0:0", rotational: false, minSizeGigabytes: 200 },
    raid: { hardwareRAIDVolumes: [{ level: "1", rotational: false, numberOfPhysicalDisks: 2 }] },
    firmware: { sriovEnabled: false },
    userData: { name: "boot", namespace: "m3" },
    automatedCleaningMode: "disabled",
  });
  host.metadata.labels = { rack: "12", "cluster.x-k8s.io/cluster-name": "old" };
  const { status, hosts, stderr } = await convert([{ kind: "List", items: [host] }], "--provider", "metal");
  expect(status).toBe(0);
  expect(hosts.map(({ metadata }) => metadata)).toEqual([{ name: "no", labels: { rack: "12" } }]);
  expect(hosts[0].spec).toEqual({
    provider: "metal",
    adopt: {},
    powered: false,
    userData: { secretRef: { name: "no-user-data" } },
    ironic: {
      driver: "redfish",
      bootMac: "00:11:22:33:44:55",
      bmcSecretRef: { name: "no-bmc" },
      interfaces: { boot: "redfish-virtual-media" },
      bootMode: "UEFI",
      image: { url: "http://images/a.qcow2", checksum: "http://images/SUMS" },
      rootDevice: { wwn: "0x5000c500", minSizeGiB: 200, rotational: false },
      raid: { volumes: [{ level: "1", diskType: "ssd", diskCount: 2 }] },
    },
  });
  expect(stderr).toContain(
    "m3/no: Not carried over: metadata.labels[cluster.x-k8s.io/cluster-name], spec.bootMode, spec.rootDeviceHints.hctl, spec.firmware, spec.automatedCleaningMode.",
  );
  expect(stderr).toMatch(/secret no-bmc .*http:\/\/ as its scheme.*Secret login/);
});

test("a HetznerBareMetalHost is carried over, in either version", async () => {
  const installImage = {
    image: { url: "https://images.example.com/Ubuntu-2404-noble-amd64-base.tar.gz" },
    swraid: 1,
    swraidLevel: 1,
    partitions: [
      { mount: "/boot/efi", fileSystem: "esp", size: "512M" },
      { mount: "/boot", fileSystem: "ext4", size: "1024M" },
      { mount: "lvm", fileSystem: "vg0", size: "all" },
    ],
    logicalVolumeDefinitions: [{ vg: "vg0", name: "root", mount: "/", filesystem: "xfs", size: "all" }],
    postInstallScript: "echo",
  };
  const newer = {
    ...caph("b", { serverID: 7, status: undefined, consumerRef: undefined }),
    status: { ipv4: "203.0.113.8" },
  };
  const older = caph("a", { rootDeviceHints: { raid: { wwn: ["0x1", "0x2"] } } }, { installImage });
  const { status, hosts, stderr } = await convert([older, newer]);
  expect(status, stderr).toBe(0);
  expect(hosts[0].spec).toEqual({
    provider: "hetzner-robot",
    hostname: "bm-md-0-x7",
    adopt: {},
    hetznerRobot: {
      serverNumber: 321,
      ip: "203.0.113.7",
      image: installImage.image,
      rootDevices: [{ wwn: "0x1" }, { wwn: "0x2" }],
      raidLevel: 1,
      partitions: [
        { mount: "/boot", filesystem: "ext4", size: "1024M" },
        { volumeGroup: "vg0", size: "all" },
      ],
      logicalVolumes: [{ volumeGroup: "vg0", name: "root", mount: "/", filesystem: "xfs", size: "all" }],
    },
  });
  expect(hosts[1].spec).toMatchObject({ state: "Inspected", hetznerRobot: { serverNumber: 7, ip: "203.0.113.8" } });
  expect(stderr).toContain("a: Not carried over: spec.consumerRef, spec.status.installImage.postInstallScript.");
});

test.each(["ironic", "hetznerRobot"])("a converted host in service is adopted untouched on %s", async (type) => {
  const world = new World();
  const { simulator } = world.addAccount(type, {}, "metal");
  const block = simulator.hostBlock(1);
  const id = simulator.addStranger("bm-md-0-x7", 1);
  // Detaching a BareMetalHost removes its node from Ironic.
  if (type === "ironic") simulator.vanish(id);
  world.secrets.set("a-bmc", { address: "ipmi://10.0.0.5", username: "admin", password: "secret" });
  const manifest =
    type === "ironic"
      ? // As it is in Git while Cluster API has it running.
        {
          ...metal3("a", { online: false, bootMACAddress: block.bootMac, bmc: { address: "10.0.0.5" } }),
          status: undefined,
        }
      : caph("a", { serverID: block.serverNumber }, { ipv4: block.ip });
  const { hosts } = await convert([manifest], "--provider", "metal");
  const before = simulator.deeds.length;
  world.inventory.set(keyOf(hosts[0]), hosts[0]);
  await converge(world, 12 * hour);
  expect(world.host("a").status.phase).toBe("Provisioned");
  expect(simulator.deeds.slice(before).filter(({ kind }) => kind !== "edit" && kind !== "create")).toEqual([]);
});

test.each([
  ["ilo4://bmc", "ilo", "ilo-ipxe", "ilo_verify_ca"],
  ["ilo4-virtualmedia+https://bmc", "ilo", "ilo-virtual-media", "ilo_verify_ca"],
  ["ilo5://bmc", "ilo5", "ilo-ipxe", "ilo_verify_ca"],
  ["idrac://bmc", "idrac", "ipxe", "redfish_verify_ca"],
  ["irmc://bmc:443", "irmc", "ipxe", "irmc_verify_ca"],
  ["ibmc://bmc", "ibmc", "ipxe", "ibmc_verify_ca"],
])("%s is converted", async (address, driver, boot, setting) => {
  const { hosts, stderr } = await convert([metal3("a", { bmc: { address, disableCertificateVerification: true } })]);
  expect(hosts[0].spec.ironic).toMatchObject({ driver, interfaces: { boot } });
  expect(stderr).toContain(`driverInfo.${setting} (false)`);
  expect(stderr).toContain("a: It has no image, so it cannot be installed anew");
});

test("the privilege level, and the host name and MAC address that inspection found, are carried over", async () => {
  const inspected = (name, hostname, mac) => ({
    ...metal3(name, { bootMACAddress: undefined, bmc: { address: "ipmi://10.0.0.5:623?privilegelevel=operator" } }),
    status: {
      provisioning: { state: "provisioned" },
      hardware: { hostname, nics: [{ mac: "0" }, { mac, pxe: true }] },
    },
  });
  const names = ["Node-7.example.com", "localhost.localdomain", "ipa", "ipa"];
  const { status, hosts } = await convert(names.map((name, n) => inspected(`h${n}`, name, `00:11:22:33:44:0${n}`)));
  expect([status, ...hosts.map(({ spec }) => spec.hostname)]).toEqual([0, "node-7.example.com", ...Array(3)]);
  expect(hosts[0].spec.ironic).toMatchObject({
    bootMac: "00:11:22:33:44:00",
    driverInfo: { ipmi_priv_level: "OPERATOR" },
  });
});

test("no secret is printed", async () => {
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData: { password: "ZZZZ" } };
  const hosts = [
    metal3("a", {
      bmc: { address: "ipmi://root:ZZZZ@10.0.0.5" },
      image: { url: "https://x/a?sig=ZZZZ", checksum: "ab" },
    }),
    caph("b", {}, { installImage: { image: { url: "https://me:ZZZZ@x/a.tgz" }, postInstallScript: "TOKEN=ZZZZ" } }),
  ];
  const { status, stdout, stderr } = await convert([secret, ...hosts]);
  expect(status).toBe(0);
  expect(stdout + stderr).not.toContain("ZZZZ");
  expect(stderr).toContain("Not carried over: spec.image.");
  const broken = await convert('kind: Secret\npassword: "ZZZZ\\q"\n');
  expect(broken.stderr).toContain("hosts.yaml: line 2, column");
  expect(broken.stderr).not.toContain("ZZZZ");
});

test("hosts that cannot be converted are named, and the others are printed", async () => {
  const { status, hosts, stderr } = await convert([
    metal3("good", {}, "available"),
    metal3("twin"),
    metal3("busy", {}, "deprovisioning"),
    metal3("no-mac", { bootMACAddress: undefined }),
    metal3("bad-mac", { bootMACAddress: 12 }),
    metal3("odd", { bmc: { address: "amt://10.0.0.5" } }),
    caph("from-git", { status: undefined }),
  ]);
  expect(status).toBe(2);
  expect(hosts).toMatchObject([{ metadata: { name: "good" }, spec: { state: "Inspected" } }]);
  const named = [...stderr.matchAll(/^Not imported: (\S+):/gm)].map(([, name]) => name);
  expect(named.sort()).toEqual(["from-git", "m3/bad-mac", "m3/busy", "m3/no-mac", "m3/odd", "m3/twin"]);
});

test("a file as Windows saves it gives the same, and a file without hosts is refused", async () => {
  const text = documents([metal3("a"), caph("b")]);
  expect((await convert(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).stdout).toBe((await convert(text)).stdout);
  expect(await convert("kind: Pod\n")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("has no BareMetalHost"),
  });
  expect((await hostwright(["import", "--from", "/nonexistent"])).stderr).toContain("cannot read /nonexistent");
});
