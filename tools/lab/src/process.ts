import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Polls until `check` gives something truthy. An exception counts as not yet, and the last one is reported. */
export async function eventually<T>(
  what: string,
  check: () => T | Promise<T>,
  timeoutMs = 60_000,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  do {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(50);
  } while (Date.now() < deadline);
  throw new Error(`timed out waiting for ${what}`, { cause });
}

/** Whether a suite can run here. With HOSTWRIGHT_NO_SKIP set, as in CI, a missing program is an error. */
export function available(present: boolean, howToGet: string): boolean {
  if (present) return true;
  if (process.env.HOSTWRIGHT_NO_SKIP) throw new Error(`Skipping is forbidden. ${howToGet}`);
  process.stderr.write(`Skipped. ${howToGet}\n`);
  return false;
}

/** A scratch folder and the processes started in it, which end together. */
export class Sandbox {
  readonly dir: string;
  readonly #children: ChildProcess[] = [];
  readonly #kill = (): void => {
    for (const child of this.#children) child.kill("SIGKILL");
  };
  /** A signal runs no exit handlers, and Vitest forbids `process.exit`. So it is sent again, with nobody listening. */
  readonly #onSignal = (): void => {
    this.#kill();
    process.kill(process.pid, "SIGTERM");
  };

  constructor(name: string) {
    this.dir = mkdtempSync(join(tmpdir(), `hostwright-${name}-`));
    process.once("exit", this.#kill).once("SIGTERM", this.#onSignal);
  }

  /** Its output goes to `<name>.log`. */
  start(name: string, command: string, args: readonly string[], options: SpawnOptions = {}): ChildProcess {
    const log = openSync(join(this.dir, `${name}.log`), "a");
    const child = spawn(command, args, { cwd: this.dir, stdio: ["ignore", log, log], ...options });
    closeSync(log);
    this.#children.push(child);
    return child;
  }

  log(name: string): string {
    return readFileSync(join(this.dir, `${name}.log`), "utf8");
  }

  async stop(): Promise<void> {
    const running = this.#children.filter((child) => child.exitCode === null && child.signalCode === null);
    this.#kill();
    await Promise.all(running.map((child) => once(child, "exit")));
    process.off("exit", this.#kill).off("SIGTERM", this.#onSignal);
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
