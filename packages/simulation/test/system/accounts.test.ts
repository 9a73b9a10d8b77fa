import { hour, minute, second } from "@hostwright/core";
import { expect, test } from "vitest";
import { World } from "../../src/world.ts";
import { clouds, converge, fleet, names, running, usable } from "./support.ts";

test("four providers converge while a fifth account is down, and it slows none of them", async () => {
  async function timeToConverge(withDeadAccount) {
    const world = new World();
    const accounts = [...clouds, "ironic"].map((type) => world.addAccount(type));
    for (const account of accounts)
      for (const name of names(10, account.name)) world.writeHost(account, name, usable(account));
    const dead = world.addAccount("hetznerCloud", {}, "dead");
    const hang = () =>
      new Promise((resolve) =>
        world.clock.after(30 * second, () => resolve({ kind: "unanswered", reason: "no answer" })),
      );
    for (const name of names(withDeadAccount ? 200 : 0, "dead")) world.writeHost(dead, name);
    if (withDeadAccount)
      world.network.inject(
        { kind: "custom", send: hang },
        { when: ({ url }) => url.startsWith(dead.origin), times: Infinity },
      );
    await world.commit();
    const start = world.clock.now();
    expect(
      await world.until(() => world.hosts().filter(({ status }) => status?.phase === "Provisioned").length === 40),
    ).toBe(true);
    return world.clock.now() - start;
  }
  expect(await timeToConverge(true)).toBeLessThanOrEqual((await timeToConverge(false)) + second);
});

test("two fleets on one account share a listing, and may use the same server names", async () => {
  const { world, account } = await fleet("openstack");
  world.write("HostProvider", "staging", { type: "openstack", fleet: "staging", secretRef: { name: account.name } });
  world.writeHost(account, "staging-1", { provider: "staging", hostname: "web-1" });
  await converge(world);
  const listings = () => world.network.count(({ url }) => url.includes("/servers"));
  const before = listings();
  await world.pass(30 * minute);
  expect(
    running(account)
      .map(({ name, mark }) => `${name} ${mark.fleet}`)
      .sort(),
  ).toEqual(["web-1 prod", "web-1 staging"]);
  expect(listings() - before).toBeLessThanOrEqual(31);
});

test("two HostProviders on one account each get the providerID of their own settings", async () => {
  const { world, account } = await fleet("openstack");
  const settings = { openstack: { regionalProviderID: true } };
  world.write("HostProvider", "regional", {
    type: "openstack",
    fleet: "other",
    secretRef: { name: account.name },
    ...settings,
  });
  world.writeHost(account, "other-1", { provider: "regional" });
  await converge(world);
  expect(world.hosts().map(({ status }) => status.providerID.startsWith("openstack:///"))).toEqual([true, false]);
});

test("retry asks for stock again at once", async () => {
  const world = new World();
  const account = world.addAccount("hetznerCloud");
  const { serverType, location } = account.simulator.hostBlock(1);
  account.simulator.setStock(serverType, location, false);
  world.writeHost(account, "web-1");
  await world.sync(hour);
  account.simulator.setStock(serverType, location, true);
  await world.request("Host", "web-1", "retry");
  await world.pass(second);
  expect(account.simulator.servers()).toHaveLength(1);
});
