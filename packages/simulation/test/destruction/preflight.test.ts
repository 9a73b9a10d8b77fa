import { hour, minute, second } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { asNode, converge, fleet, physicals, pooled, running, usable } from "../system/support.ts";
import { editBlock, emptyWorld, fatal, harmful, run, watch } from "./support.ts";

/** All that the manager has said about a Host. */
function said(world, name) {
  const events = world.store.events.filter(({ key }) => key === `Host/${name}`);
  return [...world.host(name).status.conditions, ...events].map(({ message }) => message).join("\n");
}

const causes = {
  "a request": (world) => world.request("Host", "web-1", "replace"),
  "updatePolicy Replace": (world) => world.edit("Host", "web-1", { updatePolicy: "Replace" }),
};

describe.each(Object.keys(causes))("%s is refused before anything is stopped", (cause) => {
  async function expectRefusal(world, account, words) {
    const done = watch(account);
    await world.sync();
    await causes[cause](world);
    await run(world, hour);
    expect([done(), running(account).length]).toEqual([[], 1]);
    expect(said(world, "web-1")).toMatch(words);
  }

  test.each(physicals)("on an imported host that has no image (%s)", async (type) => {
    const { world, account, simulator } = emptyWorld(type);
    world.writeHost(account, "web-1", { adopt: {}, [type]: { image: undefined } });
    simulator.addStranger("web-1", world.machineOf("web-1"));
    await converge(world);
    world.edit("Host", "web-1", { userData: { inline: "#cloud-config\n" } });
    await expectRefusal(world, account, /image/);
  });

  test("when the new server's type is not available", async () => {
    const { world, account, simulator } = await fleet("hetznerCloud");
    simulator.setStock("cx23", "nbg1", false);
    editBlock(world, account, "web-1", { location: "nbg1" });
    await expectRefusal(world, account, /cx23/);
  });

  test("when the new device's plan is out of stock", async () => {
    const { world, account, simulator } = await fleet("equinix");
    simulator.setStock("c3.small.x86", "sv", false);
    editBlock(world, account, "web-1", { metro: "sv" });
    await expectRefusal(world, account, /c3\.small\.x86/);
  });

  test.each([
    ["ironic", { inspect: true }, { rootDevice: { wwn: "0x5000000000000bad" } }],
    ["ironic", { inspect: true }, { rootDevice: { minSizeGiB: 4000 } }],
    ["hetznerRobot", {}, { rootDevices: [{ wwn: "eui.0000000000000bad" }] }],
  ])("when no known disk matches the hint (%s, %o, %j)", async (type, block, hint) => {
    const { world, account } = await fleet(type, 1, { host: { [type]: block } });
    editBlock(world, account, "web-1", hint);
    await expectRefusal(world, account, /disk/);
  });
});

test("a server is not stopped for a resize to a type that is not available", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 1, { host: { updatePolicy: "Replace" } });
  const done = watch(account);
  simulator.setStock("cx33", "fsn1", false);
  editBlock(world, account, "web-1", { serverType: "cx33" });
  await run(world, hour);
  expect(done()).toEqual([]);
  simulator.setStock("cx33", "fsn1", true);
  await world.request("Host", "web-1", "retry");
  await converge(world);
  expect([simulator.show(running(account)[0].id).server_type.name, running(account)[0].powered]).toEqual([
    "cx33",
    true,
  ]);
});

test("a roll without surge takes no member out for a type that is not available", async () => {
  const pool = { maxSurge: 0, maxUnavailable: 1 };
  const { world, account, simulator, write } = await pooled("hetznerCloud", 3, { pool });
  const done = watch(account);
  simulator.setStock("cx33", "fsn1", false);
  write({}, "second", { hetznerCloud: { serverType: "cx33" } });
  await run(world, hour);
  expect(done(...harmful)).toEqual([]);
});

describe.each([
  ["one secret", ["bmc-a", "bmc-a"]],
  ["two secrets", ["bmc-a", "bmc-b"]],
])("two Hosts that reach one BMC by %s", (_how, secrets) => {
  function site() {
    const { world, account } = emptyWorld("ironic");
    world.secrets.set("bmc-a", { address: "127.0.0.9", username: "admin", password: "first" });
    world.secrets.set("bmc-b", { address: "ipmi://127.0.0.9:623", username: "operator", password: "second" });
    const write = (index) => {
      const ironic = { driver: "ipmi", bmcSecretRef: { name: secrets[index] } };
      world.writeHost(account, `db-${index}`, { ...usable(account), ironic });
    };
    return { world, account, write };
  }

  test("are a Conflict, and neither is deployed", async () => {
    const { world, account, write } = site();
    const done = watch(account);
    write(0);
    write(1);
    await run(world, hour);
    expect(done(...harmful)).toEqual([]);
    expect(world.condition("Host", "db-0")).toMatchObject({
      reason: "Conflict",
      message: expect.stringContaining("db-1"),
    });
    expect(said(world, "db-1")).not.toContain("127.0.0.9");
  });

  test("leave the one that runs alone", async () => {
    const { world, account, write } = site();
    write(0);
    await converge(world);
    const done = watch(account);
    write(1);
    await run(world, hour);
    expect([done(...harmful), world.condition("Host", "db-1").reason]).toEqual([[], "Conflict"]);
  });
});

test("a pool that is removed takes along a member that was kept because its successor has no image", async () => {
  const pool = { maxSurge: 0, deletionPolicy: "Delete" };
  const { world, account, write } = await pooled("hetznerCloud", 1, { pool, nodes: false });
  write({}, "first", { hetznerCloud: { ...account.simulator.hostBlock(1), image: "no-such-image" } });
  await run(world, hour);
  expect(running(account)).toHaveLength(1);
  world.erase("HostPool", "workers");
  await run(world, hour);
  expect(running(account)).toEqual([]);
});

test("stock that runs out during the drain keeps the server", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 1, { cluster: {}, host: asNode });
  const done = watch(account);
  world.cluster.spentBudgets.add("db/pg");
  world.cluster.schedule("web-1", { budget: "db/pg" });
  await world.request("Host", "web-1", "replace");
  await run(world, minute);
  simulator.setStock("cx23", "fsn1", false);
  await run(world, minute);
  world.cluster.spentBudgets.clear();
  await run(world, 10 * minute);
  expect([done(...fatal), world.condition("Host", "web-1").reason]).toEqual([[], "Capacity"]);
});

test.each(["hetznerCloud", "openstack"])("a replacement gets through where %s answers slowly", async (type) => {
  const { world, account } = await fleet(type, 1);
  const done = watch(account);
  const send = async (request, pass) => {
    await new Promise((resolve) => world.clock.after(14 * second, resolve));
    return pass(request);
  };
  world.network.inject({ kind: "custom", send }, { times: Infinity });
  await world.request("Host", "web-1", "replace");
  await run(world, hour);
  expect(done("delete", "create")).toEqual(["delete web-1", "create web-1"]);
});

test("and where the vendor allows only a few requests a minute", async () => {
  const { world, account } = await fleet("hetznerCloud", 1);
  const done = watch(account);
  const used = new Map();
  const when = () => {
    const window = Math.floor(world.clock.now() / minute);
    used.set(window, (used.get(window) ?? 0) + 1);
    return used.get(window) > 6;
  };
  const refusal = { kind: "fail", status: 429, headers: { "retry-after": "60" } };
  world.network.inject(refusal, { when, times: Infinity });
  await world.request("Host", "web-1", "replace");
  await run(world, 2 * hour);
  expect(done("delete")).toEqual(["delete web-1"]);
});
