import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { inController } from "./boot/build.ts";
import { available, eventually, freePort, Sandbox } from "./process.ts";

export type IronicStep =
  "verify" | "inspect" | "adopt" | "clean" | "configure" | "deploy" | "teardown" | "power" | "shutdown";

/**
 * `hold` keeps the node's lock until the script changes, and a number keeps it for that many milliseconds. `wait`
 * leaves a clean or a deploy waiting for its agent.
 */
export type IronicBehaviour = "fail" | "hold" | "wait" | number;

export interface IronicOptions {
  /** Default noauth. */
  readonly auth?: "noauth" | "http_basic" | { readonly keystone: KeystoneLogin };
  /** The most items on a page. */
  readonly pageSize?: number;
  /** Debian 12's own, or Debian 13's, which `pnpm test:boot` fetches. Default 21. */
  readonly release?: Release;
  /** Further settings of ironic.conf. */
  readonly settings?: Sections;
}

type Release = 21 | 29;

/** The content of ironic.conf. */
export type Sections = Readonly<Record<string, object>>;

/** The user that checks tokens, with its project, both in the default domain. */
export interface KeystoneLogin {
  readonly origin: string;
  readonly username: string;
  readonly password: string;
  readonly project: string;
}

export interface StepRun {
  readonly step: IronicStep;
  /** The node's MAC addresses, uuid and name. */
  readonly keys: readonly string[];
  /** For `deploy`, with the config drive unmasked. */
  readonly instanceInfo?: Readonly<Record<string, unknown>>;
  /** For `configure`. */
  readonly raid?: unknown;
}

/** Enrol nodes with the driver `fake-hardware`. A `key` is a node's uuid, name or MAC address, enrolled or not. */
export interface Ironic {
  readonly url: string;
  /** The provider's secret, for noauth and http_basic. */
  readonly secret: Readonly<Record<string, string>>;
  /** Steers a step until it is set to undefined. */
  script(key: string, step: IronicStep, behaviour: IronicBehaviour | undefined): void;
  /** The steps that have begun, in order. The log outlives the database. */
  steps(key?: string): StepRun[];
  /** The machine's true power. A deploy switches it on. */
  powered(mac: string): boolean;
  /** Behind Ironic's back: it notices only when it verifies the node. */
  setPowered(mac: string, on: boolean): void;
  setBmcPassword(key: string, password: string): void;
  /** What inspection finds, in the agent's form. Default: one disk. */
  setDisks(key: string, disks: readonly object[]): void;
  /** One request, such as "GET /v1/nodes", where there is no Keystone. It throws unless the reply is a success. */
  request<T = Record<string, unknown>>(line: string, body?: unknown): Promise<T>;
  /** Restarts Ironic at the same URL with an empty database. The machines stay as they are. */
  dropDatabase(): Promise<void>;
  log(): string;
  stop(): Promise<void>;
}

const assets = fileURLToPath(new URL("../assets/ironic", import.meta.url));
const login = { username: "ironic", password: "lab-ironic-password" };

export function ironicAvailable(): boolean {
  return available(existsSync("/usr/lib/python3/dist-packages/ironic"), "Install Debian's python3-ironic.");
}

function keystoneSection({ origin, username, password, project }: KeystoneLogin): object {
  const urls = { auth_url: `${origin}/v3`, www_authenticate_uri: `${origin}/v3`, interface: "public" };
  const domains = { user_domain_id: "default", project_domain_id: "default" };
  return { ...urls, ...domains, auth_type: "password", username, password, project_name: project };
}

function scriptedSettings(port: number, { auth = "noauth", pageSize = 1000, settings = {} }: IronicOptions): Sections {
  // Each kind is named, since some defaults need programs such as ipmitool.
  const interfaces = {
    ...{ boot: "fake", management: "fake", bios: "fake", network: "noop", storage: "noop" },
    ...{ console: "no-console", rescue: "no-rescue", vendor: "no-vendor" },
    ...{ deploy: "scripted", inspect: "scripted", power: "scripted", raid: "scripted" },
  };
  const scripted = {
    DEFAULT: {
      my_ip: "127.0.0.1",
      auth_strategy: typeof auth === "string" ? auth : "keystone",
      http_basic_auth_user_file: "htpasswd",
      enabled_hardware_types: "fake-hardware",
      ...Object.fromEntries(
        Object.entries(interfaces).flatMap(([kind, name]) => [
          [`enabled_${kind}_interfaces`, name],
          [`default_${kind}_interface`, name],
        ]),
      ),
    },
    api: { host_ip: "127.0.0.1", port, max_limit: pageSize },
    // Cleaning is off unless a node asks for it, and a lock is refused at once: both make mistakes show.
    conductor: { automated_clean: false, sync_power_state_interval: 0, node_locked_retry_attempts: 1 },
    ...(typeof auth !== "string" && { keystone_authtoken: keystoneSection(auth.keystone) }),
  };
  return merge(scripted, settings);
}

