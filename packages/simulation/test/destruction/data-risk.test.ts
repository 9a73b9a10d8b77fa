import { hour, minute, second } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import {
  approveAll,
  clouds,
  converge,
  fleet,
  loseState,
  names,
  physicals,
  pooled,
  running,
} from "../system/support.ts";
import { approve, emptyWorld, fatal, harmful, holdReasons, lapse, run, underBothStores, watch } from "./support.ts";

const month = 30 * 24 * hour;
const failedStatus = { openstack: "ERROR", equinix: "failed" };

/** The manager ends just after the creates, and the servers boot and serve for a month without it. */
async function servedUnseen(type, atomicApply, write) {
  const site = emptyWorld(type, { atomicApply });
  write(site.world, site.account);
  await site.world.commit();
  await site.world.until(() => site.simulator.servers().length === 3);
  await site.world.pass(2 * second);
  expect(running(site.account)).toEqual([]);
  await lapse(site.world, month);
  expect(running(site.account)).toHaveLength(3);
  return site;
}

const threeHosts = (world, account) => {
  for (const name of names(3, "db")) world.writeHost(account, name);
};

describe("a server that no manager saw run may hold data", () => {
  test.each(underBothStores(Object.keys(failedStatus)))(
    "so when it fails it is reported and kept ($type, atomic: $atomicApply)",
    async ({ type, atomicApply }) => {
      const { world, account, simulator } = await servedUnseen(type, atomicApply, threeHosts);
      const done = watch(account);
      for (const { id } of simulator.servers()) simulator.setStatus(id, failedStatus[type]);
      await run(world, hour);
      expect(done()).toEqual([]);
      expect(world.condition("Host", "db-1")).toMatchObject({ status: "False", reason: "ServerFailed" });
    },
  );

  test.each(Object.keys(failedStatus))("so a pool without repair keeps its failed members (%s)", async (type) => {
    const { world, account, simulator } = await servedUnseen(type, true, (world, account) =>
      world.writePool(account, "workers", { replicas: 3 }),
    );
    const done = watch(account);
    for (const { id } of simulator.servers()) simulator.setStatus(id, failedStatus[type]);
    await run(world, hour);
    expect(done(...harmful)).toEqual([]);
    expect(world.condition("HostPool", "workers").status).toBe("False");
  });

  test.each(clouds)("so when it vanishes it is not made anew without a person (%s)", async (type) => {
    const { world, account, simulator } = await servedUnseen(type, true, threeHosts);
    const done = watch(account);
    simulator.vanish(simulator.servers().find(({ name }) => name === "db-1").id);
    await run(world, hour);
    expect([done(), world.host("db-1").status.hold?.reason]).toEqual([[], "Vanished"]);
    await approve(world, "db-1");
    await converge(world);
    expect(done()).toEqual(["create db-1"]);
  });

  test("so a reinstall that ended unseen is not repeated when the server fails", async () => {
    const host = { updatePolicy: "Replace" };
    const { world, account, simulator } = await fleet("equinix", 1, { host });
    const reinstalls = watch(account);
    world.writeHost(account, "web-1", host, { image: "second" });
    await world.commit();
    await world.until(() => reinstalls("install").length > 0);
    await lapse(world, month);
    const done = watch(account);
    simulator.setStatus(running(account)[0].id, "failed");
    await run(world, hour);
    expect([done(), world.condition("Host", "web-1").status]).toEqual([[], "False"]);
  });
});

