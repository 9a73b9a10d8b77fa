import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, Sandbox } from "@hostwright/lab/process";
import { anyPorts, hostwright } from "./command.ts";
import { type Account, embedded, openAccount, writeInventory } from "./fleet.ts";
import type { Row } from "./row.ts";

function lastWrite(dir: string): number {
  const files = readdirSync(dir).filter((name) => name.endsWith(".db") || name.endsWith("-wal"));
  return Math.max(...files.map((name) => statSync(join(dir, name)).mtimeMs));
}

/** From the end of one listing to the end of the next, with a server switched off by hand at the worst moment. */
async function* atRest(account: Account, args: string[], state: string): AsyncIterable<Row> {
  const { requests, simulator } = account;
  const manager = hostwright(["run", ...args, ...anyPorts]);
  await eventually("every host to be seen", () => manager.output.split('"reason":"Provisioned"').length > 1000);
  await sleep(5000);
  const start = { at: performance.now(), requests: requests.length, cpu: manager.cpuSeconds, write: lastWrite(state) };
  const listedAt = requests.at(-1)?.at ?? 0;
  await eventually("the next listing", () => requests.length > start.requests, 300_000);
  await sleep(5000);
  const listing = requests.slice(start.requests);
  const elapsed = (performance.now() - start.at) / 1000;
  const interval = ((listing.at(-1)?.at ?? 0) - listedAt) / 1000;
  const measure = "Hetzner Cloud, 1,000 hosts at rest";
  yield {
    measure: `${measure}: CPU`,
    value: (100 * (manager.cpuSeconds - start.cpu)) / elapsed,
    unit: "% of a core",
    limit: 1,
  };
  yield {
    measure: `${measure}: writes`,
    value: listing.filter(({ method }) => method !== "GET").length + Number(lastWrite(state) > start.write),
    unit: "",
    limit: 0,
  };
  yield {
    measure: `${measure}: requests an hour`,
    value: (listing.length * 3600) / interval,
    unit: "",
    limit: 900,
    detail: `one listing of ${listing.length} pages`,
  };

  simulator.powerByHand(simulator.servers()[0]?.id ?? "", false);
  const mended = await eventually(
    "the drift to be mended",
    () => requests.slice(start.requests).find(({ method }) => method === "POST"),
    300_000,
  );
  yield {
    measure: `${measure}: drift noticed after`,
    value: (mended.at - (listing[0]?.at ?? 0)) / 1000,
    unit: "s",
    limit: 120,
  };
  await manager.stop();
}

/** Against the simulator with Hetzner's delays and its request limit on. */
export async function* hetznerRows(): AsyncIterable<Row> {
  const sandbox = new Sandbox("bench");
  const account = await openAccount("cloud", "hetznerCloud", false);
  const { requests, provider } = account;
  const inventory = join(sandbox.dir, "inventory");
  const args = [inventory, ...embedded(sandbox.dir, [account])];
  const sync = async (size: number): Promise<number> => {
    const before = requests.length;
    writeInventory(inventory, [provider, ...account.hosts(size)]);
    await hostwright(["sync", ...args, "--timeout", "10m"]).seconds();
    return requests.length - before;
  };
  try {
    yield {
      measure: "Hetzner Cloud, 500 new hosts: requests a host",
      value: (await sync(500)) / 500,
      unit: "",
      limit: 1.5,
    };
    yield {
      measure: "Hetzner Cloud, 500 hosts: requests of a sync with nothing to do",
      value: await sync(500),
      unit: "",
      limit: 15,
    };
    await sync(1000);
    yield* atRest(account, args, join(sandbox.dir, "state"));
    yield {
      measure: "Hetzner Cloud: replies of 429",
      value: requests.filter(({ status }) => status === 429).length,
      unit: "",
      limit: 0,
    };
  } finally {
    await Promise.all([sandbox.stop(), account.close()]);
  }
}
