import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { apiVersion, type Host, type HostProvider, hour, isoTime, type Resource, type Secret } from "@hostwright/core";
import { systemClock } from "@hostwright/engine";
import {
  EquinixSimulator,
  FaultInjector,
  HetznerCloudSimulator,
  IronicSimulator,
  OpenStackSimulator,
  type Simulator,
  serveTransport,
} from "@hostwright/testkit";
import { stringify } from "yaml";
import { count } from "./row.ts";

const simulators = {
  hetznerCloud: HetznerCloudSimulator,
  equinix: EquinixSimulator,
  openstack: OpenStackSimulator,
  ironic: IronicSimulator,
};

export function providerOf(name: string, type: string, spec: object = {}): HostProvider {
  const newRack = type === "ironic" && { overwriteUntil: isoTime(Date.now() + 24 * hour) };
  return {
    apiVersion,
    kind: "HostProvider",
    metadata: { name },
    spec: { type, fleet: "bench", secretRef: { name }, ...newRack, ...spec },
  };
}

export function hostOf(provider: HostProvider, number: number, block: object): Host {
  const { metadata, spec } = provider;
  const userData = { inline: `#cloud-config\npackages: [chrony]\nruncmd:\n  - echo ${number} > /etc/host-number\n` };
  return {
    apiVersion,
    kind: "Host",
    metadata: { name: `${metadata.name}-${number}`, labels: { rack: `r${number % 40}` } },
    spec: { provider: metadata.name, userData, [spec.type]: block },
  };
}

/** A simulated account, served from this process, so that the manager's is measured alone. */
export interface Account {
  readonly provider: HostProvider;
  readonly secret: Secret;
  readonly simulator: Simulator;
  readonly requests: { readonly method: string; readonly status: number; readonly at: number }[];
  readonly faults: FaultInjector;
  hosts(size: number): Host[];
  close(): Promise<void>;
}

export async function openAccount(name: string, type: keyof typeof simulators, instant = true): Promise<Account> {
  const simulator: Simulator = new simulators[type]({ clock: systemClock, instant });
  const requests: Account["requests"] = [];
  const faults = new FaultInjector(async (request) => {
    const response = simulator.handle(request);
    requests.push({ method: request.method, status: response.status, at: performance.now() });
    // Its own record would keep every body.
    faults.requests.length = 0;
    return { kind: "answered", response };
  });
  const { origin, close } = await serveTransport(faults.send);
  const provider = providerOf(name, type, type === "ironic" ? { maxInFlight: 500 } : {});
  const hosts = (size: number): Host[] =>
    count(size).map((number) => hostOf(provider, number, simulator.hostBlock(number)));
  return { provider, secret: simulator.secret(origin), simulator, requests, faults, hosts, close };
}

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

export function writeInventory(dir: string, resources: readonly Resource[], perFile = 20): string {
  for (let start = 0; start < resources.length; start += perFile) {
    const file = start / perFile;
    const documents = resources.slice(start, start + perFile).map((resource) => stringify(resource));
    write(join(dir, `group-${Math.floor(file / 100)}`, `${file}.yaml`), documents.join("---\n"));
  }
  return dir;
}

export function commit(dir: string): void {
  const git = (...args: string[]): unknown =>
    execFileSync(
      "git",
      ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false", ...args],
      { cwd: dir, stdio: "ignore" },
    );
  git("init");
  git("add", "-A");
  git("commit", "-m", "change");
}

/** Writes the accounts' secrets, and gives the flags of an embedded store beside them. */
export function embedded(dir: string, accounts: readonly Account[]): string[] {
  for (const { provider, secret } of accounts) {
    for (const [key, value] of Object.entries(secret)) write(join(dir, "secrets", provider.metadata.name, key), value);
  }
  return ["--state", join(dir, "state"), "--secrets", join(dir, "secrets")];
}
