import { hour, minute, second } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { approveAll, converge, deeds, eraseHosts, fleet, names, running } from "./support.ts";

const hundred = (host = {}, options = {}) => fleet("hetznerCloud", 100, { host, atomicApply: false, ...options });
const doomed = { deletionPolicy: "Delete" };
const held = (world) => world.hosts().filter(({ status }) => status.hold?.reason === "MassChange");

async function prune(world, everyMs, which = names(100)) {
  for (const name of which) {
    world.erase("Host", name);
    await world.store.remove(world.host(name));
    await world.pass(everyMs);
  }
}

async function deleteNamespace(world) {
  world.store.terminating = true;
  for (const { resource } of world.store.snapshot().entries) await world.store.remove(resource);
  await world.pass(hour);
}

describe("under the defaults nothing is destroyed by", () => {
  test("an emptied inventory", async () => {
    const { world, account } = await hundred();
    world.inventory.clear();
    await converge(world);
    expect(running(account)).toHaveLength(100);
  });

  test("a prune of one host after another", async () => {
    const { world, account } = await hundred();
    await prune(world, second);
    await world.pass(hour);
    expect(running(account)).toHaveLength(100);
    expect(world.store.get("HostProvider", account.name).status.orphanCount).toBe(100);
  });

  test("a deleted namespace", async () => {
    const { world, account } = await hundred();
    await deleteNamespace(world);
    expect(running(account)).toHaveLength(100);
  });
});

describe("with deletionPolicy Delete on a hundred hosts", () => {
  test.each([true, false])(
    "an emptied inventory is held until it is approved (atomic apply: %s)",
    async (atomicApply) => {
      const { world, account } = await hundred(doomed, { atomicApply });
      eraseHosts(world);
      expect(await world.sync()).toBe("blocked");
      await world.stop();
      await world.until(() => false, 3 * hour);
      expect([held(world).length, deeds(account, "delete").length]).toEqual([100, 0]);
      await approveAll(world);
      await converge(world);
      expect([running(account), world.hosts()]).toEqual([[], []]);
    },
  );

  test("a prune of one after another is held as a whole", async () => {
    const { world, account } = await hundred(doomed);
    await prune(world, 5 * second);
    await world.pass(hour);
    expect([held(world).length, deeds(account, "delete").length]).toEqual([100, 0]);
  });

  test("a trickle destroys no more than the limit", async () => {
    const { world, account } = await hundred(doomed);
    await prune(world, 2 * minute);
    expect([held(world).length, deeds(account, "delete").length]).toEqual([90, 10]);
  });

  test("a deleted namespace lets them all go", async () => {
    const { world, account } = await hundred(doomed);
    const { writes } = world.store;
    await deleteNamespace(world);
    expect([running(account).length, world.store.snapshot().entries]).toEqual([100, []]);
    expect(world.store.writes - writes).toBeLessThan(500);
  });

  test("an approval releases the hosts that it names, and none that come later", async () => {
    const { world, account } = await hundred(doomed);
    await prune(world, 0, names(20));
    await world.pass(minute);
    const shown = held(world);
    await prune(world, 0, ["web-21"]);
    for (const { metadata, status } of shown) await world.request("Host", metadata.name, "approve", status.hold.id);
    await world.pass(30 * minute);
    expect([held(world).map(({ metadata }) => metadata.name), deeds(account, "delete").length]).toEqual([
      ["web-21"],
      20,
    ]);
  });

  test("reverting the commit, or forgetting a host, withdraws its delete", async () => {
    const { world, account } = await hundred(doomed, { atomicApply: true });
    const full = new Map(world.inventory);
    for (const name of names(20)) world.erase("Host", name);
    expect(await world.sync()).toBe("blocked");
    await world.request("Host", "web-1", "forget", "keep");
    await world.request("Host", "web-2", "forget", "unmark");
    await world.sync();
    expect([world.host("web-1"), world.host("web-2")]).toEqual([undefined, undefined]);
    expect(
      running(account)
        .filter(({ mark }) => !mark)
        .map(({ name }) => name),
    ).toEqual(["web-2"]);
    for (const [key, resource] of full) if (key !== "Host/web-2") world.inventory.set(key, resource);
    await converge(world);
    expect([held(world), deeds(account, "delete")]).toEqual([[], []]);
  });
});

test("a mass replacement is held as a whole", async () => {
  const { world, account } = await fleet("hetznerCloud", 10, { host: { updatePolicy: "Replace" } });
  for (const name of names(10)) world.writeHost(account, name, { updatePolicy: "Replace" }, { image: "second" });
  expect(await world.sync()).toBe("blocked");
  expect([held(world).length, deeds(account, "delete", "install").length]).toEqual([10, 0]);
});

test("servers that vanish together are held, though each says Recreate", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 20, { host: { onVanished: "Recreate" } });
  for (const { id } of simulator.servers().slice(0, 12)) simulator.vanish(id);
  await world.pass(hour);
  expect([held(world).length, deeds(account, "create").length]).toEqual([12, 20]);
});

test("nothing is destroyed to make room for a server that cannot be made", async () => {
  const { world, account } = await fleet("hetznerCloud", 1, { host: { updatePolicy: "Replace" } });
  world.writeHost(account, "web-1", {
    updatePolicy: "Replace",
    hetznerCloud: { image: "ubunto-24.04", location: "nbg1" },
  });
  expect(await world.sync()).toBe("blocked");
  expect(world.condition("Host", "web-1").message).toContain("ubunto-24.04");
  expect(deeds(account, "delete", "install")).toEqual([]);
});
