import { hour } from "@hostwright/core";
import { expect, test } from "vitest";
import { converge, fleet, pooled, running, usable } from "./support.ts";

const talos = "version: v1alpha1\nmachine:\n  type: worker\n";

test.each(["hetznerCloud", "ironic"])("on %s, a Host with another's address is not made", async (type) => {
  const { world, account } = await fleet(type, 1, { instant: true, host: { addresses: ["2001:db8::1"] } });
  const write = (address) => world.writeHost(account, "web-2", { ...usable(account), addresses: [address] });
  write("2001:DB8:0::1");
  await world.sync();
  expect(world.condition("Host", "web-2")).toMatchObject({
    reason: "Conflict",
    message: expect.stringContaining("Host web-1 has address 2001:db8::1 too"),
  });
  expect([running(account).length, world.condition("Host", "web-1").status]).toEqual([1, "True"]);

  world.edit("Host", "web-1", { addresses: ["2001:db8::2"] });
  await converge(world, 12 * hour);
  expect(running(account)).toHaveLength(2);
});

test("a pool whose members would share a privateIP stops, and keeps those that it has", async () => {
  const { world, account, simulator } = await pooled("hetznerCloud", 3, { instant: true, nodes: false });
  const { template } = world.store.get("HostPool", "workers").spec;
  const hetznerCloud = { ...template.spec.hetznerCloud, networks: ["private"], privateIP: "10.0.0.5" };
  const deeds = simulator.deeds.length;
  world.edit("HostPool", "workers", { template: { spec: { ...template.spec, hetznerCloud } } });
  await world.sync();
  expect(world.condition("HostPool", "workers")).toMatchObject({
    reason: "InvalidSpec",
    message: expect.stringContaining("privateIP: only one server can have this, and the pool has 3"),
  });
  expect([running(account).length, simulator.deeds.length]).toEqual([3, deeds]);
});

test.each([
  ["the spec", { inline: talos }],
  ["a secret", { secretRef: { name: "boot" } }],
])("nothing is rolled for kubeadm beside a Talos configuration in %s", async (_name, userData) => {
  const pool = { maxSurge: 0, maxUnavailable: 1 };
  const { world, simulator, write } = await pooled("hetznerCloud", 2, { instant: true, pool });
  world.secrets.set("boot", { value: talos });
  const deeds = simulator.deeds.length;
  write({}, "first", { node: { cluster: "main", join: "kubeadm" }, userData });
  await world.sync();
  await world.pass(hour);
  expect(simulator.deeds.slice(deeds).map(({ kind }) => kind)).toEqual([]);
  expect(world.condition("HostPool", "workers").message).toContain("a Talos configuration");
});
