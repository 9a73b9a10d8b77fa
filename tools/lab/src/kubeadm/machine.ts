import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, createWriteStream, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";

export const bridge = "lab";
/** The public range is the one for benchmarks, from which the Hetzner Cloud simulator takes its addresses. */
export const gateways = { public: "198.18.0.1", private: "10.0.0.1" } as const;

export interface Identity {
  readonly name: string;
  readonly address: string;
  readonly privateAddress?: string;
}

export function withPrefix(address: string): string {
  return `${address}/${address.startsWith("10.") ? 16 : 15}`;
}

/** A machine's root is this user of ours, who can change no sysctl and no cgroup. */
const firstUser = 1_000_000;
const env = { PATH: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", HOME: "/root", TMPDIR: "/var/tmp" };

export async function ip(...args: string[]): Promise<void> {
  await promisify(execFile)("ip", args, { env });
}

async function firstLine(child: ChildProcess, what: string): Promise<void> {
  const ended = once(child, "exit").then(() => "ended");
  if (!child.stdout || (await Promise.race([once(child.stdout, "data"), ended])) === "ended")
    throw new Error(`${what} ended at once: ${child.stderr ? await text(child.stderr) : ""}`);
}

interface Running {
  readonly link: string;
  /** Its one child is the machine's first process. */
  readonly parent: ChildProcess;
}

let links = 0;

/** A blank server, with containerd, in namespaces of its own. Its disk outlasts a power cut. */
export class Machine {
  readonly name: string;
  readonly address: string;
  readonly privateAddress: string | undefined;
  readonly disk: string;
  readonly #shared: string;
  #running: Running | undefined;

  constructor({ name, address, privateAddress }: Identity, disk: string, shared: string) {
    this.name = name;
    this.address = address;
    this.privateAddress = privateAddress;
    this.disk = disk;
    this.#shared = shared;
    mkdirSync(disk);
    chownSync(disk, firstUser, firstUser);
  }

  get powered(): boolean {
    return this.#running !== undefined;
  }

  async powerOn(): Promise<void> {
    // Only the real root can give a namespace a range of users and a link, so a placeholder holds it meanwhile.
    const holder = spawn("unshare", ["--user", "--net", "sh", "-c", "echo; exec cat"], { env });
    await firstLine(holder, "unshare");
    for (const map of ["uid_map", "gid_map"]) writeFileSync(`/proc/${holder.pid}/${map}`, `0 ${firstUser} 65536`);
    const link = `machine${++links}`;
    const peer = ["peer", "name", "eth0", "address", this.#mac(), "netns", String(holder.pid)];
    await ip("link", "add", link, "up", "master", bridge, "type", "veth", ...peer);
    const enter = ["--target", String(holder.pid), "--user", "--net"];
    const own = ["unshare", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"];
    const addresses = [this.address, this.privateAddress].flatMap((address) => (address ? withPrefix(address) : []));
    const facts = [this.#shared, this.disk, this.name, gateways.public, ...addresses];
    const parent = spawn("nsenter", [...enter, ...own, join(this.#shared, "assets/init"), ...facts], { env, cwd: "/" });
    await firstLine(parent, `the machine ${this.name}`).finally(() => holder.kill());
    this.#running = { link, parent };
  }

  /** The link goes first, so that peers hear nothing, as after a real power cut. */
  async powerOff(): Promise<void> {
    const running = this.#running;
    if (!running) return;
    const first = this.#firstProcess();
    this.#running = undefined;
    await ip("link", "delete", running.link);
    const ended = once(running.parent, "exit");
    process.kill(Number(first), "SIGKILL");
    await ended;
  }

  /** Runs a shell command as the machine's root. What it prints is also added to /var/log/console.log. */
  async run(command: string, input = ""): Promise<string> {
    const namespaces = ["--user", "--net", "--mount", "--uts", "--ipc", "--pid"];
    const child = spawn("nsenter", ["--target", this.#firstProcess(), ...namespaces, "sh", "-ec", command], { env });
    const log = createWriteStream(join(this.disk, "var/log/console.log"), { flags: "a" });
    for (const output of [child.stdout, child.stderr]) output.on("data", (data) => log.write(data));
    child.stdin.on("error", () => undefined).end(input);
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    log.end();
    if (status !== 0) throw new Error(`\`${command}\` on ${this.name} ended with ${status}:\n${stderr.slice(-2000)}`);
    return stdout;
  }

  #firstProcess(): string {
    if (!this.#running) throw new Error(`${this.name} has no power`);
    const { pid } = this.#running.parent;
    return readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim();
  }

  /** The same at each boot and for each holder of a private address, or peers would go on sending to the old one. */
  #mac(): string {
    const bytes = (this.privateAddress ?? this.address)
      .split(".")
      .map((byte) => Number(byte).toString(16).padStart(2, "0"));
    return ["02", "00", ...bytes].join(":");
  }
}
