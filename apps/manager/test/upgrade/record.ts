// Has the command of commit 2855e2b write a store. It needs a checkout of that commit, installed and bundled:
//   npx tsx apps/manager/test/upgrade/record.ts CHECKOUT
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { apiVersion } from "@hostwright/core";
import { systemClock } from "@hostwright/engine";
import { neededCalls, tap } from "../../../../packages/simulation/test/upgrade/calls.ts";
import { documents, launch, writeFiles } from "../command.ts";

const checkout = resolve(process.argv[2]);
const { HetznerCloudSimulator, serve } = await import(join(checkout, "packages/testkit/src/index.ts"));

const simulator = new HetznerCloudSimulator({ clock: systemClock, instant: true });
const calls = [];
tap(simulator, ["handle", "vanish"], calls, systemClock);
const served = await serve(simulator);
const dir = mkdtempSync(join(tmpdir(), "hostwright-record-"));
writeFiles(join(dir, "secrets", "cloud"), simulator.secret(served.origin));

async function hostwright(expected, ...args) {
  const flags = ["--state", join(dir, "state"), "--secrets", join(dir, "secrets")];
  const running = launch([...args, ...flags], { command: join(checkout, "dist/hostwright.js") });
  const status = await running.ended;
  if (status !== expected) throw new Error(`${args[0]} ended with ${status}:\n${running.stdout}${running.stderr}`);
}

const resource = (kind, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });
const server = (block = {}) => ({ provider: "cloud", hetznerCloud: { ...simulator.hostBlock(1), ...block } });
const inventory = documents([
  resource("HostProvider", "cloud", { type: "hetznerCloud", fleet: "prod", secretRef: { name: "cloud" } }),
  resource("Host", "web", { ...server({ publicIPv6: true }), updatePolicy: "Replace", deletionPolicy: "Delete" }),
  resource("Host", "db", server()),
  resource("Host", "cache", server()),
  resource("HostPool", "workers", { replicas: 2, template: { spec: server() } }),
]);
writeFiles(dir, { "inventory/fleet.yaml": inventory });

await hostwright(0, "sync", join(dir, "inventory"));
simulator.vanish(simulator.servers().find(({ name }) => name === "db").id);
await hostwright(0, "maintain", "cache", "--wait", "0s");
await hostwright(2, "sync", join(dir, "inventory"));
await served.close();

const store = readFileSync(join(dir, "state", "state.db"));
const keep = (name, data) => writeFileSync(new URL(`recorded/${name}.br`, import.meta.url), brotliCompressSync(data));
keep("state.db", store);
keep("site.json", JSON.stringify({ inventory, calls: neededCalls(calls, store.toString("latin1")) }));
rmSync(dir, { recursive: true });
