import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { asNode, converge, fleet, loseState, pooled, running } from "../system/support.ts";
import { approve, fatal, harmful, holdReasons, run, watch } from "./support.ts";

test.each([
  ["maintain", "on", "Maintenance"],
  ["forget", "keep", "Forgotten"],
])("a wiped Robot server that a person has switched off outlives the state (%s)", async (request, word, reason) => {
  const { world, account, simulator } = await fleet("hetznerRobot", 1, { host: { state: "Available" } });
  await world.request("Host", "web-1", request, word);
  await run(world, 10 * minute);
  simulator.powerByHand(simulator.servers()[0].id, false);
  const done = watch(account);
  await loseState(world);
  await run(world, 2 * hour);
  expect([done(...harmful), world.condition("Host", "web-1").reason]).toEqual([[], reason]);
});

test("a backup from an earlier forget does not end a later one", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 1);
  await world.request("Host", "web-1", "forget", "keep");
  await run(world, 10 * minute);
  const backup = world.store.snapshot();
  world.edit("Host", "web-1", { powered: false });
  await run(world, 10 * minute);
  await world.request("Host", "web-1", "forget", "keep");
  await run(world, 10 * minute);
  simulator.powerByHand(running(account)[0].id, true);
  await run(world, 10 * minute);
  const done = watch(account);
  await loseState(world, backup);
  await run(world, hour);
  expect([done(...harmful), world.condition("Host", "web-1").reason]).toEqual([[], "Forgotten"]);
});

describe.each(["hetznerCloud", "ironic", "hetznerRobot"])("a hook that was set on a Host by hand (%s)", (type) => {
  const hook = "hold.hostwright.dev/ceph";

  async function hooked() {
    const host = { updatePolicy: "Replace" };
    const { world, account } = await fleet(type, 1, { host });
    await world.store.annotate(world.host("web-1"), { [hook]: "" });
    world.writeHost(account, "web-1", host, { image: "second" });
    await run(world, hour);
    return { world, done: watch(account) };
  }

  test("becomes a hold when it is lost with the state, once", async () => {
    const { world, done } = await hooked();
    for (const _loss of [1, 2]) {
      await loseState(world);
      await run(world, hour);
      expect([done(...fatal), holdReasons(world)]).toEqual([[], ["Retained"]]);
    }
    await approve(world, "web-1");
    await converge(world, 6 * hour);
    expect(world.host("web-1").status.record.hook.value).toBe("none");
  });

  test.each([
    ["a maintenance", ["maintain", "on"], ["maintain", "end"]],
    ["a forget", ["forget", "keep"], ["retry"]],
  ])("becomes a hold when it is lost with the state during %s", async (_name, begin, end) => {
    const { world, done } = await hooked();
    await world.request("Host", "web-1", ...begin);
    await run(world, 10 * minute);
    await loseState(world);
    await run(world, 10 * minute);
    await world.request("Host", "web-1", ...end);
    await run(world, hour);
    expect([done(...fatal), holdReasons(world)]).toEqual([[], ["Retained"]]);
  });

  test("becomes a hold when the Host is renamed", async () => {
    const { world, done } = await hooked();
    world.write("Host", "db", { ...world.inventory.get("Host/web-1").spec, previousName: "web-1" });
    world.erase("Host", "web-1");
    await run(world, hour);
    expect([done(...fatal), holdReasons(world)]).toEqual([[], ["Retained"]]);
  });

  test("needs no approval when its owner lifts it", async () => {
    const { world, done } = await hooked();
    await world.store.annotate(world.host("web-1"), { [hook]: null });
    await converge(world, 6 * hour);
    expect(done(...fatal)).not.toEqual([]);
  });
});

test.each(["hetznerCloud", "ironic"])("a hook on a member's Host outlives the state (%s)", async (type) => {
  const { world, account, members, write } = await pooled(type, 1, { spare: 1 });
  await world.store.annotate(members()[0], { "hold.hostwright.dev/ceph": "" });
  const done = watch(account);
  write({}, "second");
  await run(world, 3 * hour);
  await loseState(world);
  await run(world, 3 * hour);
  expect([done("delete", "wipe"), holdReasons(world)]).toEqual([[], ["Retained"]]);
});

test("a member in rescue is put into maintenance when Ironic forgets it, so repair still leaves it alone", async () => {
  const { world, account, simulator, members } = await pooled("ironic", 3, { pool: { repair: { after: "5m" } } });
  const { metadata, status } = members()[0];
  simulator.putAside(status.serverId, true);
  world.kubelets.unwell.add(status.hostname);
  await run(world, 10 * minute);
  const done = watch(account);
  simulator.dropDatabase();
  await run(world, 3 * hour);
  expect([done(...harmful), world.host(metadata.name).status.phase]).toEqual([[], "Maintenance"]);

  world.kubelets.unwell.clear();
  await world.request("Host", metadata.name, "maintain", "end");
  await converge(world);
  expect([done(...harmful), world.host(metadata.name).status.phase]).toEqual([[], "Provisioned"]);
});

test.each(["ironic", "hetznerCloud"])(
  "a server that was put aside after the last listing is not drained (%s)",
  async (type) => {
    const { world, simulator } = await fleet(type, 1, { host: asNode, cluster: {} });
    await run(world, 10 * minute + 20_000);
    simulator.putAside(world.host("web-1").status.serverId, true);
    await world.request("Host", "web-1", "reboot");
    await run(world, 10 * minute);
    expect([world.cluster.node("web-1").cordonedByUs, world.condition("Host", "web-1").reason]).toEqual([
      false,
      "SetAside",
    ]);
  },
);

test("a request for a machine whose firmware update has failed does not hide the way on", async () => {
  const { world, account } = await fleet("ironic", 1);
  const firmware = [{ component: "bmc", version: "2.0", url: "http://127.0.0.1/broken-2.0.bin" }];
  world.writeHost(account, "web-1", { ironic: { firmware } });
  await run(world, hour);
  await world.request("Host", "web-1", "replace");
  await run(world, 10 * minute);
  expect(world.condition("Host", "web-1").message).toContain("Correct or undo the change");
  const done = watch(account);
  world.writeHost(account, "web-1");
  await converge(world, 6 * hour);
  expect(done(...fatal)).toEqual(["wipe web-1", "install web-1"]);
});
