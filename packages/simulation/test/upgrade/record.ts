// Records what commit 2855e2b leaves behind when it is killed. It needs a checkout of that commit, installed:
//   npx tsx packages/simulation/test/upgrade/record.ts CHECKOUT [TYPE…]
// A scenario that has a recording keeps it. Delete a type's file to record all of its scenarios anew.
import { existsSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { isRead, neededCalls, tap } from "./calls.ts";
import { outcomeOf } from "./outcome.ts";
import { recordingsOf } from "./recording.ts";
import { scenarios } from "./scenarios.ts";

const [checkout, ...chosenTypes] = process.argv.slice(2);
const { World } = await import(resolve(checkout, "apps/manager/src/simulation/world.ts"));
const { types, usable } = await import(resolve(checkout, "apps/manager/test/system/support.ts"));

const minute = 60_000;
const controls = ["handle", "secret", "hostBlock", "addStranger", "vanish", "failNext", "revoke"];

async function rest(world) {
  await world.commit();
  await world.until(() => false, 15 * minute);
  await world.sync(60 * minute);
}

/** Plays a scenario up to and including its last step. */
async function stage(type, { steps, provider, secrets = {}, atomicApply = true }) {
  const world = new World({ trickles: !atomicApply });
  const account = world.addAccount(type, provider);
  const { simulator } = account;
  const site = { world, account, simulator, usable: usable(account), calls: [], blocked: [] };
  site.block = (name) => site.blocked.push(name) && world.cluster.block(name);
  site.failWrite = () =>
    world.network.inject({ kind: "proxy", status: 502 }, { when: ({ method }) => method !== "GET" });
  site.switchAccount = () => {
    site.otherAccount = true;
    world.secrets.set(account.name, simulator.secret(account.origin, "other"));
  };
  tap(simulator, controls, site.calls, world.clock);
  if (simulator.shell) tap(simulator.shell, ["survey", "start", "reboot"], site.calls, world.clock);
  simulator.secret(account.origin);
  // The Nodes that join after the upgrade must not get the uids of these.
  const addNode = world.cluster.addNode.bind(world.cluster);
  world.cluster.addNode = (name) => addNode(name, { uid: `${name}-${world.clock.now()}` });
  for (const [name, secret] of Object.entries(secrets)) world.secrets.set(name, secret);

  for (const step of steps) {
    await step(site);
    const joins = JSON.stringify([...world.inventory.values()]).includes('"cluster":"main"');
    if (joins && !world.inventory.has("HostCluster/main")) world.addCluster();
    if (step !== steps.at(-1)) await rest(world);
  }
  return site;
}

function leftBehind({ world, blocked, otherAccount }, { secrets = {} }) {
  const { cluster, kubelets } = world;
  const nodes = cluster.nodes().map(({ holds, ...facts }) => ({ ...facts, hooks: holds }));
  const state = { nodes, tokens: [...cluster.tokens], blocked, unwell: [...kubelets.unwell] };
  const left = { store: world.store.snapshot(), inventory: [...world.inventory], secrets, otherAccount };
  return structuredClone({ ...left, cluster: world.inventory.has("HostCluster/main") ? state : undefined });
}

/** What tells one moment from another: the form of the records, and which writes have reached the vendor. */
function formOf({ calls, left }) {
  const kept = ["phase", "kind", "stage", "reason", "what", "accepted", "maintenance", "inspection"];
  const form = (key, value) => (typeof value === "object" || kept.includes(key) ? value : true);
  const records = left.store.entries.map(({ resource: { metadata, status } }) => {
    const { history, ...record } = status?.record ?? {};
    return JSON.stringify([metadata.deletionTimestamp, status?.phase, record, status?.unavailable], form);
  });
  const writes = calls.filter((call) => !isRead(call)).length;
  return JSON.stringify([records.sort(), writes, left.cluster?.nodes.map(({ cordonedByUs }) => cordonedByUs)]);
}

/** Kills the manager after its nth write, or once it rests if it makes fewer. */
async function killAt(type, scenario, nth) {
  const site = await stage(type, scenario);
  const { world } = site;
  let writes = 0;
  const isWrite = ({ label, request }) => request?.method !== "GET" && !["survey", "knock"].includes(label);
  world.mishapAt = (boundary) => (isWrite(boundary) && ++writes === nth ? "crash after" : undefined);
  await world.commit();
  const manager = world.processes.find(({ state }) => state === "running") ?? (await world.start());
  const killed = await world.clock.advance(45 * minute, () => manager.state === "dead");
  manager.kill();
  world.mishapAt = () => undefined;
  await world.pass(100);
  world.network.clear();
  const left = leftBehind(site, scenario);
  const moment = {
    atomicApply: scenario.atomicApply,
    at: world.clock.now(),
    calls: neededCalls(site.calls, left),
    left,
  };
  return { site, killed, moment };
}

async function momentsOf(type, scenario) {
  const moments = new Map();
  for (let nth = 1, more = true; more && nth <= 150; nth++) {
    const { site, killed, moment } = await killAt(type, scenario, nth);
    more = killed;
    const form = killed ? formOf(moment) : "at rest";
    if (!moments.has(form))
      moments.set(form, { ...moment, released: await outcomeOf(site.world, site.account, "holds") });
  }
  return [...moments.values()];
}

for (const type of chosenTypes.length > 0 ? chosenTypes : types) {
  const file = new URL(`recorded/${type}.json.br`, import.meta.url);
  const recordings = existsSync(file) ? recordingsOf(type) : {};
  for (const [name, scenario] of Object.entries(scenarios)) {
    if (scenario.only?.includes(type) === false || name in recordings) continue;
    recordings[name] = await momentsOf(type, scenario);
    console.log(`${type}, ${name}: ${recordings[name].length} moments`);
  }
  const params = { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 9 };
  writeFileSync(file, brotliCompressSync(JSON.stringify(recordings), { params }));
}
