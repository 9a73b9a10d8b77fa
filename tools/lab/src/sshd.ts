import { type ChildProcess, execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, cpSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { available, eventually, freePort, Sandbox } from "./process.ts";

const assets = fileURLToPath(new URL("../assets/robot", import.meta.url));
const namespaces = ["--map-root-user", "--mount", "--pid", "--fork", "--kill-child"];
const nobody = 65_534;

const standIns = [
  ...["hostname", "lsblk", "smartctl", "reboot", "sync", "swapoff", "vgchange", "pvs", "mdadm"],
  ...["blkdiscard", "blockdev", "udevadm", "sgdisk", "mkfs.vfat", "mount", "umount"],
];

/** Root gives up its rights before anything of the machine runs. */
function owner(): { uid?: number; gid?: number } {
  return process.getuid?.() === 0 ? { uid: nobody, gid: nobody } : {};
}

export function sshdAvailable(): boolean {
  const confined = spawnSync("unshare", [...namespaces, "--mount-proc", "true"], owner()).status === 0;
  return available(
    confined && existsSync("/usr/sbin/sshd") && existsSync("/usr/bin/cloud-init"),
    "Install openssh-server and cloud-init, and allow unprivileged user namespaces.",
  );
}

async function isFree(port: number): Promise<boolean> {
  const probe = createServer().listen(port, "127.0.0.1");
  await once(probe, "listening");
  await once(probe.close(), "close");
  return true;
}

/**
 * A dedicated server as SSH shows it: a real OpenSSH server on loopback and a real shell, in namespaces whose root is
 * a scratch folder. Paths are relative to the folder that the machine sees as /machine.
 */
export class SshMachine {
  readonly port: number;
  readonly #sandbox = new Sandbox("sshd");
  #sshd: ChildProcess | undefined;
  #boots = 0;

  private constructor(port: number) {
    this.port = port;
  }

  /** It starts switched off. Each disk is a file of used blocks: `dev/nvme0n1` for the first WWN, and so on. */
  static async create(wwns: readonly string[]): Promise<SshMachine> {
    const machine = new SshMachine(await freePort());
    machine.#furnish(wwns);
    return machine;
  }

  #furnish(wwns: readonly string[]): void {
    const { uid, gid } = owner();
    if (uid && gid) chownSync(this.#sandbox.dir, uid, gid);
    this.#run("mkdir", "-p", this.path("dev"), this.path("bin"));
    cpSync(assets, this.path("assets"), { recursive: true });
    for (const name of standIns) symlinkSync("../assets/hardware", this.path(`bin/${name}`));
    for (const slot of wwns.keys()) this.write(`dev/nvme${slot}n1`, "old data".repeat(1 << 16));
    this.write("disks", wwns.map((wwn, slot) => `/dev/nvme${slot}n1 ${wwn} SERIAL${slot}\n`).join(""));
    this.write("calls", "");
    this.write("groups", "");
    this.#run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", this.path("login"));
    const settings = [
      `ListenAddress 127.0.0.1:${this.port}`,
      "HostKey /etc/ssh/ssh_host_ed25519_key",
      "AuthenticationMethods publickey",
      "PidFile none",
      "StrictModes no",
      "SetEnv PATH=/machine/bin:/usr/bin:/usr/sbin",
    ];
    this.write("sshd_config", `${settings.join("\n")}\n`);
  }

  #run(command: string, ...args: string[]): void {
    execFileSync(command, args, { ...owner(), cwd: this.#sandbox.dir });
  }

  path(relative: string): string {
    return join(this.#sandbox.dir, "machine", relative);
  }

  read(relative: string): string {
    return readFileSync(this.path(relative), "utf8");
  }

  write(relative: string, content: string | Buffer): void {
    const { uid, gid } = owner();
    this.#run("mkdir", "-p", dirname(this.path(relative)));
    writeFileSync(this.path(relative), content);
    if (uid && gid) chownSync(this.path(relative), uid, gid);
  }

  remove(relative: string): void {
    rmSync(this.path(relative), { force: true });
  }

  /** Whether `reboot` was run since the last boot. */
  get rebootRequested(): boolean {
    return existsSync(this.path("reboot"));
  }

  async #halt(): Promise<void> {
    if (this.#sshd?.kill("SIGKILL")) await once(this.#sshd, "exit");
    await eventually("sshd to give up its port", () => isFree(this.port));
  }

  /** The rescue system is new each time, with a new host key. The disk is what installimage left in `disk/`. */
  async boot(system: "rescue" | "disk"): Promise<void> {
    await this.#halt();
    this.remove("reboot");
    const root = this.path(system);
    if (system === "rescue") {
      this.#run(this.path("assets/make-root"), root, "rescue");
      const installer = join(root, "root/.oldroot/nfs/install/installimage");
      this.#run("mkdir", "-p", dirname(installer));
      symlinkSync("/machine/assets/installimage", installer);
    }
    const name = `boot-${++this.#boots}`;
    const command = [...namespaces, this.path("assets/boot"), this.path(""), root];
    const sshd = this.#sandbox.start(name, "unshare", command, owner());
    this.#sshd = sshd;
    await eventually("sshd to listen", () => sshd.exitCode !== null || this.#sandbox.log(name).includes("listening"));
    if (sshd.exitCode !== null) throw new Error(`the machine did not boot: ${this.#sandbox.log(name)}`);
  }

  stop(): Promise<void> {
    return this.#sandbox.stop();
  }
}
