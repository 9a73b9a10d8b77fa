import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { asNode, converge, destructions, fleet, loseState, pooled, running, types, usable } from "./support.ts";

const unread = { userData: { configMapRef: { name: "gone" } } };
const faults = [
  ["a misspelt placeholder", { userData: { inline: "@@hostwright.nmae@@" } }, "nmae"],
  ["a variable that the members lack", { hostname: "n-@@hostwright.vars.n@@" }, "vars.n"],
  ["a cluster that does not exist", { node: { cluster: "mian" } }, "mian"],
  ["a provider that does not exist", { provider: "nobody" }, "nobody"],
  ["a ConfigMap that cannot be read", unread, 'ConfigMap "gone"'],
];

describe.each(["hetznerCloud", "ironic"])("a pool on %s", (type) => {
  test.each(faults)("with %s says so, and its members stay Ready and untouched", async (_name, template, words) => {
    const { world, simulator, write, members } = await pooled(type, 2, { instant: true, spare: 1 });
    const readiness = () => members().map(({ metadata }) => world.condition("Host", metadata.name));
    const [before, deeds] = [readiness().map(({ lastTransitionTime }) => lastTransitionTime), simulator.deeds.length];
    write({}, "second", template);
    await world.commit();
    await world.pass(hour);
    await world.stop();
    await world.start();
    await world.pass(10 * minute);
    expect(readiness()).toMatchObject(before.map((lastTransitionTime) => ({ status: "True", lastTransitionTime })));
    expect(world.condition("HostPool", "workers")).toMatchObject({
      reason: "InvalidSpec",
      message: expect.stringContaining(words),
    });
    expect(world.store.get("HostPool", "workers").status.readyReplicas).toBe(2);

    write();
    await converge(world);
    expect(simulator.deeds).toHaveLength(deeds);
    expect(members().flatMap(({ metadata }) => world.condition("Host", metadata.name, "Drifted") ?? [])).toEqual([]);
  });

  test("is still removed when its ConfigMap has gone first", async () => {
    const { world, account, write } = await pooled(type, 2, { instant: true, pool: { deletionPolicy: "Delete" } });
    write({}, "first", unread);
    await world.sync();
    world.erase("HostPool", "workers");
    await converge(world, 12 * hour);
    expect(running(account)).toEqual([]);
  });
});

test("a member whose server stops meanwhile is not called Ready", async () => {
  const { world, simulator, write, members } = await pooled("ironic", 1, { instant: true });
  write({}, "first", unread);
  await world.sync();
  const [{ metadata, status }] = members();
  simulator.powerByHand(status.serverId, false);
  await world.pass(10 * minute);
  expect(world.condition("Host", metadata.name)).toMatchObject({ status: "False", reason: "InvalidSpec" });
});

describe.each(["hetznerCloud", "ironic"])("a Host on %s whose ConfigMap cannot be read", (type) => {
  const host = { ...asNode, updatePolicy: "Replace", deletionPolicy: "Delete" };

  test("is neither replaced nor unready, and not replaced after a loss of state either", async () => {
    const { world, account } = await fleet(type, 1, { instant: true, cluster: {}, host });
    account.simulator.deeds.length = 0;
    world.writeHost(account, "web-1", { ...host, ...unread }, { image: "second" });
    await world.sync();
    await world.request("Host", "web-1", "replace");
    await world.pass(hour);
    expect(world.condition("Host", "web-1").status).toBe("True");
    expect(world.condition("Host", "web-1", "Drifted").message).toContain('ConfigMap "gone"');
    await loseState(world);
    await world.sync();
    world.writeHost(account, "web-1", host);
    await converge(world);
    expect(destructions(account)).toEqual([]);
  });

  test("is not made, and can still be removed", async () => {
    const { world, account } = await fleet(type, 1, { instant: true, cluster: {}, host });
    for (const name of ["web-1", "web-2"]) world.writeHost(account, name, { ...usable(account), ...host, ...unread });
    await world.sync();
    expect([running(account).length, world.condition("Host", "web-2").reason]).toEqual([1, "InvalidSpec"]);
    for (const name of ["web-1", "web-2"]) world.erase("Host", name);
    await converge(world, 12 * hour);
    expect(running(account)).toEqual([]);
  });
});

