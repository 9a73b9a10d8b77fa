import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { eventually } from "@hostwright/lab/process";
import { SshMachine, sshdAvailable } from "@hostwright/lab/sshd";
import { HetznerRobotSimulator, Rig, serveTransport, simulatedOrigin, unwrap } from "@hostwright/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { hetznerRobot } from "../../src/index.ts";
import { readKey } from "../../src/robot/ssh/key.ts";
import { sshShell } from "../../src/robot/ssh/ssh-shell.ts";

const imageName = "Debian-1208-bookworm-amd64-base.tar.gz";
const seed = "disk/var/lib/cloud/seed/nocloud";
const hostile = `it's "quoted" \`touch /machine/owned\` $(touch /machine/owned) \\ %s é\nEOF\n'; touch /machine/owned; '\n} </dev/null\n`;
const sha256 = (content) => createHash("sha256").update(content).digest("hex");

/** The simulator plays Robot's API, and its resets and the machine's own reboots boot the real SSH server. */
async function rack(block = {}) {
  const machine = await SshMachine.create(["eui.aa", "eui.bb", "eui.cc"]);
  onTestFinished(() => machine.stop());
  machine.write(imageName, "a root file system");
  const simulator = new HetznerRobotSimulator({ clock: { now: Date.now, after: () => () => {} } });
  const record = Object.assign(simulator.machine(1), { ip: "127.0.0.1" });
  const boot = async () => {
    const system = record.activation ? "rescue" : "disk";
    record.activation = undefined;
    await machine.boot(system);
  };
  const transport = async (request) => {
    const response = simulator.handle(request);
    if (request.method === "POST" && request.url.includes("/reset/")) await boot();
    return { kind: "answered", response };
  };
  const survey = async (login) => {
    if (machine.rebootRequested) await boot();
    return sshShell.survey(login);
  };
  const secret = { ...simulator.secret(simulatedOrigin), sshPrivateKey: machine.read("login") };
  const rig = await Rig.connect(hetznerRobot({ shell: { ...sshShell, survey } }), { secret, transport });
  const host = rig.host("web-1", {
    serverNumber: record.number,
    ip: "127.0.0.1",
    ssh: { port: machine.port, rescuePort: machine.port },
    image: { url: `/machine/${imageName}` },
    rootDevices: [{ wwn: "eui.aa" }, { serial: "SERIAL1" }],
    ...block,
  });
  const login = { host: "127.0.0.1", port: machine.port, key: unwrap(await readKey(secret)), timeoutMs: 60_000 };
  const installs = () => machine.read("calls").match(/^installimage$/gm)?.length ?? 0;
  const failure = async (goal, change = {}) => {
    host.block = { ...host.block, ...change };
    return (await rig.pursue(host, goal)).faults[0]?.message;
  };
  return { machine, record, rig, host, login, installs, failure };
}

/** Leaves the files from which the real `cloud-init status` reads how the first boot went. */
function endCloudInit(machine, errors) {
  const stage = { start: 1, finished: 2, errors };
  const v1 = { datasource: "DataSourceNoCloud", stage: null, "modules-final": stage };
  machine.write("disk/run/cloud-init/status.json", JSON.stringify({ v1 }));
  machine.write("disk/run/cloud-init/result.json", JSON.stringify({ v1: { errors } }));
}

/** cloud-init's own parsers and schema, on the files alone: no data source is run. */
function readByCloudInit(machine) {
  const program = `
import json, sys
from cloudinit import util
from cloudinit.config.schema import get_schema, validate_cloudconfig_schema
files = util.pathprefix2dict(sys.argv[1], required=["user-data", "meta-data"], optional=["network-config"])
user, meta, network = (util.load_yaml(files[name]) for name in ("user-data", "meta-data", "network-config"))
settings = util.read_conf(sys.argv[2])
datasources = settings.pop("datasource_list")
for config in (user, settings):
    validate_cloudconfig_schema(config, get_schema(), strict=True)
print(json.dumps({"hostname": meta["local-hostname"], "files": user["write_files"], "network": network["version"], "datasources": datasources}))`;
  const paths = [machine.path(`${seed}/`), machine.path("disk/etc/cloud/cloud.cfg.d/99_hostwright.cfg")];
  return JSON.parse(execFileSync("/usr/bin/python3", ["-c", program, ...paths]).toString());
}

async function serveImage(body) {
  const served = await serveTransport(async ({ url }) => ({
    kind: "answered",
    response: url.includes("missing") ? { status: 404, headers: {}, body: "" } : { status: 200, headers: {}, body },
  }));
  onTestFinished(() => served.close());
  return served.origin;
}