function merge(base: Sections, more: Sections): Sections {
  const names = Object.keys({ ...base, ...more });
  return Object.fromEntries(names.map((name) => [name, { ...base[name], ...more[name] }]));
}

function configuration(dir: string, settings: Sections): string {
  const common = {
    DEFAULT: { host: "localhost", state_path: dir, tempdir: dir, rpc_transport: "none" },
    database: { connection: `sqlite:///${join(dir, "ironic.db")}`, sqlite_synchronous: false },
    dhcp: { dhcp_provider: "none" },
    oslo_concurrency: { lock_path: dir },
  };
  return Object.entries(merge(common, settings))
    .flatMap(([name, values]) => [`[${name}]`, ...Object.entries(values).map(([key, value]) => `${key} = ${value}`)])
    .join("\n");
}

/** Starts Ironic on an empty database, and waits until it answers at `url`. */
export async function launchIronic(
  sandbox: Sandbox,
  url: string,
  settings: Sections,
  release: Release,
): Promise<ChildProcess> {
  writeFileSync(join(sandbox.dir, "ironic.conf"), configuration(sandbox.dir, settings));
  const env = {
    PATH: process.env.PATH,
    PYTHONPATH: assets,
    PYTHONDONTWRITEBYTECODE: "1",
    XDG_CACHE_HOME: join(sandbox.dir, "cache"),
    LAB_USERNAME: login.username,
    LAB_PASSWORD: login.password,
  };
  const starts = (): number => sandbox.log("ironic").split("Successfully started conductor").length;
  const args = [join(assets, "serve.py"), "--config-file", "ironic.conf"];
  const python = "/usr/bin/python3";
  const [program, programArgs] = release === 21 ? [python, args] : inController([assets], [python, ...args]);
  const child = sandbox.start("ironic", program, programArgs, { env });
  const before = starts();
  const ready = async (): Promise<boolean> =>
    starts() > before && (await fetch(`${url}/v1/`, { signal: AbortSignal.timeout(10_000) })).ok;
  await eventually("Ironic to start", () => child.exitCode !== null || ready(), 180_000);
  if (child.exitCode !== null) throw new Error(`Ironic did not start:\n${sandbox.log("ironic").slice(-3000)}`);
  return child;
}

function rackIn(
  dir: string,
): Pick<Ironic, "script" | "steps" | "powered" | "setPowered" | "setBmcPassword" | "setDisks"> {
  const read = (...path: string[]): string =>
    existsSync(join(dir, ...path)) ? readFileSync(join(dir, ...path), "utf8") : "";

  function write(key: string, fact: string, value: string | undefined): void {
    const file = join(dir, "rack", key, fact);
    if (value === undefined) {
      rmSync(file, { force: true });
      return;
    }
    mkdirSync(join(dir, "rack", key), { recursive: true });
    writeFileSync(`${file}.new`, value);
    renameSync(`${file}.new`, file);
  }

  return {
    script: (key, step, behaviour) => write(key, step, behaviour?.toString()),
    steps: (key) =>
      read("steps.jsonl")
        .split("\n")
        .slice(0, -1)
        .map((line): StepRun => JSON.parse(line))
        .filter(({ keys }) => key === undefined || keys.includes(key)),
    powered: (mac) => read("rack", mac, "powered") === "on",
    setPowered: (mac, on) => write(mac, "powered", on ? "on" : "off"),
    setBmcPassword: (key, password) => write(key, "bmc-password", password),
    setDisks: (key, disks) => write(key, "disks", JSON.stringify(disks)),
  };
}

export async function requestIronic<T>(url: string, line: string, body: unknown): Promise<T> {
  const [method, path] = line.split(" ");
  const reply = await fetch(url + path, {
    method,
    headers: {
      authorization: `Basic ${btoa(`${login.username}:${login.password}`)}`,
      "content-type": "application/json",
      "x-openstack-ironic-api-version": "latest",
    },
    body: JSON.stringify(body),
  });
  const text = await reply.text();
  if (!reply.ok) throw new Error(`${line}: ${reply.status} ${text}`);
  return JSON.parse(text || "{}");
}

/** Debian's Ironic on loopback, with SQLite and scripted fake hardware. */
export async function startIronic(options: IronicOptions = {}): Promise<Ironic> {
  const sandbox = new Sandbox("ironic");
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const launch = (): Promise<ChildProcess> =>
    launchIronic(sandbox, url, scriptedSettings(port, options), options.release ?? 21);
  let child = await launch().catch(async (error: unknown) => {
    await sandbox.stop();
    throw error;
  });
  return {
    url,
    secret: { endpoint: url, ...(options.auth === "http_basic" && login) },
    ...rackIn(sandbox.dir),
    request: (line, body) => requestIronic(url, line, body),
    async dropDatabase() {
      child.kill("SIGKILL");
      await once(child, "exit");
      child = await launch();
    },
    log: () => sandbox.log("ironic"),
    stop: () => sandbox.stop(),
  };
}
