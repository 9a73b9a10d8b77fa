import { hour, minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { converge, fleet } from "../system/support.ts";
import { run, watch } from "./support.ts";

const isWrite = ({ method }) => method !== "GET";

/** A Host that is gone, and whose server's mark still says Delete. No manager has seen that yet. */
async function orphaned(type = "hetznerCloud") {
  const { world, account } = await fleet(type, 1, { host: { deletionPolicy: "Delete" } });
  await world.stop();
  world.edit("Host", "web-1", { deletionPolicy: "Retain" });
  await world.commit();
  world.erase("Host", "web-1");
  world.network.requests.length = 0;
  const writes = () => world.network.requests.filter(isWrite).length;
  return { world, account, writes, removal: () => account.simulator.servers()[0].mark.removal };
}

test.each(["hetznerCloud", "equinix", "ironic"])("an orphan's mark at %s is written once", async (type) => {
  const { world, writes, removal } = await orphaned(type);
  await run(world, 3 * hour);
  expect([writes(), removal()]).toEqual([1, expect.stringMatching(/^none/)]);
});

test.each([
  ["is only observed", { mode: "Observe" }],
  ["has another fleet", { fleet: "other" }],
])("a provider that %s leaves it alone", async (_words, changes) => {
  const { world, account, writes } = await orphaned();
  world.store.restore();
  world.edit("HostProvider", account.name, changes);
  await run(world, hour);
  expect(writes()).toBe(0);
});

test.each([
  ["refuses", () => ({ kind: "fail", status: 403, body: '{"error":{"code":"forbidden","message":"no"}}' })],
  [
    "accepts without effect",
    () => ({ kind: "custom", send: (request, pass) => pass({ ...request, method: "GET", body: undefined }) }),
  ],
])("a write that the provider %s is repeated ever more rarely", async (_words, injection) => {
  const { world, writes } = await orphaned();
  world.network.inject(injection(), { when: isWrite, times: Infinity });
  await run(world, 12 * hour);
  const before = writes();
  await run(world, 12 * hour);
  expect(writes() - before).toBeLessThanOrEqual(2);
});

test("a server that a Host has under a later name is no orphan", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 1, { host: { deletionPolicy: "Delete" } });
  const { spec } = world.inventory.get("Host/web-1");
  const { removal } = simulator.servers()[0].mark;
  for (const [from, to] of [
    ["web-1", "second"],
    ["second", "third"],
  ]) {
    world.erase("Host", from);
    world.write("Host", to, { ...spec, paused: true, previousName: from });
    await run(world, 5 * minute);
  }
  const { orphanCount } = world.store.get("HostProvider", account.name).status;
  expect([simulator.servers()[0].mark.removal, orphanCount]).toEqual([removal, 0]);

  const done = watch(account);
  world.edit("Host", "third", { paused: false });
  await converge(world);
  world.erase("Host", "third");
  await converge(world);
  expect(done("delete")).toHaveLength(1);
});

test("a Host that adopts the server while that write is on its way keeps its own mark", async () => {
  const { world, account, writes } = await orphaned();
  const send = async (request, pass) => {
    await new Promise((resolve) => world.clock.after(minute / 3, resolve));
    return pass(request);
  };
  world.network.inject({ kind: "custom", send }, { when: isWrite });
  await world.commit();
  await world.until(() => writes() > 0, minute);
  world.writeHost(account, "db", { adopt: { serverId: account.simulator.servers()[0].id } });
  await run(world, 5 * minute);
  expect([account.simulator.servers()[0].mark.host, world.condition("Host", "db").status]).toEqual(["db", "True"]);
});
