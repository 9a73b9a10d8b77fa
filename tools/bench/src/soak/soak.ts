import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { minute, second } from "@hostwright/core";
import { eventually, freePort, Sandbox } from "@hostwright/lab/process";
import { type Cluster, Namespace, startCluster } from "../cluster.ts";
import { hostwright, type Measured } from "../command.ts";
import { type Account, commit, embedded, openAccount, writeInventory } from "../fleet.ts";
import { count, median, type Row, round } from "../row.ts";
import { inventoryIn, mishaps, serversWanted } from "./churn.ts";

const keptLogs = fileURLToPath(new URL("../../../../.cache/soak-logs", import.meta.url));
const roundMs = 40 * second;
/** The run has three parts of whole cycles. The first warms up, and the last is compared with the second. */
const cyclesAPart = Number(process.env.HOSTWRIGHT_SOAK_CYCLES ?? 3);

interface Sample {
  readonly megabytes: number;
  readonly diskKilobytes: number;
  readonly logLines: number;
  readonly descriptors: number;
}

function kilobytesIn(dir: string): number {
  const sizes = readdirSync(dir, { recursive: true, encoding: "utf8" }).map(
    (name) => statSync(join(dir, name), { throwIfNoEntry: false })?.size ?? 0,
  );
  return sizes.reduce((sum, size) => sum + size, 0) / 1024;
}

function growth(measure: string, unit: string, values: readonly number[], typical = median): Row {
  const part = values.length / 3;
  const [before, after] = [typical(values.slice(part, 2 * part)), typical(values.slice(2 * part))];
  const detail = `from ${round(before)} to ${round(after)} ${unit}`;
  return { measure, value: after / before, unit: "× as much", limit: 1.1, detail };
}

function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function highest(values: readonly number[]): number {
  return Math.max(...values);
}

function running(accounts: readonly Account[]): number {
  return accounts.flatMap(({ simulator }) => simulator.servers()).filter(({ disks }) => disks === "system").length;
}

/** Commits, lets a mishap strike, and asks for the metrics and the page as their readers would. */
async function churn(
  manager: Measured,
  accounts: readonly Account[],
  { dir, log, urls }: { readonly dir: string; readonly log: string; readonly urls: readonly string[] },
): Promise<Sample[]> {
  const repository = join(dir, "inventory");
  const samples: Sample[] = [];
  for (const number of count(3 * cyclesAPart * mishaps.length)) {
    const logged = manager.output.length;
    rmSync(join(repository, "slip.yaml"), { force: true });
    writeInventory(repository, inventoryIn(accounts, number));
    for (const account of accounts) mishaps[number % mishaps.length]?.(account, repository);
    commit(repository);
    await sleep(roundMs);
    for (const url of urls) await (await fetch(url)).text();
    writeFileSync(log, manager.output);
    samples.push({
      megabytes: manager.megabytes,
      diskKilobytes: kilobytesIn(join(dir, "state")),
      logLines: manager.output.slice(logged).split("\n").length - 1,
      descriptors: manager.descriptors,
    });
  }
  return samples;
}

async function soak(store: string, cluster?: Cluster): Promise<Row[]> {
  const sandbox = new Sandbox("soak");
  const { dir } = sandbox;
  const types = ["hetznerCloud", "equinix", "openstack", "ironic"] as const;
  const accounts = await Promise.all(types.map((type) => openAccount(type.toLowerCase(), type)));
  try {
    commit(writeInventory(join(dir, "inventory"), inventoryIn(accounts, 0)));
    const [metrics, web] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
    const flags = [
      ...["run", `file://${dir}/inventory`, "--interval", "5s", "--keep-history", "10m"],
      ...["--metrics-address", metrics, "--web-address", web],
    ];
    const kubeconfig = await (cluster && new Namespace(cluster, "soak").prepare(accounts));
    const manager = kubeconfig
      ? hostwright([...flags, "--kubernetes", "-n", "soak", "--state", join(dir, "state")], kubeconfig)
      : hostwright([...flags, ...embedded(dir, accounts)]);
    const wanted = serversWanted(accounts);
    await eventually("the first build", () => running(accounts) === wanted, 5 * minute);
    const urls = [`http://${metrics}/metrics`, `http://${web}/api/fleet`, `http://${web}/api/history`];
    const log = join(keptLogs, `${store.replace(" ", "-")}.log`);
    const samples = await churn(manager, accounts, { dir, log, urls });
    try {
      await eventually("the last commit", () => running(accounts) === wanted, 5 * minute);
    } catch (cause) {
      writeFileSync(log, `${manager.output}\n${await (await fetch(`http://${web}/api/fleet`)).text()}\n`);
      const counts = accounts.map((account) => `${account.provider.metadata.name} ${running([account])}`).join(", ");
      throw new Error(`${wanted} servers should run with the ${store}, and these do: ${counts}. See ${log}`, { cause });
    }
    await manager.stop();
    const of = (field: keyof Sample): number[] => samples.map((sample) => sample[field]);
    const measure = `Soak, ${store}`;
    return [
      growth(`${measure}: memory`, "MB", of("megabytes")),
      growth(`${measure}: disk`, "kB", of("diskKilobytes"), highest),
      growth(`${measure}: log`, "lines a round", of("logLines"), mean),
      growth(`${measure}: open files`, "descriptors", of("descriptors")),
    ];
  } finally {
    await Promise.all([sandbox.stop(), ...accounts.map(({ close }) => close())]);
  }
}

/** An hour of commits and faults, under both stores at once. */
export async function* soakRows(): AsyncIterable<Row> {
  mkdirSync(keptLogs, { recursive: true });
  const cluster = await startCluster();
  try {
    yield* (await Promise.all([soak("embedded store"), soak("API server", cluster)])).flat();
  } finally {
    await cluster.stop();
  }
}