describe("a machine that nothing vouches for", () => {
  async function powerCut(world, simulator) {
    await loseState(world);
    for (const { id } of simulator.servers()) simulator.powerByHand(id, false);
    simulator.dropDatabase();
    await world.pass(5 * minute);
  }

  async function withoutDates(world) {
    for (const { metadata } of world.hosts()) world.edit("Host", metadata.name, { overwriteUntil: undefined });
    await converge(world);
  }

  test.each([true, false])(
    "is held after a power cut that took the state and Ironic's database (atomic: %s)",
    async (atomicApply) => {
      const { world, account, simulator } = await fleet("ironic", 3, { atomicApply });
      await withoutDates(world);
      const done = watch(account);
      await powerCut(world, simulator);
      expect([await world.sync(6 * hour), done(...harmful)]).toEqual(["blocked", []]);
      expect(holdReasons(world)).toEqual(Array(3).fill("UnknownMachine"));

      for (const name of names(3)) world.edit("Host", name, { adopt: {}, powered: true });
      await converge(world);
      expect([done(...fatal), running(account).filter(({ powered }) => powered).length]).toEqual([[], 3]);
    },
  );

  test("is held after such a cut when it was a pool's member", async () => {
    const { world, account, simulator } = await pooled("ironic", 2, { nodes: false });
    await withoutDates(world);
    const done = watch(account);
    await powerCut(world, simulator);
    await run(world, 3 * hour);
    expect([done(...harmful), holdReasons(world)]).toEqual([[], ["UnknownMachine", "UnknownMachine"]]);
  });

  const waysOut = {
    "an approval": (world) => approveAll(world),
    "the Host's date": (world) => world.edit("Host", "db-1", { overwriteUntil: "2027-01-01" }),
    "the provider's date": (world, { name }) => world.edit("HostProvider", name, { overwriteUntil: "2027-01-01" }),
  };

  describe.each(physicals)("at %s", (type) => {
    test.each(Object.keys(waysOut))("is held though it is off, and installed after %s", async (way) => {
      const { world, account } = emptyWorld(type, { provider: { overwriteUntil: "2026-12-31" } });
      const done = watch(account);
      world.writeHost(account, "db-1");
      expect([await world.sync(), done(...harmful), holdReasons(world)]).toEqual(["blocked", [], ["UnknownMachine"]]);
      for (const word of ["approve", "adopt", "overwriteUntil"]) {
        expect(world.condition("Host", "db-1").message).toContain(word);
      }
      await waysOut[way](world, account);
      await converge(world, 6 * hour);
      expect(done("install")).toHaveLength(1);
    });

    test.each(["Available", "Absent"])("is not wiped to become %s", async (state) => {
      const { world, account, simulator } = emptyWorld(type);
      const done = watch(account);
      world.writeHost(account, "db-1", { state });
      await run(world, hour);
      expect(done(...harmful)).toEqual([]);
      expect(simulator.servers().filter(({ disks }) => disks !== "system")).toEqual([]);
    });
  });

  test("is not overwritten on the strength of an approval to inspect it", async () => {
    const { world, account } = emptyWorld("hetznerRobot");
    const done = watch(account);
    world.writeHost(account, "db-1", { state: "Inspected" });
    expect(await world.sync()).toBe("blocked");
    const first = world.host("db-1").status.hold;
    await approve(world, "db-1");
    await converge(world, 6 * hour);

    world.edit("Host", "db-1", { state: "Provisioned" });
    expect([await world.sync(12 * hour), done(...fatal)]).toEqual(["blocked", []]);
    expect(world.host("db-1").status.hold.reason).toBe("UnknownMachine");
    await world.request("Host", "db-1", "approve", first.id);
    expect([await world.sync(), done(...fatal)]).toEqual(["blocked", []]);

    await approve(world, "db-1");
    await converge(world, 12 * hour);
    expect(done("install")).toHaveLength(1);
  });

  test.each(physicals)("is not overwritten later on the strength of a date that has passed (%s)", async (type) => {
    const { world, account } = emptyWorld(type);
    const done = watch(account);
    world.writeHost(account, "db-1", { state: "Inspected", overwriteUntil: "2027-01-01" });
    await converge(world, 6 * hour);
    await lapse(world, month);
    world.edit("Host", "db-1", { state: "Provisioned" });
    await run(world, 3 * hour);
    expect([done(...fatal), holdReasons(world)]).toEqual([[], ["UnknownMachine"]]);
  });
});
