import { readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";
import { World } from "../../src/world.ts";
import { replay, withIds } from "./calls.ts";

export const unpack = (bytes) => JSON.parse(brotliDecompressSync(bytes).toString());

/** The moments at which commit 2855e2b's manager was killed, by scenario. `record.ts` makes the files. */
export function recordingsOf(type) {
  return unpack(readFileSync(new URL(`recorded/${type}.json.br`, import.meta.url)));
}

function restoreCluster(world, simulator, { nodes, tokens, blocked, unwell }) {
  for (const [id, token] of tokens) world.cluster.tokens.set(id, token);
  for (const { name, ...facts } of nodes) {
    world.cluster.addNode(name, { ...facts, bootID: "recorded" });
    const server = simulator.servers().find(({ userData }) => userData?.includes(`join ${name} `));
    if (server?.disks === "system") world.kubelets.enlist(server, name);
  }
  for (const name of blocked) world.cluster.block(name);
  for (const name of unwell) world.kubelets.unwell.add(name);
  world.addCluster();
}

/** A world of today's simulators, as the released manager left it. */
export async function restore(type, recording, options) {
  const world = new World({ atomicApply: recording.atomicApply, ...options });
  const account = world.addAccount(type);
  const { simulator } = account;
  const ids = await replay(simulator, recording.calls, (at) => world.pass(at - world.clock.now()));
  await world.pass(recording.at - world.clock.now());

  const { store, inventory, cluster, secrets, otherAccount } = withIds(recording.left, ids);
  if (cluster) restoreCluster(world, simulator, cluster);
  for (const [name, secret] of Object.entries(secrets)) world.secrets.set(name, secret);
  if (otherAccount) world.secrets.set(account.name, simulator.secret(account.origin, "other"));
  world.inventory.clear();
  for (const [key, resource] of inventory) world.inventory.set(key, resource);
  world.store.restore(store);
  return { world, account };
}
