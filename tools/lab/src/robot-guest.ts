import { type ChildProcess, execFile, execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { freePort, Sandbox } from "./process.ts";

const run = promisify(execFile);
const assets = fileURLToPath(new URL("../assets/robot-guest", import.meta.url));
const cache = fileURLToPath(new URL("../../../.cache/robot-guest", import.meta.url));
/** installimage overlooks a disk under 7 GB. The files are sparse. */
const diskSize = "7G";
const uefiFirmware = "/usr/share/ovmf/OVMF.fd";

/** A Debian 12 root file system, as a path in the guest's rescue system. */
export const guestImage = "/root/.oldroot/nfs/images/Debian-1208-bookworm-amd64-lab.tar";

/** The guest has no way out in any case. This keeps installimage and the system that it installs from even trying. */
const staysHome = `
export INSTALLATION_REPORT_URL=file:///dev/null NTPSERVERS=(localhost)
# With fewer than two of each, installimage loops for ever. 100::/64 is the prefix that is discarded.
export DNSRESOLVER=(127.0.0.1 127.0.0.2) DNSRESOLVER_V6=(::1 100::2)
`;

/** Debian's packages are unpacked once for each version of the assets. */
async function built(): Promise<string> {
  const files = readdirSync(assets, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const hash = createHash("sha256");
  for (const path of files.map(({ parentPath, name }) => join(parentPath, name)).sort())
    hash.update(readFileSync(path));
  const dir = join(cache, hash.digest("hex").slice(0, 8));
  if (existsSync(dir)) return dir;
  rmSync(cache, { recursive: true, force: true });
  mkdirSync(`${dir}.new`, { recursive: true });
  await run(join(assets, "build"), [`${dir}.new`]);
  renameSync(`${dir}.new`, dir);
  return dir;
}

function requirePrograms(checkout: string): void {
  if (!existsSync(join(checkout, "installimage"))) throw new Error(`${checkout} is no checkout of installimage.`);
  const programs = ["qemu-system-x86_64", "mmdebstrap"].every((name) => spawnSync(name, ["--version"]).status === 0);
  if (programs && existsSync(uefiFirmware) && process.getuid?.() === 0) return;
  throw new Error("The guest needs root on Debian, with the packages qemu-system-x86, ovmf, mmdebstrap and e2fsprogs.");
}

export interface GuestOptions {
  /** A checkout of hetzneronline/installimage. It is copied into the guest, and never runs on this computer. */
  readonly installimage: string;
  readonly firmware: "BIOS" | "UEFI";
  /** The serial numbers of its disks, each of which is a file. */
  readonly disks: readonly string[];
}

/** A dedicated server as a QEMU guest. Its only link to the world is its SSH port, on loopback. */
export class RobotGuest {
  readonly port: number;
  readonly #system: string;
  readonly #options: GuestOptions;
  readonly #sandbox = new Sandbox("robot-guest");
  #qemu: ChildProcess | undefined;

  private constructor(port: number, system: string, options: GuestOptions) {
    this.port = port;
    this.#system = system;
    this.#options = options;
  }

  /** It starts switched off, with empty disks. */
  static async create(options: GuestOptions): Promise<RobotGuest> {
    requirePrograms(options.installimage);
    const guest = new RobotGuest(await freePort(), await built(), options);
    guest.#furnish();
    return guest;
  }

  #furnish(): void {
    const { installimage, disks } = this.#options;
    const here = (command: string, ...args: string[]): unknown =>
      execFileSync(command, args, { cwd: this.#sandbox.dir });
    const home = this.#path("boot-files/root");
    const installer = join(home, ".oldroot/nfs/install");
    cpSync(installimage, installer, {
      recursive: true,
      verbatimSymlinks: true,
      filter: (path) => !path.endsWith(".git"),
    });
    appendFileSync(join(installer, "config.sh"), staysHome);
    here("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "login");
    for (const name of ["authorized_keys", "robot_user_keys"])
      cpSync(this.#path("login.pub"), join(home, ".ssh", name));
    here(
      "mke2fs",
      "-q",
      "-t",
      "ext4",
      "-O",
      "^has_journal",
      "-b",
      "4096",
      "-L",
      "boot-files",
      "-d",
      "boot-files",
      "boot-files.img",
      "32M",
    );
    here("truncate", "--size", diskSize, ...disks.map((serial) => `${serial}.raw`));
  }

  #path(name: string): string {
    return join(this.#sandbox.dir, name);
  }

  get privateKey(): string {
    return readFileSync(this.#path("login"), "utf8");
  }

  /** A reboot ends QEMU, so that the caller can choose what boots next, as Robot does. */
  get isDown(): boolean {
    return this.#qemu?.exitCode !== null;
  }

  get console(): string {
    return this.#sandbox.log("console");
  }

  #hardware(): string[] {
    const { firmware, disks } = this.#options;
    return [
      ...["-machine", "q35,accel=tcg", "-m", "2048", "-nodefaults", "-no-reboot"],
      // Under a BIOS, GRUB hangs on a machine without a graphics card.
      ...["-vga", "std", "-display", "none", "-serial", "stdio"],
      ...(firmware === "UEFI" ? ["-bios", uefiFirmware] : []),
      ...["-netdev", `user,id=net,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:${this.port}-:22`],
      ...["-device", "virtio-net-pci,netdev=net,romfile="],
      // QEMU's NVMe controller can stall for good while an array is being mirrored.
      ...["-device", "virtio-scsi-pci"],
      ...disks.flatMap((serial, slot) => [
        ...[
          "-drive",
          `if=none,id=disk${slot},file=${serial}.raw,format=raw,cache=unsafe,discard=unmap,detect-zeroes=unmap`,
        ],
        ...["-device", `scsi-hd,drive=disk${slot},serial=${serial},bootindex=${slot + 1}`],
      ]),
    ];
  }

  #rescue(): string[] {
    const options = "root=LABEL=rescue ro init=/rescue-init net.ifnames=0 cloud-init=disabled";
    const emulated = "console=ttyS0 quiet mitigations=off systemd.default_timeout_start_sec=900";
    return [
      ...["-kernel", join(this.#system, "vmlinuz"), "-initrd", join(this.#system, "initrd")],
      ...["-append", `${options} ${emulated}`],
      ...[join(this.#system, "rescue.img"), "boot-files.img"].flatMap((file, slot) => [
        ...["-drive", `if=none,id=cd${slot},file=${file},format=raw,readonly=on`, "-device", `scsi-cd,drive=cd${slot}`],
      ]),
    ];
  }

  /** The rescue system is new each time, with a new host key. Otherwise the firmware boots what is on the disks. */
  async boot(system: "rescue" | "disk"): Promise<void> {
    if (!this.isDown && this.#qemu?.kill("SIGKILL")) await once(this.#qemu, "exit");
    const args = [...this.#hardware(), ...(system === "rescue" ? this.#rescue() : [])];
    this.#qemu = this.#sandbox.start("console", "qemu-system-x86_64", args);
  }

  /** Runs a script as root in whatever is up, with OpenSSH's own client, and gives its output. */
  async shell(script: string): Promise<string> {
    const options = [
      "StrictHostKeyChecking=no",
      "UserKnownHostsFile=/dev/null",
      "IdentitiesOnly=yes",
      "BatchMode=yes",
      "ConnectTimeout=20",
    ];
    const login = [
      "-F",
      "none",
      "-i",
      this.#path("login"),
      "-p",
      `${this.port}`,
      ...options.flatMap((it) => ["-o", it]),
    ];
    const { stdout } = await run("ssh", [...login, "root@127.0.0.1", `set -e\n${script}`]);
    return stdout.trim();
  }

  /** Whether a disk holds nothing but zeros, as seen from outside the guest. */
  isBlank(serial: string): boolean {
    return spawnSync("cmp", ["--silent", "--bytes", diskSize, this.#path(`${serial}.raw`), "/dev/zero"]).status === 0;
  }

  stop(): Promise<void> {
    return this.#sandbox.stop();
  }
}