describe.skipIf(!sshdAvailable())("behind a real OpenSSH server", () => {
  test("a script whose fence objects once the connection stands is not run", async () => {
    const { machine, login } = await rack();
    await machine.boot("rescue");
    const { hostKey } = await sshShell.survey(login);
    const delivery = await sshShell.reboot({ ...login, hostKey, fence: () => "too late" });
    expect([delivery, machine.rebootRequested]).toEqual([{ kind: "refused", reason: "too late" }, false]);
  });

  test("a server is installed with hostile text intact, reports cloud-init's error, and is wiped", async () => {
    const origin = await serveImage("an image");
    const url = `${origin}/a'b$(id)/${imageName}?x=\`touch\${IFS}/machine/owned\`&y=[1-2]`;
    const postInstall = `#!/bin/bash\ncat >/root/note <<'END'\n${hostile}END\n`;
    const image = { url, checksum: `sha256:${sha256("an image").toUpperCase()}` };
    const { machine, record, rig, host, installs, failure } = await rack({ image, postInstall });
    const files = [{ path: "/etc/motd", content: hostile }];
    const userData = `#cloud-config\n# ${hostile.replaceAll("\n", "\n# ")}\npassword: hunter2secret\nwrite_files: ${JSON.stringify(files)}\n`;
    host.bootData = { userData, networkData: "version: 2\nethernets: {eth0: {dhcp4: true}}\n" };

    const onMove = (move) => {
      if (move.summary !== "booting") return;
      endCloudInit(machine, ["('scripts-user', RuntimeError('Runparts: 1 failures'))"]);
      machine.write("disk/var/log/cloud-init-output.log", "login with hunter2secret failed: connection refused\n");
    };
    const { faults } = await rig.pursue(host, "install", { onMove });
    expect(faults[0].message).toMatch(/status is error.*scripts-user.*login with \*\*\* failed: connection refused/);
    expect(record.name).toBe("web-1");
    expect(machine.read("autosetup").split("\n")).toEqual([
      ...["DRIVE1 /dev/nvme0n1", "DRIVE2 /dev/nvme1n1", "SWRAID 1", "SWRAIDLEVEL 1", "HOSTNAME web-1", "PRESERVE_VG ^"],
      ...["PART /boot ext4 1G", "PART / ext4 all", `IMAGE /root/.hostwright/job/image/${imageName}`, ""],
    ]);
    expect(machine.read(`${seed}/user-data`)).toBe(userData);
    expect(machine.read("disk/root/note")).toBe(hostile);
    expect(existsSync(machine.path("owned")) || existsSync(machine.path("disk/post-install"))).toBe(false);

    const hostKey = execFileSync("ssh-keygen", ["-lf", machine.path("disk/etc/ssh/ssh_host_ed25519_key.pub")]);
    expect(host.memory.systemKeys).toContain(hostKey.toString().split(" ")[1]);
    expect(readByCloudInit(machine)).toEqual({
      hostname: "web-1",
      files,
      network: 2,
      datasources: ["NoCloud", "None"],
    });

    endCloudInit(machine, []);
    expect(await failure("install")).toBeUndefined();
    expect(installs()).toBe(1);

    await rig.reach(host, "wipe");
    expect([0, 1, 2].map((slot) => /^\0+$/.test(machine.read(`dev/nvme${slot}n1`)))).toEqual([true, true, false]);
    expect(rig.assess(host, await rig.find(host)).content).toBe("clean");
  });

  test("an LVM layout spares another disk's volume group, and is refused where installimage would join it", async () => {
    const layout = (volumeGroup) => ({
      partitions: [
        { mount: "/boot", size: "1G" },
        { volumeGroup, size: "all" },
      ],
      logicalVolumes: [{ volumeGroup, name: "root", mount: "/", size: "all" }],
    });
    const { machine, rig, host, installs, failure } = await rack(layout("vg0"));
    host.bootData = {};
    machine.write("groups", "/dev/nvme2n1 vg0_data\n");
    expect(await failure("install")).toMatch(/volume group vg0_data on disk eui.cc for vg0/);
    expect([installs(), machine.read("dev/nvme0n1").slice(0, 8)]).toEqual([0, "old data"]);
    host.block = { ...host.block, ...layout("system") };
    await rig.reach(host, "install");
    expect(machine.read("groups")).toBe("/dev/nvme2n1 vg0_data\n");
  });

  test("each obstacle to an install is named", async () => {
    const { machine, rig, host, installs, failure } = await rack();
    const { rootDevices, image } = host.block;
    expect(await failure("install", { rootDevices: [{ wwn: "eui.ab" }] })).toMatch(
      /"eui.ab"} matches no disk.*wwn eui.aa \(Lab "NVMe", 476 GiB\), wwn eui.bb/,
    );
    expect(rig.assess(host, await rig.find(host)).hardware).toMatchObject({ firmware: "BIOS", disks: { length: 3 } });

    machine.write("failing", "/dev/nvme1n1\n");
    expect(await failure("install", { rootDevices })).toMatch(/SMART reports a failing disk: wwn eui.bb/);
    expect(await failure("wipe")).toMatch(/could not be erased: eui.bb.*Input\/output error/);
    machine.remove("failing");

    machine.write("dev/nvme2n1", "GRUB");
    expect(await failure("install")).toMatch(/another disk holds a system.*eui.cc/);
    machine.write("dev/nvme2n1", "data");

    const missing = { url: `${await serveImage("")}/missing/${imageName}` };
    expect(await failure("install", { image: missing })).toMatch(/could not be downloaded.*404/);
    expect(await failure("install", { image: { ...image, checksum: sha256("other") } })).toMatch(/checksum is/);
    expect(installs()).toBe(0);

    machine.write("objection", "ERROR: xfs for this image is not supported");
    expect(await failure("install", { image })).toMatch(/installimage ended with status 1.*xfs for this image/);
    machine.remove("objection");

    machine.write("grub-error", "grub-install: error: embedding is not possible");
    expect(await failure("install")).toMatch(/no boot loader on eui.aa.*embedding is not possible/);
    machine.remove("grub-error");

    const postInstall = "echo no such package; exit 3";
    expect(await failure("install", { postInstall })).toMatch(/post-install script failed.*no such package/);
    expect(existsSync(machine.path("disk/etc/hostwright"))).toBe(false);

    await rig.pursue(host, "install", { stopAfter: 1 });
    await machine.boot("rescue");
    expect(await failure("install")).toMatch(/host key of the rescue system has changed/);
    expect(installs()).toBe(3);
    expect(existsSync(machine.path("rescue/root/.hostwright"))).toBe(false);
  });

  test("the machine itself refuses a second job, a reboot during one, and a stranger's host key", async () => {
    const { machine, rig, host, login, installs } = await rack();
    host.bootData = {};
    machine.write("hold", "");
    await rig.pursue(host, "install", { stopAfter: 5 });
    const { hostKey, job, disks } = await sshShell.survey(login);
    expect(job).toMatchObject({ kind: "install", state: "running", mark: { host: "web-1" } });

    const wipe = { kind: "wipe", method: "zero", mark: host.mark, replaces: job.id, disks };
    const pinned = { ...login, hostKey };
    expect(await sshShell.start(pinned, wipe)).toEqual({ kind: "refused", reason: "another job is running\n" });
    expect(await sshShell.reboot(pinned)).toEqual({ kind: "refused", reason: "a job is running\n" });
    machine.remove("hold");
    await eventually("the install to end", async () => (await sshShell.survey(login)).job?.state === "done");
    expect((await sshShell.start(pinned, { ...wipe, replaces: undefined })).reason).toMatch(/another job has run/);
    expect((await sshShell.start({ ...login, hostKey: "SHA256:other" }, wipe)).reason).toMatch(/verification failed/);

    host.memory = undefined;
    await rig.reach(host, "install");
    expect([installs(), host.memory.root.disks]).toEqual([1, ["eui.aa", "eui.bb"]]);
    const system = await sshShell.survey(login);
    expect((await sshShell.start({ ...login, hostKey: system.hostKey }, wipe)).reason).toMatch(/not the rescue system/);
    expect(machine.read("calls")).not.toContain("blkdiscard");

    machine.write("disk/root/.ssh/authorized_keys", "");
    expect(await sshShell.survey(login)).toEqual({ kind: "rejected", offeredKey: system.hostKey });
  });

  test.each([
    ["nocloud", "partitions/nvme0n1p7/user-data"],
    ["ignition", "partitions/nvme0n1p6/config.ign"],
  ])("a raw image is written with its %s seed", async (seed, file) => {
    const image = { url: "/machine/system's.raw.gz", format: "raw", seed };
    const { machine, rig, host, login } = await rack({ image, rootDevices: [{ wwn: "eui.aa" }] });
    machine.write("system's.raw.gz", gzipSync("a whole disk"));
    host.bootData = { userData: hostile };
    await rig.pursue(host, "install", { stopAfter: 6 });
    expect(host.memory.run.phase).toBe("written");
    expect(machine.read("dev/nvme0n1").slice(0, 12)).toBe("a whole disk");
    expect(machine.read(file)).toBe(hostile);
    expect([await sshShell.knock(login), await sshShell.knock({ ...login, port: 0 })]).toEqual([true, false]);
    const md5 = execFileSync("ssh-keygen", ["-E", "md5", "-lf", machine.path("login.pub")]).toString();
    expect(md5).toContain(`MD5:${login.key.fingerprint} `);
  });
});
