import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, Sandbox } from "@hostwright/lab/process";
import { stringify } from "yaml";
import { Namespace, startCluster } from "./cluster.ts";
import { anyPorts, hostwright } from "./command.ts";
import { type Account, commit, embedded, openAccount, writeInventory } from "./fleet.ts";
import { count, median, type Row } from "./row.ts";

export async function* kubernetesRows(): AsyncIterable<Row> {
  const cluster = await startCluster();
  try {
    let limit = 30;
    for (const size of [1000, 5000]) {
      const account = await openAccount("cloud", "hetznerCloud");
      const namespace = new Namespace(cluster, `hosts-${size}`);
      const manager = await namespace.startManager(account.provider, account.secret);
      const value = await namespace.provision(account.hosts(size));
      const cpu = manager.cpuSeconds;
      namespace.close();
      await Promise.all([manager.stop(), account.close()]);
      yield {
        measure: `API server, ${size} simulated hosts`,
        value,
        unit: "s",
        limit,
        detail: `${cpu} s of the manager's CPU`,
      };
      yield {
        measure: `API server, ${size} simulated hosts: memory`,
        value: manager.peakMegabytes,
        unit: "MB",
        limit: 400,
      };
      // A manager says this each time that it comes to hold an account.
      yield {
        measure: `API server, ${size} simulated hosts: Leases lost`,
        value: manager.output.split('"Listed"').length - 2,
        unit: "",
        limit: 0,
      };
      limit = 6 * value;
    }
  } finally {
    await cluster.stop();
  }
}

async function* oneFileCommit(repository: string, flags: string[], account: Account): AsyncIterable<Row> {
  commit(repository);
  const manager = hostwright(["run", `file://${repository}`, ...flags, ...anyPorts, "--interval", "100ms"]);
  await eventually(
    "every host to be seen",
    () => manager.output.split('"reason":"Provisioned"').length > 10_000,
    120_000,
  );
  const delays: number[] = [];
  for (const host of account.hosts(2005).slice(2000)) {
    await sleep(1000);
    appendFileSync(join(repository, "group-0", "7.yaml"), `---\n${stringify(host)}`);
    commit(repository);
    const committedAt = performance.now();
    const call = await eventually("the create", () =>
      account.requests.findLast(({ method, at }) => method === "POST" && at > committedAt),
    );
    delays.push((call.at - committedAt) / 1000);
  }
  await manager.stop();
  yield {
    measure: "One-file commit among 10,000 files: to the first provider call",
    value: median(delays),
    unit: "s",
    limit: 1,
    detail: "from the commit, so with the poll and the fetch",
  };
}

export async function* embeddedRows(): AsyncIterable<Row> {
  const sandbox = new Sandbox("bench");
  const types = ["hetznerCloud", "hetznerCloud", "equinix", "openstack", "ironic"] as const;
  const accounts = await Promise.all(
    count(5).map((number) => openAccount(`account-${number}`, types[number - 1] ?? "hetznerCloud")),
  );
  try {
    const resources = accounts.flatMap((account) => [account.provider, ...account.hosts(2000)]);
    const inventory = writeInventory(join(sandbox.dir, "inventory"), resources, 1);
    const flags = embedded(sandbox.dir, accounts);
    const measure = "10,000 hosts, five accounts, embedded store";
    const first = hostwright(["sync", inventory, ...flags, "--timeout", "10m"]);
    yield { measure: `${measure}: converge`, value: await first.seconds(), unit: "s", limit: 60 };
    yield { measure: `${measure}: memory`, value: first.peakMegabytes, unit: "MB", limit: 200 };
    yield {
      measure: `${measure}: restart to fully observed`,
      value: await hostwright(["sync", inventory, ...flags]).seconds(),
      unit: "s",
      limit: 10,
    };
    if (accounts[0]) yield* oneFileCommit(inventory, flags, accounts[0]);
  } finally {
    await Promise.all([sandbox.stop(), ...accounts.map(({ close }) => close())]);
  }
}
