import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { converge, pooled, running, usable } from "../system/support.ts";
import { autoscaled, unregistered } from "./support.ts";

const sites = {
  hetznerCloud: { locations: ["fsn1", "nbg1"], sellOut: (cloud, site) => cloud.setStock("cx23", site, false) },
  equinix: { locations: ["da", "sv"], sellOut: (metal, site) => metal.setStock("c3.small.x86", site, false) },
  openstack: { locations: ["nova", "annex"], sellOut: (cloud, site) => cloud.sellOut("small", site) },
};
const errors = (instances) => instances().filter(({ error }) => error);

describe.each(Object.entries(sites))("%s", (type, { locations, sellOut }) => {
  test("members spill over from a location that is sold out, and stay there", async () => {
    const { world, account, simulator, write, members } = await pooled(type, 0, { pool: { spread: { locations } } });
    sellOut(simulator, locations[0]);
    write({ replicas: 4 });
    await converge(world, 30 * minute);
    const ids = running(account).map(({ id }) => id);
    await world.pass(hour);
    expect(members().map(({ status }) => status.location)).toEqual(Array(4).fill(locations[1]));
    expect(running(account).map(({ id }) => id)).toEqual(ids);
  });

  test("the autoscaler hears of no stock once every location is sold out, and not before", async () => {
    const { world, simulator, grow, instances, remove, group } = await autoscaled(type, {
      pool: { spread: { locations } },
    });
    sellOut(simulator, locations[0]);
    await grow(2);
    await world.until(() => errors(instances).length > 0, 20 * minute);
    expect(instances().map(({ state }) => state)).toEqual(["running", "running"]);

    sellOut(simulator, locations[1]);
    await grow(3);
    expect(await world.until(() => errors(instances).length === 3, 14 * minute)).toBe(true);
    const failed = errors(instances);
    expect(failed[0].error).toEqual({
      code: "Capacity",
      outOfResources: true,
      message: expect.stringContaining(locations[1]),
    });
    expect(await remove(failed.map(unregistered))).toEqual({ kind: "ok" });
    await converge(world);
    expect(await remove(failed.map(unregistered))).toEqual({ kind: "ok" });
    expect([group().target, instances().length, world.hosts().length]).toEqual([2, 2, 2]);
  });
});

test("a full quota reaches the autoscaler, and a decrease takes back only what has no server", async () => {
  const { world, simulator, grow, instances, scale, group } = await autoscaled("hetznerCloud");
  simulator.limitServers(1);
  await grow(3);
  await world.pass(minute);
  expect(errors(instances).map(({ error }) => [error.code, error.outOfResources])).toEqual(
    Array(2).fill(["Quota", true]),
  );
  expect((await scale({ kind: "decrease", delta: -3 })).kind).toBe("refused");
  expect((await scale({ kind: "decrease", delta: -2 })).kind).toBe("ok");
  await converge(world);
  expect([group().target, simulator.servers().length, simulator.deeds.filter(({ kind }) => kind === "delete")]).toEqual(
    [1, 1, []],
  );
});

test("the members up to min show no error, since the autoscaler could not remove them", async () => {
  const { world, simulator, write, grow, instances } = await autoscaled("hetznerCloud");
  simulator.setStock("cx23", "fsn1", false);
  write({ autoscaling: { min: 1, max: 9 } });
  await world.sync(minute);
  await grow(2);
  await world.pass(10_000);
  expect([instances().length, errors(instances).length]).toEqual([3, 2]);
});

test("a physical pool that has too few hosts says so, and the seats are given up once", async () => {
  const { world, grow, instances, remove, group } = await autoscaled("ironic", { spare: 1 });
  await grow(3);
  await world.pass(minute);
  const failed = errors(instances);
  expect(failed.map(({ error }) => [error.code, error.outOfResources])).toEqual(Array(2).fill(["NoFreeHost", true]));
  for (const seats of [failed.slice(0, 1), failed.slice(0, 1)]) await remove(seats.map(unregistered));
  expect(group().target).toBe(2);
  await remove(failed.map(unregistered));
  await converge(world);
  expect([group().target, world.cluster.nodes().length]).toEqual([1, 1]);
});

describe("the template of a pool at zero", () => {
  test.each([
    ["hetznerCloud", {}, { cpu: "2", memory: "4096Mi", "ephemeral-storage": "38146Mi" }, "amd64"],
    ["hetznerCloud", { serverType: "cax11" }, { cpu: "2", memory: "4096Mi" }, "arm64"],
    ["equinix", {}, { cpu: "8", memory: "32768Mi", "ephemeral-storage": "457763Mi" }, "amd64"],
    ["openstack", { bootVolume: { sizeGiB: 50 } }, { cpu: "1", "ephemeral-storage": "51200Mi" }, "amd64"],
  ])("has the size of %s's type %j", async (type, block, capacity, architecture) => {
    const { group } = await autoscaled(type, { template: { [type]: block } });
    expect(group().template).toMatchObject({ capacity, labels: { "kubernetes.io/arch": architecture } });
  });

  test.each(["ironic", "hetznerRobot"])("has what was inspected at %s", async (type) => {
    const { world, account, group } = await autoscaled(type, { spare: 1 });
    if (type === "ironic") {
      expect(world.condition("HostPool", "workers").message).toContain("None of its hosts has been inspected");
      world.writeHost(account, "metal-2", { state: "Available", ...usable(account), ironic: { inspect: true } });
      await converge(world, 12 * hour);
    }
    const { cpus, memoryMiB } = world.hosts().at(-1).status.hardware;
    expect(group().template.capacity).toMatchObject({ cpu: `${cpus}`, memory: `${memoryMiB}Mi` });
  });

  test("follows the template, and is missing, with the cause in the status, for a type that does not exist", async () => {
    const { world, write, group } = await autoscaled("hetznerCloud");
    write({}, "first", { hetznerCloud: { serverType: "cx99" } });
    await converge(world);
    expect(group().template).toBeUndefined();
    expect(world.condition("HostPool", "workers").message).toMatch(/cannot grow from zero.*no server type "cx99"/);

    const taints = [{ key: "gpu", effect: "NoSchedule" }];
    const node = { cluster: "main", labels: { tier: "gpu" }, taints };
    const resources = { "nvidia.com/gpu": "1", memory: "7Gi" };
    write({ autoscaling: { min: 0, max: 3, resources } }, "first", { node, hetznerCloud: { serverType: "cx33" } });
    await converge(world);
    expect(group().template).toMatchObject({ taints, labels: node.labels, allocatable: { ...resources, cpu: "4" } });
    const writes = world.store.writes;
    await world.pass(hour);
    expect(world.store.writes).toBe(writes);
  });
});
