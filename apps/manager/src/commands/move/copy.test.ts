import { byType, fleetOf, hookPrefix, keyOf, minute, requestPrefix, second } from "@hostwright/core";
import { MemoryStore } from "@hostwright/testkit";
import { expect, test } from "vitest";
import { describeAll, project } from "../../../../../packages/simulation/test/objects/support.ts";
import { converge, destructions, fleet } from "../../../../../packages/simulation/test/system/support.ts";
import { copyState } from "./copy.ts";

/** Stops the manager, and gives the world a store in which every object has a new uid and generation. */
async function move(world, account, whileStopped = () => {}) {
  await world.stop();
  await whileStopped();
  const resources = await world.store.list();
  const target = new MemoryStore({ clock: world.clock });
  const origin = { fleet: fleetOf(resources, byType([account.provider])), secrets: world.secrets };
  await copyState(resources, target, origin);
  await copyState(resources, target, origin);
  world.store.restore(target.snapshot());
  for (const { kind, metadata } of resources)
    expect(world.store.get(kind, metadata.name).metadata.uid).not.toBe(metadata.uid);
}

test("a forgotten host stays forgotten, and requests and holds outlast the next revision", async () => {
  const { world, account } = await fleet("hetznerCloud", 2);
  world.edit("Host", "web-1", { dnsNames: ["a.example.com"] });
  await converge(world);
  await world.request("Host", "web-1", "forget", "keep");
  await world.pass(minute);
  const annotations = { [`${hookPrefix}backup`]: "yes", [`${requestPrefix}reboot`]: "1" };
  await move(world, account, () => world.store.annotate(world.host("web-2"), annotations));
  await world.commit();
  expect(world.host("web-1")).toMatchObject({ metadata: { generation: 1 }, status: { observedGeneration: 1 } });
  expect(world.host("web-2").metadata.annotations).toMatchObject(annotations);
  await world.sync();
  expect(world.condition("Host", "web-1").reason).toBe("Forgotten");
});

test("removals that the guard holds stay held, and its count goes on", async () => {
  const options = { host: { deletionPolicy: "Delete" }, provider: { maxDestroy: 1 } };
  const { world, account } = await fleet("hetznerCloud", 3, options);
  world.erase("Host", "web-1");
  await converge(world);
  world.erase("Host", "web-2");
  expect(await world.sync()).toBe("blocked");
  const { hold } = world.host("web-2").status;
  const { guard } = world.store.get("HostProvider", account.name).status;
  await move(world, account);
  expect(await world.sync()).toBe("blocked");
  expect(world.store.get("HostProvider", account.name).status.guard).toEqual(guard);
  expect(destructions(account)).toHaveLength(1);
  await world.request("Host", "web-2", "approve", hold.id);
  await converge(world);
  expect([destructions(account).length, world.hosts().length]).toEqual([2, 1]);
});

test("a failing host keeps its count of attempts", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 0);
  simulator.failNext("install", 100);
  world.writeHost(account, "web");
  await world.commit();
  const failure = () => world.host("web").status?.record?.failure;
  await world.until(() => failure()?.attempts >= 3 && failure().retryAt > world.clock.now() + minute);
  const { attempts, retryAt } = failure();
  await move(world, account);
  await world.until(() => false, 20 * second);
  expect(failure()).toMatchObject({ attempts, retryAt });
});

test("the pause after a failed login holds", async () => {
  const { world, account, simulator } = await fleet("hetznerRobot", 1);
  simulator.revoke();
  await world.until(() => world.store.get("HostProvider", account.name).status.lockout !== undefined);
  await move(world, account);
  let requests = 0;
  world.afterRequest = () => requests++;
  await world.until(() => false, 5 * minute);
  expect(requests).toBe(0);
});

test("networks, balancers, a pool's groups and addresses move, and the next revision changes nothing", async () => {
  const site = project("hetznerCloud");
  const { world, account } = site;
  world.write("HostAddressPool", "storage", { ranges: ["10.20.0.10-10.20.0.19"], prefix: 24 });
  describeAll(site, { policy: "Delete", template: { addressPools: ["storage"] } });
  await converge(world);
  const facts = async () => ({
    ids: site.ids(),
    writes: site.writes().length,
    stored: (await world.store.list()).map((it) => `${keyOf(it)} ${it.status.id} ${it.metadata.finalizers}`).sort(),
    allocations: site.status("HostAddressPool", "storage").allocations,
  });
  const before = await facts();
  await move(world, account);
  await world.commit();
  expect(await facts()).toEqual(before);
  await converge(world);
  expect(await facts()).toEqual(before);
});
