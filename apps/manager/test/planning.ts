import { byType, hour, minute } from "@hostwright/core";
import { ok } from "@hostwright/errors";
import { expect } from "vitest";
import { planLive } from "../src/commands/plan/live.ts";

/** Plans the world's inventory on its virtual clock, and fails if that wrote anything anywhere. */
export async function planOf(world, { stateless = false, base } = {}) {
  for (const process of world.processes) if (process.state === "running") await world.stop(process);
  const accounts = [...world.accounts.values()];
  const patient = ({ provider }) => ({ ...provider, connect: (to) => world.clock.standStillFor(provider.connect(to)) });
  const requests = [];
  let drawn = 0;
  const ports = {
    providers: byType(accounts.map(patient)),
    secrets: world.secrets,
    clock: world.clock,
    entropy: () => (++drawn).toString(16).padStart(16, "0"),
    transport: (request) => requests.push(request) && world.network.send(request),
    openCluster: async () => ok(world.cluster),
  };
  const written = () => [world.store.writes, accounts.map(({ simulator }) => simulator.deeds.length)];
  const before = written();
  const stored = stateless ? undefined : await world.store.list();
  let done = false;
  const plan = planLive(ports, { stored, base, revision: [...world.inventory.values()], timeoutMs: 5 * minute });
  void plan.catch(() => undefined).then(() => (done = true));
  await world.clock.advance(hour, () => done);
  expect(written()).toEqual(before);
  expect(requests.filter(({ method, url }) => method !== "GET" && !url.endsWith("/auth/tokens"))).toEqual([]);
  return { ...(await plan), requests };
}

export const brief = ({ items }) =>
  items.map(({ held, action, name, count }) => `${held ? "held " : ""}${action} ${name}${count ? ` x${count}` : ""}`);
