import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, freePort, Sandbox } from "@hostwright/lab/process";
import { anyPorts, hostwright, Measured } from "./command.ts";
import { embedded, openAccount, writeInventory } from "./fleet.ts";
import { count, median, type Row, round, seconds } from "./row.ts";

async function typical(runs: number, start: () => Measured): Promise<number> {
  const times: number[] = [];
  for (const _run of count(runs)) times.push(await start().seconds());
  return median(times);
}

const bareParse = `
const { parseAllDocuments } = require(${JSON.stringify(createRequire(import.meta.url).resolve("yaml"))});
const { readdirSync, readFileSync } = require("node:fs");
const dir = process.argv[1];
for (const file of readdirSync(dir, { recursive: true }).filter((name) => name.endsWith(".yaml"))) {
  for (const document of parseAllDocuments(readFileSync(dir + "/" + file, "utf8"))) document.toJS();
}`;

export async function* startUpRows(): AsyncIterable<Row> {
  const sandbox = new Sandbox("bench");
  const account = await openAccount("cloud", "hetznerCloud");
  const inventoryOf = (size: number): string =>
    writeInventory(join(sandbox.dir, `${size}`), [account.provider, ...account.hosts(size)]);
  try {
    const small = inventoryOf(10);
    const node = await typical(9, () => new Measured(["-e", "0"]));
    for (const [args, limit] of [
      [["--help"], 3],
      [["validate", small], 8],
    ] as const) {
      const value = await typical(9, () => hostwright(args));
      yield {
        measure: `Start-up: ${args[0]}`,
        value: value / node,
        unit: "× node -e 0",
        limit,
        detail: `${round(value * 1000)} ms`,
      };
    }
    const manager = hostwright(["run", small, ...embedded(sandbox.dir, [account]), ...anyPorts]);
    await eventually("the hosts", () => manager.output.split('"reason":"Provisioned"').length > 10);
    await sleep(20_000);
    yield { measure: "Idle manager, 10 hosts: memory", value: manager.megabytes, unit: "MB", limit: 90 };
    await manager.stop();

    const large = inventoryOf(10_000);
    const bare = await typical(3, () => new Measured(["-e", bareParse, large]));
    const ours = await typical(3, () => hostwright(["validate", large]));
    yield {
      measure: "validate, 10,000 hosts",
      value: ours / bare,
      unit: "× a bare parse",
      limit: 1.3,
      detail: `${round(ours)} s against ${round(bare)} s`,
    };
    const huge = await hostwright(["validate", inventoryOf(100_000)]).seconds();
    yield {
      measure: "validate, 100,000 hosts",
      value: huge / ours,
      unit: "× 10,000",
      limit: 10,
      detail: `${round(huge)} s`,
    };
  } finally {
    await Promise.all([sandbox.stop(), account.close()]);
  }
}

async function timeCommands(size: number): Promise<Map<string, number>> {
  const sandbox = new Sandbox("bench");
  const account = await openAccount("cloud", "openstack");
  const inventory = writeInventory(join(sandbox.dir, "inventory"), [account.provider, ...account.hosts(size)]);
  const flags = embedded(sandbox.dir, [account]);
  const times = new Map<string, number>();
  try {
    await hostwright(["sync", inventory, ...flags, "--timeout", "10m"]).seconds();
    for (const args of [["plan", inventory], ["status"], ["explain", "cloud-7"]])
      times.set(args[0] ?? "", await hostwright([...args, ...flags]).seconds());

    const port = await freePort();
    const manager = hostwright(["run", inventory, ...flags, "--metrics-address", "0", "--web-address", `${port}`]);
    await eventually("every host to be seen", () => manager.output.split('"reason":"Provisioned"').length > size);
    times.set(
      "the web page's data",
      await seconds(async () => (await fetch(`http://127.0.0.1:${port}/api/fleet`)).json()),
    );
    await manager.stop();

    for (const number of count(size)) account.simulator.addStranger(`old-${number}`, number);
    times.set("import", await hostwright(["import", inventory, "--provider", "cloud", ...flags.slice(2)]).seconds());
    return times;
  } finally {
    await Promise.all([sandbox.stop(), account.close()]);
  }
}

export async function* commandRows(): AsyncIterable<Row> {
  const small = await timeCommands(10);
  for (const [name, value] of await timeCommands(10_000)) {
    yield { measure: `${name}, 10,000 hosts`, value, unit: "s", detail: `10 hosts: ${round(small.get(name) ?? 0)} s` };
  }
}
