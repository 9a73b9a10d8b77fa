import { type Ironic, startIronic } from "@hostwright/lab/ironic";
import { Rig, unwrap } from "@hostwright/testkit";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ironic } from "../src/index.ts";
import { contract, lostDatabase, scene } from "./contract.ts";
import type { Site } from "./site.ts";

/** The contract, and what only a real Ironic can show. */
export function realIronic(release: 21 | 29): void {
  let lab: Ironic;
  beforeAll(async () => {
    lab = await startIronic({ auth: "http_basic", pageSize: 20, release });
  });
  afterAll(() => lab?.stop());

  const site: Site = {
    get connection() {
      return { secret: lab.secret };
    },
    script: (key, step, behaviour) => lab.script(key, step, behaviour),
    setBmcPassword: (mac, password) => lab.setBmcPassword(mac, password),
    dropDatabase: () => lab.dropDatabase(),
    powered: (mac) => lab.powered(mac),
    did: (mac) => lab.steps(mac).flatMap(({ step }) => (step === "clean" || step === "deploy" ? [step] : [])),
  };

  const disks = [
    { name: "/dev/sda", wwn: "0x5000a", serial: "A 1", size: 4000 * 2 ** 30, rotational: true },
    { name: "/dev/sdb", wwn: "0x5000b", serial: "B 2", size: 480 * 2 ** 30, rotational: false },
  ];

  describe.concurrent("beside each other", () => {
    contract(site);

    test("every setting of a Host reaches Ironic", async () => {
      const { rig, host, mac } = await scene(site, {
        bmcSecretRef: { name: "bmc" },
        driverInfo: { deploy_kernel: "http://127.0.0.1/agent.kernel" },
        interfaces: { boot: "fake" },
        bootMode: "UEFI",
        rootDevice: { rotational: false },
        raid: { volumes: [{ level: "1+0", sizeGiB: 100, diskType: "ssd" }] },
        bios: { Turbo: "Off", Cores: 8 },
      });
      host.bootData = { userData: "#cloud-config\nname: é\n", networkData: '\uFEFF{"links": []}\r\n' };
      lab.setDisks(mac, disks);
      const server = await rig.provision(host);

      const steps = lab.steps(mac);
      expect(steps.map(({ step }) => step)).toEqual(["verify", "configure", "inspect", "clean", "deploy"]);
      expect(steps[1]?.raid).toEqual({ logical_disks: [{ raid_level: "1+0", size_gb: 100, disk_type: "ssd" }] });
      expect(steps[4]?.instanceInfo).toMatchObject({
        image_os_hash_algo: "sha256",
        root_device: { wwn: "s== 0x5000b", serial: "s== B 2" },
        configdrive: {
          user_data: host.bootData.userData,
          network_data: { links: [] },
          meta_data: { hostname: host.name },
        },
      });
      expect(await lab.request(`GET /v1/nodes/${server.id}`)).toMatchObject({
        properties: { capabilities: "boot_mode:uefi" },
        driver_info: { fake_hardware_address: "127.0.0.1", fake_hardware_port: 6230, fake_hardware_password: "******" },
      });
      const { bios } = await lab.request<{ bios: { name: string; value: string }[] }>(
        `GET /v1/nodes/${server.id}/bios`,
      );
      expect(bios.map(({ name, value }) => `${name}=${value}`).sort()).toEqual(["Cores=8", "Turbo=Off"]);
      expect(rig.assess(host, server).hardware).toMatchObject({
        cpus: 32,
        disks: [{ wwn: "0x5000a" }, {}],
        nics: [{ mac }],
      });
      expect(unwrap(await rig.session.describe(server))).toMatchObject({ bootMac: mac, bootMode: "UEFI" });
    });

    test("changed settings reach a node that is already enrolled", async () => {
      const { rig, host, mac } = await scene(site, { ports: [{ mac: "52:54:00:00:03:01" }] });
      const { id } = await rig.provision(host);
      lab.setDisks(mac, disks);
      const ports = [{ mac: "52:54:00:00:03:01", pxe: true }];
      host.block = {
        ...host.block,
        ports,
        bootMode: "BIOS",
        interfaces: { boot: "fake" },
        wipe: { keep: [{ serial: "A 1" }] },
      };
      await rig.converge(host);
      await rig.reach(host, "wipe");
      await rig.reach(host, "install");
      const properties = {
        capabilities: "boot_mode:bios",
        skip_block_devices: [{ wwn: "s== 0x5000a" }, { name: "<in> /dev/md" }],
      };
      expect(await lab.request(`GET /v1/nodes/${id}`)).toMatchObject({ properties });
      expect(await lab.request(`GET /v1/nodes/${id}/ports?detail=true`)).toMatchObject({
        ports: [{ address: mac }, { pxe_enabled: true }],
      });
      expect(
        lab
          .steps(mac)
          .map(({ step }) => step)
          .slice(3),
      ).toEqual(["teardown", "inspect", "clean", "deploy"]);
      expect(lab.steps(mac).at(-1)?.instanceInfo).toMatchObject({ root_device: { wwn: "s== 0x5000b" } });
    });

    test("root hints that match two disks stop the install before any write", async () => {
      const { rig, host, mac, did } = await scene(site, { rootDevice: { minSizeGiB: 100 } });
      lab.setDisks(mac, disks);
      const { end, faults } = await rig.pursue(host, "install");
      expect([end, did()]).toEqual(["blocked", []]);
      expect(faults[0]?.message).toMatch(/0x5000a.*0x5000b/);
    });

    test.runIf(release === 29)("a node with a parent is listed", async () => {
      const { rig, host, stranger } = await scene(site);
      const { uuid } = await lab.request("POST /v1/nodes", { driver: "fake-hardware" });
      const id = await stranger("child");
      await lab.request(`PATCH /v1/nodes/${id}`, [{ op: "add", path: "/parent_node", value: uuid }]);
      expect((await rig.list()).map((server) => server.id)).toContain(host.serverId);
    });

    test.runIf(release === 29)("a node with disable_power_off is released", async () => {
      const { rig, host, mac } = await scene(site);
      const { id } = await rig.provision(host);
      await rig.reach(host, "wipe");
      await lab.request(`PUT /v1/nodes/${id}/states/power`, { target: "power on" });
      await rig.until(host, ({ power, details }) => power === "on" && !details.lockedBy);
      await lab.request(`PATCH /v1/nodes/${id}`, [{ op: "add", path: "/disable_power_off", value: true }]);
      await rig.reach(host, "release");
      expect([await rig.read(id), lab.powered(mac)]).toEqual([{ kind: "gone" }, true]);
    });

    test("a wrong path is not a missing node", async () => {
      const rig = await Rig.connect(ironic(), { secret: { ...lab.secret, endpoint: `${lab.url}/v1/nothing` } });
      expect(await rig.session.read("3f0e2a52-0000-4000-8000-000000000000")).toMatchObject({ ok: false });
    });
  });

  lostDatabase(site);
}
