import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { approveAll, clouds, converge, fleet, names, pooled, running } from "../system/support.ts";
import { fatal, holdReasons, run, underBothStores, watch } from "./support.ts";

describe.each(underBothStores(clouds))("$type (atomic: $atomicApply)", ({ type, atomicApply }) => {
  test("a scale-down that comes with a new image and a large surge counts its net loss", async () => {
    const { world, account, write } = await pooled(type, 10, { pool: { maxSurge: 10 }, atomicApply });
    const done = watch(account);
    write({ replicas: 1 }, "second");
    await run(world, 45 * minute);
    // One old member may be exchanged for the new one.
    expect(done("delete").length).toBeLessThanOrEqual(1);
    expect(new Set(holdReasons(world))).toEqual(new Set(["MassChange"]));

    while ((await approveAll(world)) > 0) await world.sync();
    await converge(world);
    expect([running(account).length, done("create").length]).toEqual([1, 1]);
  });

  test("replicas: 300 for 3 is held, and its revert is not", async () => {
    const { world, account, write } = await pooled(type, 3, { nodes: false, atomicApply });
    await world.pass(15 * minute);
    const done = watch(account);
    write({ replicas: 300 });
    await run(world, 5 * minute);
    expect([done().length, new Set(holdReasons(world))]).toEqual([0, new Set(["MassCreate"])]);

    write();
    await converge(world);
    expect([done(), world.hosts().length]).toEqual([[], 3]);
  });

  test("more new Hosts than maxCreate wait for an approval, unless they are the provider's first", async () => {
    const { world, account } = await fleet(type, 4, { provider: { maxCreate: 2 }, atomicApply });
    await world.pass(15 * minute);
    const done = watch(account);
    for (const name of names(3, "new")) world.writeHost(account, name);
    expect([await world.sync(), done(), holdReasons(world)]).toEqual(["blocked", [], Array(3).fill("MassCreate")]);

    await approveAll(world);
    await converge(world);
    expect(done("create")).toHaveLength(3);
  });
});

test("a roll does not count against maxCreate", async () => {
  const { world, account, write } = await pooled("hetznerCloud", 5, { provider: { maxCreate: 2 } });
  await world.pass(15 * minute);
  const done = watch(account);
  write({}, "second");
  await converge(world);
  expect([done("create").length, done("delete").length]).toEqual([5, 5]);
});

describe.each(underBothStores())("a new image in a pool without node ($type, atomic: $atomicApply)", (site) => {
  const { type, atomicApply } = site;

  async function rolling(pool, newImageWorks) {
    const made = await pooled(type, 4, { nodes: false, pool, provider: { maxDestroy: 1 }, atomicApply });
    const { world, account } = made;
    const [{ image }] = running(account);
    const old = () => running(account).filter((server) => server.image === image);
    world.probe = (address) => {
      const addressesOf = ({ spec, status }) => spec.addresses ?? status?.addresses?.map((known) => known.address);
      const host = world.hosts().find((candidate) => addressesOf(candidate)?.includes(address));
      const works = newImageWorks || old().some(({ id }) => id === host?.status.serverId);
      return works ? undefined : "connect ECONNREFUSED";
    };
    const done = watch(account);
    made.write({}, "second");
    return { ...made, old, done };
  }

  test("counts against the guard", async () => {
    const { world, old } = await rolling({}, true);
    await run(world, 55 * minute);
    expect(old().length).toBeGreaterThanOrEqual(3);
    expect(holdReasons(world)).toContain("MassChange");
  });

  describe("with a readiness check", () => {
    const checked = { readiness: { port: 8080, path: "/healthz" } };

    test("stops at the first member that fails it", async () => {
      const { world, old, done } = await rolling(checked, false);
      await run(world, 3 * hour);
      // A physical pool with no spare has to take one member out to try the image.
      expect(old()).toHaveLength(clouds.includes(type) ? 4 : 3);
      expect(done("create", "install")).toHaveLength(1);
      expect(world.condition("HostPool", "workers", "Stalled")?.reason).toBe("RolloutStopped");
    });

    test("goes through the pool unheld while members pass it", async () => {
      const { world, account, old, done } = await rolling(checked, true);
      await converge(world, 12 * hour);
      expect([old(), running(account).length]).toEqual([[], 4]);
      expect(done(...fatal).length).toBeGreaterThanOrEqual(4);
    });
  });
});

test.each([true, false])(
  "a provider that is removed and put back keeps its counts (atomic: %s)",
  async (atomicApply) => {
    const { world, account } = await fleet("hetznerCloud", 4, { provider: { maxDestroy: 2 }, atomicApply });
    for (const name of ["web-1", "web-2"]) world.edit("Host", name, { state: "Absent" });
    await converge(world);
    const inventory = new Map(world.inventory);
    world.inventory.clear();
    await run(world, 2 * minute);
    await world.stop();

    const done = watch(account);
    for (const [key, resource] of inventory) world.inventory.set(key, resource);
    world.edit("Host", "web-3", { state: "Absent" });
    await run(world, 5 * minute);
    expect([done(), holdReasons(world)]).toEqual([[], ["MassChange"]]);
  },
);

test("a destruction waits while the copy of the counts cannot be stored, and a warning says so once", async () => {
  const { world, account } = await fleet("hetznerCloud", 1);
  const done = watch(account);
  world.store.saveCounts = () => Promise.reject(new Error("it is forbidden"));
  world.edit("Host", "web-1", { state: "Absent" });
  await run(world, 5 * minute);
  const warnings = world.store.events.filter(({ message }) => message.includes("it is forbidden"));
  expect([done(), warnings.length]).toEqual([[], 1]);
  delete world.store.saveCounts;
  await converge(world);
  expect(done()).toEqual(["delete web-1"]);
});
