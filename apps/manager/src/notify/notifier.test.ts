import { hour, minute } from "@hostwright/core";
import { World } from "@hostwright/simulation";
import { expect, test, vi } from "vitest";
import { Notifier } from "./notifier.ts";

async function site(count) {
  const world = new World();
  const account = world.addAccount("hetznerCloud");
  const names = Array.from({ length: count }, (_, index) => `web-${index + 1}`);
  for (const name of names) world.writeHost(account, name, { deletionPolicy: "Delete" });
  await world.sync();
  const receiver = { heard: [], problem: undefined, failures: 0 };
  const start = async (leads = true) => {
    const notifier = new Notifier({
      store: world.store,
      clock: world.clock,
      leases: { holds: () => leads, subscribe: () => () => {} },
      send: async (notice) => receiver.problem ?? void receiver.heard.push(notice),
      attempted: (problem) => {
        if (problem) receiver.failures++;
      },
    });
    await notifier.start();
    return notifier;
  };
  const notifier = await start();
  const pass = async (ms = 10 * minute) => {
    await world.commit();
    await world.pass(ms);
    return receiver.heard.splice(0).map(({ title }) => title);
  };
  return { world, account, names, receiver, notifier, start, pass };
}

test("a mass hold is one message, which no restart or second replica repeats, and so are its end and the deletes", async () => {
  const { world, names, receiver, notifier, start, pass } = await site(60);
  await start(false);
  for (const name of names) world.erase("Host", name);
  await world.commit();
  await world.pass(10 * minute);
  expect(receiver.heard).toMatchObject([
    { event: "hold", count: 60, command: "hostwright approve --provider hetznercloud" },
  ]);
  expect(receiver.heard.splice(0)[0].names).toHaveLength(50);

  await notifier.stop(false);
  await start();
  expect(await pass()).toEqual([]);
  for (const name of names) await world.request("Host", name, "approve", world.host(name).status.hold.id);
  expect(await pass()).toEqual(["60 hosts are no longer held at hetznercloud (MassChange)", "60 hosts were deleted"]);
  const { writes } = world.store;
  await world.pass(hour);
  expect([receiver.heard, world.store.writes]).toEqual([[], writes]);
});

test("a roll's destructions are one message", async () => {
  const { world, account, pass } = await site(0);
  world.writePool(account, "web", { replicas: 3 });
  await pass();
  world.writePool(account, "web", { replicas: 3 }, { image: "second" });
  expect(await pass(hour)).toEqual(["3 hosts were deleted"]);
});

test("a failing account is one message, and not one for each host", async () => {
  const { world, account, pass } = await site(5);
  const secret = world.secrets.get(account.name);
  world.secrets.set(account.name, { ...secret, token: "revoked" });
  expect(await pass()).toEqual(["HostProvider/hetznercloud is failing"]);
  world.secrets.set(account.name, secret);
  expect(await pass()).toEqual(["HostProvider/hetznercloud is no longer failing"]);
});

test("hosts that stall are told of, and those that a person paused are not", async () => {
  const { world, account, pass } = await site(0);
  world.writeHost(account, "paused", { paused: true });
  for (const name of ["a", "b"]) world.writeHost(account, name, { hetznerCloud: { image: "no-such" } });
  expect(await pass(2 * hour)).toEqual(["2 hosts are stalled at hetznercloud (InvalidSpec)"]);
});

test("a source that is not in force is told of, and so is its end", async () => {
  const { world, notifier, pass } = await site(0);
  for (const [problems, title] of [
    [["hosts.yaml:3:1: bad"], "./fleet is not in force"],
    [undefined, "./fleet is in force again"],
  ]) {
    await world.store.saveSource({ source: "./fleet", problems });
    notifier.wake();
    expect(await pass()).toEqual([title]);
  }
});

test("a dead receiver delays no delete, is tried ever more slowly, and hears of it afterwards", async () => {
  const { world, account, receiver, pass } = await site(2);
  receiver.problem = "no answer";
  world.erase("Host", "web-1");
  await pass(minute);
  expect(account.simulator.servers()).toHaveLength(1);
  await pass(hour);
  expect(receiver.failures).toBeGreaterThan(5);
  expect(receiver.failures).toBeLessThan(20);
  receiver.problem = undefined;
  expect(await pass()).toEqual(["web-1 was deleted"]);
});

test("a host that is held again is told of again, though others were held all the while", async () => {
  const { world, account, pass } = await site(2);
  const vanish = (name) => account.simulator.vanish(world.host(name).status.serverId);
  vanish("web-1");
  vanish("web-2");
  expect(await pass()).toEqual(["2 hosts are held at hetznercloud (Vanished)"]);
  await world.request("Host", "web-1", "approve", world.host("web-1").status.hold.id);
  expect(await pass(2 * hour)).toEqual([]);
  vanish("web-1");
  expect(await pass()).toEqual(["web-1 is held at hetznercloud (Vanished)"]);
});

test("a stall does not end, or begin anew, because its account is out of sight", async () => {
  const { world, account, pass } = await site(1);
  world.writeHost(account, "a", { hetznerCloud: { image: "no-such" } });
  expect(await pass(2 * hour)).toHaveLength(1);
  const secret = world.secrets.get(account.name);
  world.secrets.set(account.name, { ...secret, token: "revoked" });
  expect(await pass()).toEqual(["HostProvider/hetznercloud is failing"]);
  world.secrets.set(account.name, secret);
  expect(await pass()).toEqual(["HostProvider/hetznercloud is no longer failing"]);
});

test("a notifier that never started has no last word", async () => {
  const { world, account, receiver, notifier, pass } = await site(1);
  account.simulator.vanish(world.host("web-1").status.serverId);
  expect(await pass()).toHaveLength(1);
  await notifier.stop(false);
  const send = async (notice) => void receiver.heard.push(notice);
  const { store, clock } = world;
  await new Notifier({ store, clock, leases: { holds: () => true }, send, attempted() {} }).stop(true);
  expect(receiver.heard).toEqual([]);
});

test("history that holds no destruction is not read again and again", async () => {
  const { world, account, pass } = await site(0);
  await pass();
  world.writeHost(account, "early");
  await pass(hour);
  world.writeHost(account, "later");
  await pass(hour);
  const read = vi.spyOn(world.store, "readHistory");
  world.writeHost(account, "last");
  await pass();
  const items = (await Promise.all(read.mock.results.map(({ value }) => value))).flat();
  expect(items.map(({ name }) => name)).toContain("last");
  expect(items.map(({ name }) => name)).not.toContain("early");
});