describe.each(types.filter((type) => type !== "hetznerRobot"))(
  "on %s, a server that is adopted while it is off",
  (type) => {
    async function adopted() {
      const { world, account, simulator } = await fleet(type, 0, { instant: true });
      const serverId = simulator.addStranger("old", world.machineOf("old"));
      simulator.powerByHand(serverId, false);
      await world.pass(10 * minute);
      world.writeHost(account, "old", { adopt: { serverId } });
      await converge(world, 12 * hour);
      const isOn = async () => {
        await world.pass(hour);
        return simulator.servers().find(({ id }) => id === serverId).powered;
      };
      return { world, simulator, serverId, isOn };
    }

    test("stays off, through a loss of state too, until its Host says otherwise", async () => {
      const { world, isOn } = await adopted();
      expect(await isOn()).toBe(false);
      await loseState(world);
      await converge(world);
      expect(await isOn()).toBe(false);
      world.edit("Host", "old", { powered: true });
      await world.commit();
      expect(await isOn()).toBe(true);
    });

    test("is kept on once a person has started it", async () => {
      const { simulator, serverId, isOn } = await adopted();
      for (const on of [true, false]) {
        simulator.powerByHand(serverId, on);
        expect(await isOn()).toBe(true);
      }
    });
  },
);

describe.each(["hetznerCloud", "ironic"])("on %s, while a ConfigMap cannot be read", (type) => {
  /** The backup says Delete. Then the server is spared, the backup comes back, and the object has left Git. */
  async function survivors(world, account, [kind, name], spare) {
    const backup = world.store.snapshot();
    await spare();
    await world.pass(10 * minute);
    await loseState(world, backup);
    world.erase(kind, name);
    await world.sync();
    await world.pass(2 * hour);
    return running(account).length;
  }

  test("a pool's new Retain outlives the state", async () => {
    const { world, account, write } = await pooled(type, 2, { instant: true, pool: { deletionPolicy: "Delete" } });
    const retain = () => {
      write({ deletionPolicy: "Retain" }, "first", unread);
      return world.sync();
    };
    expect(await survivors(world, account, ["HostPool", "workers"], retain)).toBe(2);
  });

  test.each(["Retain", "forget", "maintain"])("a Host's %s reaches its mark", async (how) => {
    const host = { deletionPolicy: "Delete" };
    const { world, account } = await fleet(type, 1, { instant: true, host });
    const spare = async () => {
      world.writeHost(account, "web-1", { ...(how !== "Retain" && host), ...unread });
      await world.sync();
      if (how !== "Retain") await world.request("Host", "web-1", how, how === "forget" ? "keep" : "on");
    };
    if (how !== "maintain") return expect(await survivors(world, account, ["Host", "web-1"], spare)).toBe(1);
    account.simulator.deeds.length = 0;
    await spare();
    await world.pass(10 * minute);
    await loseState(world);
    world.writeHost(account, "web-1", { ...host, updatePolicy: "Replace" }, { image: "second" });
    await world.sync();
    await world.pass(2 * hour);
    expect([destructions(account), world.host("web-1").status.phase]).toEqual([[], "Maintenance"]);
  });
});

test.each(["hetznerCloud", "ironic"])("a pool on %s leaves off what it adopts while off, and says so", async (type) => {
  const { world, account, simulator } = await fleet(type, 0, { instant: true });
  const serverId = simulator.addStranger("old", world.machineOf("old"));
  simulator.powerByHand(serverId, false);
  await world.pass(10 * minute);
  const physical = account.provider.kind === "physical";
  if (physical)
    world.writeHost(account, "old", { state: "Available", adopt: { serverId } }, { labels: { rack: "r0" } });
  const adopt = physical ? undefined : [{ name: "old", serverId }];
  world.writePool(account, "workers", { replicas: 1, repair: { after: "5m" }, adopt });
  await world.sync();
  await world.pass(2 * hour);
  expect(simulator.servers()).toMatchObject([{ id: serverId, powered: false }]);
  expect(world.condition("HostPool", "workers").message).toContain("old was adopted while it was off");
  simulator.powerByHand(serverId, true);
  await world.pass(10 * minute);
  expect([world.condition("HostPool", "workers").status, destructions(account)]).toEqual(["True", []]);
});
