import { setTimeout as sleep } from "node:timers/promises";
import { guestImage, RobotGuest } from "@hostwright/lab/robot-guest";
import { HetznerRobotSimulator, Rig, simulatedOrigin } from "@hostwright/testkit";
import { describe, expect, onTestFailed, onTestFinished, test } from "vitest";
import { hetznerRobot } from "../../src/index.ts";
import { lockFile, markFile } from "../../src/robot/ssh/bash.ts";
import { sshShell } from "../../src/robot/ssh/ssh-shell.ts";

const installimage = process.env.HOSTWRIGHT_INSTALLIMAGE;
const patienceMs = 3_600_000;
const patient = (login) => ({ ...login, timeoutMs: 300_000 });
const untilIdle = `
  if [ -e ${lockFile} ]; then flock --shared ${lockFile} true; fi
  while [ -e ${markFile} ] && [ ! -e /run/cloud-init/result.json ]; do sleep 5; done`;

/** The simulator plays Robot's API. Its resets, and the guest's own reboots, start the guest. */
async function rack(firmware, block) {
  const guest = await RobotGuest.create({ installimage, firmware, disks: ["FIRST", "SECOND", "DATA"] });
  let console = "";
  onTestFinished(() => {
    console = guest.console;
    return guest.stop();
  });
  onTestFailed(() => void process.stderr.write(console.slice(-3000)));
  const simulator = new HetznerRobotSimulator({ clock: { now: Date.now, after: () => () => {} }, instant: true });
  const record = Object.assign(simulator.machine(1), { ip: "127.0.0.1" });
  const boot = async () => {
    const system = record.activation ? "rescue" : "disk";
    record.activation = undefined;
    await guest.boot(system);
  };
  const transport = async (request) => {
    const response = simulator.handle(request);
    if (request.method === "POST" && request.url.includes("/reset/")) await boot();
    return { kind: "answered", response };
  };
  const survey = async (login) => {
    if (record.powered && guest.isDown) await boot();
    // A survey costs an emulated guest many seconds, so none is sent while a job or cloud-init is at work.
    await guest.shell(untilIdle).catch(() => sleep(2000));
    return sshShell.survey(patient(login));
  };
  const start = (login, job) => sshShell.start(patient(login), job);
  const reboot = (login) => sshShell.reboot(patient(login));
  const secret = { ...simulator.secret(simulatedOrigin), sshPrivateKey: guest.privateKey };
  const rig = await Rig.connect(hetznerRobot({ shell: { ...sshShell, survey, start, reboot } }), {
    secret,
    transport,
    patienceMs,
  });
  const host = rig.host("web-1", {
    serverNumber: record.number,
    ip: "127.0.0.1",
    ssh: { port: guest.port, rescuePort: guest.port },
    image: { url: guestImage },
    ...block,
  });
  host.bootData = { userData: "#cloud-config\nwrite_files: [{path: /etc/greeting, content: hello}]\n" };
  await rig.reach(host, "inspect");
  const shell = (script) =>
    guest.shell(`disk() { readlink -f /dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_$1; }\n${script}`);
  return { guest, record, rig, host, shell };
}

function lvm(volumeGroup) {
  return {
    partitions: [
      { mount: "/boot", size: "300M" },
      { volumeGroup, size: "1700M" },
    ],
    logicalVolumes: [{ volumeGroup, name: "root", mount: "/", size: "all" }],
  };
}

describe.skipIf(!installimage)("with Hetzner's installimage in a guest", { timeout: patienceMs }, () => {
  test("UEFI: LVM on a mirror is installed over its like, booted and wiped, and another disk's group survives", async () => {
    const rootDevices = [{ serial: "FIRST" }, { serial: "SECOND" }];
    const { guest, record, rig, host, shell } = await rack("UEFI", { rootDevices, ...lvm("vg0") });
    // The kept group lies on an array that has been stopped, so that no survey shows it.
    await shell(`
      mdadm --create --run /dev/md/kept --level 1 --force --raid-devices 1 --size 64M $(disk DATA)
      vgcreate vg0_data /dev/md/kept
      lvcreate --yes --name files --size 16M vg0_data
      echo precious >/dev/vg0_data/files
      vgchange --activate n
      udevadm settle
      mdadm --stop /dev/md/kept`);
    const { faults } = await rig.pursue(host, "install");
    expect(faults[0].message).toMatch(/volume group vg0_data on .* for vg0/);

    // An image that cannot be unpacked leaves the arrays and the group behind for the next attempt to meet.
    const broken = { url: "/root/Debian-1208-broken-amd64-lab.tar" };
    await shell(`echo no archive >${broken.url}`);
    host.block = { ...host.block, ...lvm("system"), image: broken };
    expect((await rig.pursue(host, "install")).faults[0].message).toMatch(/installimage ended with status 1/);
    expect(await shell("vgs --noheadings --options vg_name")).toMatch(/system/);

    host.block = { ...host.block, image: { url: guestImage }, postInstall: "echo ran >/etc/post-install" };
    await rig.reach(host, "install");
    expect(record.name).toBe("web-1");
    expect(
      (await shell("hostname; cat /etc/post-install /etc/greeting; echo; findmnt -no SOURCE /")).split("\n"),
    ).toEqual(["web-1", "ran", "hello", "/dev/mapper/system-root"]);
    expect(JSON.parse(await shell("cat /etc/hostwright/mark.json"))).toMatchObject({
      host: "web-1",
      token: host.token,
    });

    await rig.reach(host, "wipe");
    const kept = "mdadm --assemble --scan || true; vgchange -qq --activate y; head -c 8 /dev/vg0_data/files";
    expect(await shell(kept)).toBe("precious");
    for (const serial of ["FIRST", "SECOND"]) expect(guest.isBlank(serial)).toBe(true);
  });

  test("BIOS: LVM on one disk is installed, booted and wiped, and another disk's group survives", async () => {
    const { guest, rig, host, shell } = await rack("BIOS", { rootDevices: [{ serial: "FIRST" }], ...lvm("system") });
    await shell(`
      vgcreate kept $(disk DATA)
      lvcreate --yes --name files --size 16M kept
      echo precious >/dev/kept/files
      sync`);
    const kept = "vgchange -qq --activate y kept; head -c 8 /dev/kept/files";
    await rig.reach(host, "install");
    expect(await shell(`cat /etc/greeting; ${kept}`)).toBe("helloprecious");
    await rig.reach(host, "wipe");
    expect([guest.isBlank("FIRST"), await shell(kept)]).toEqual([true, "precious"]);
  });
});
