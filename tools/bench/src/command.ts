import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const bundle = fileURLToPath(new URL("../../../dist/hostwright.js", import.meta.url));
const ticksPerSecond = 100;

/** A Node.js process, with what Linux says of its memory and CPU time. */
export class Measured {
  output = "";
  peakMegabytes = 0;
  readonly #child: ChildProcess;
  readonly #ended: Promise<unknown>;
  readonly #startedAt = performance.now();

  constructor(args: readonly string[], kubeconfig = "/dev/null") {
    const env = { PATH: process.env.PATH, KUBECONFIG: kubeconfig, GIT_CONFIG_GLOBAL: "/dev/null" };
    this.#child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "pipe"] });
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream?.on("data", (data) => {
        this.output += data;
      });
    }
    const kill = (): void => void this.#child.kill("SIGKILL");
    process.once("exit", kill);
    const sampler = setInterval(() => this.#sample(), 200);
    this.#ended = once(this.#child, "close").finally(() => {
      clearInterval(sampler);
      process.off("exit", kill);
    });
  }

  get megabytes(): number {
    return this.#status("VmRSS");
  }

  get descriptors(): number {
    return readdirSync(`/proc/${this.#child.pid}/fd`).length;
  }

  get cpuSeconds(): number {
    const fields = readFileSync(`/proc/${this.#child.pid}/stat`, "utf8").split(" ");
    return (Number(fields[13]) + Number(fields[14])) / ticksPerSecond;
  }

  /** Waits for a clean exit, and says how long the process ran. */
  async seconds(): Promise<number> {
    await this.#ended;
    if (this.#child.exitCode !== 0) throw new Error(`exit status ${this.#child.exitCode}: ${this.output.slice(-2000)}`);
    return (performance.now() - this.#startedAt) / 1000;
  }

  async stop(): Promise<void> {
    this.#sample();
    this.#child.kill("SIGTERM");
    await this.seconds();
  }

  #sample(): void {
    this.peakMegabytes = Math.max(this.peakMegabytes, this.#status("VmHWM"));
  }

  #status(field: string): number {
    try {
      return (
        Number(
          new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${this.#child.pid}/status`, "utf8"))?.[1] ?? 0,
        ) / 1024
      );
    } catch {
      return 0;
    }
  }
}

export function hostwright(args: readonly string[], kubeconfig?: string): Measured {
  return new Measured([bundle, ...args], kubeconfig);
}

export const anyPorts = ["--metrics-address", "0", "--web-address", "0"];
