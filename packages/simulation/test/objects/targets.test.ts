import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { run } from "../destruction/support.ts";
import { asNode, converge, deeds, loseState, running } from "../system/support.ts";
import { built, describeAll, makers, project } from "./support.ts";

/** Collects the servers that were still targets when a request took them down. */
function watchTargets({ world, simulator, objects }) {
  const caught = [];
  let [seen, before] = [simulator.deeds.length, objects.targeted()];
  world.afterRequest = () => {
    for (const { kind, server } of simulator.deeds.slice(seen))
      if (["delete", "install", "reset", "power"].includes(kind) && before.includes(server.id))
        caught.push(`${kind} ${server.name}`);
    [seen, before] = [simulator.deeds.length, objects.targeted()];
  };
  return caught;
}

const names = (world) =>
  world
    .hosts()
    .map(({ metadata }) => metadata.name)
    .sort();

describe.each(makers)("at %s", (type) => {
  test("targets follow a roll, a scale-down and a reboot, and each server leaves before it goes down", async () => {
    const site = project(type);
    const { world } = site;
    world.addCluster();
    const writePool = describeAll(site, { replicas: 3, template: asNode });
    await converge(world);
    const caught = watchTargets(site);
    let fewest = 3;
    world.everyBeat(() => {
      fewest = Math.min(fewest, site.objects.targeted().length);
    });
    writePool({}, "second");
    await converge(world);
    expect([site.targets(), fewest]).toEqual([names(world), 3]);
    writePool({ replicas: 2 }, "second");
    await converge(world);
    await world.request("Host", names(world)[0], "reboot");
    await run(world, 10 * minute);
    expect([site.targets(), site.objects.targeted().length, caught]).toEqual([names(world), 2, []]);
  });

  test.each(["roll", "switch"])("a balancer is never empty during a %s to a server that is ready", async (change) => {
    const site = await built(type, { replicas: 1 });
    const { world, account } = site;
    world.writePool(account, "green", { replicas: 1 }, { template: site.inside });
    await converge(world);
    const before = site.objects.targeted();
    let fewest = 1;
    world.afterRequest = () => {
      fewest = Math.min(fewest, site.objects.targeted().length);
    };
    if (change === "roll") site.writePool({}, "second");
    else site.balancer({ targets: { pools: ["green"] } });
    await converge(world);
    expect([fewest, site.objects.targeted().length]).toEqual([1, 1]);
    expect(site.objects.targeted()).not.toEqual(before);
  });

  test("a server that is to go down just as it joins leaves again first", async () => {
    const site = await built(type, { replicas: 1 });
    const { world, account } = site;
    world.writeHost(account, "db", site.inside);
    await converge(world);
    await world.pass(2 * minute);
    const caught = watchTargets(site);
    site.balancer({ targets: { pools: ["web"], hosts: ["db"] } });
    await world.commit();
    await world.until(() => site.objects.targeted().length === 2);
    await world.request("Host", "db", "reboot");
    await run(world, 10 * minute);
    expect([caught, deeds(account, "reset", "power").length > 0]).toEqual([[], true]);
  });

  test("a host in maintenance gets no traffic, and health shows in the status", async () => {
    const site = await built(type);
    const { world } = site;
    const [first, second] = names(world);
    await world.request("Host", first, "maintain", "on");
    site.objects.setHealth(world.host(second).status.serverId, "unhealthy");
    await run(world, 20 * minute);
    expect(site.status("HostLoadBalancer", "api").targets).toMatchObject([{ host: second, health: "unhealthy" }]);
    await loseState(world);
    await run(world, 20 * minute);
    expect(site.targets()).toEqual([second]);
    await world.request("Host", first, "maintain", "end");
    await converge(world);
    expect(site.targets()).toEqual([first, second]);
  });

  test("a server waits for a balancer that cannot take it out, and says so", async () => {
    const site = await built(type);
    const { world, account } = site;
    world.edit("HostLoadBalancer", "api", { paused: true });
    site.writePool({ replicas: 1 });
    expect([await world.sync(), running(account).length]).toEqual(["blocked", 2]);
    expect(world.hosts().map(({ status }) => status.conditions[0].message)).toContainEqual(
      expect.stringMatching(/HostLoadBalancer api to take it out.*paused/),
    );
    world.edit("HostLoadBalancer", "api", { paused: undefined });
    await converge(world);
    expect(running(account)).toHaveLength(1);
  });

  test("a misspelt target that bypasses the loader takes no traffic away", async () => {
    const site = await built(type, { world: { atomicApply: false } });
    site.balancer({ targets: { pools: ["wbe"] } });
    await run(site.world, hour);
    expect([site.world.condition("HostLoadBalancer", "api").reason, site.objects.targeted().length]).toEqual([
      "InvalidSpec",
      2,
    ]);
    site.balancer({ targets: {} });
    await converge(site.world);
    expect(site.objects.targeted()).toEqual([]);
  });

  test("a renamed pool stays behind its balancer", async () => {
    const site = await built(type);
    const { world } = site;
    await world.pass(2 * minute);
    const { spec } = world.inventory.get("HostPool/web");
    const [ids, servers] = [site.ids(), running(site.account).map(({ id }) => id)];
    let fewest = 2;
    world.afterRequest = () => {
      fewest = Math.min(fewest, site.objects.targeted().length);
    };
    world.erase("HostPool", "web");
    world.write("HostPool", "front", { ...spec, previousName: "web" });
    site.balancer({ targets: { pools: ["front"] } });
    await converge(world);
    await loseState(world);
    await converge(world);
    expect([fewest, site.ids(), running(site.account).map(({ id }) => id)]).toEqual([2, ids, servers]);
  });
});

test("a Robot server is a target by its address, and leaves before it is wiped", async () => {
  const site = project("hetznerCloud");
  const { world, account, simulator } = site;
  const robot = world.addAccount("hetznerRobot");
  world.writeHost(robot, "big", { overwriteUntil: "2030-01-01" });
  const { ip } = world.inventory.get("Host/big").spec.hetznerRobot;
  simulator.console.ownAddress(ip);
  world.write("HostLoadBalancer", "api", {
    provider: account.name,
    ports: [{ port: 443 }],
    targets: { hosts: ["big"] },
    hetznerCloud: { location: "fsn1" },
  });
  await converge(world, 12 * hour);
  expect(site.status("HostLoadBalancer", "api").targets).toMatchObject([{ host: "big", address: ip }]);
  await loseState(world);
  world.network.requests.length = 0;
  await converge(world);
  expect(site.writes()).toEqual([]);
  const deeds = robot.simulator.deeds.length;
  world.edit("Host", "big", { state: "Absent" });
  await world.commit();
  await world.until(() => robot.simulator.deeds.length > deeds);
  expect(site.objects.targeted()).toEqual([]);
});

test("lost state takes no traffic from a pool whose own provider cannot be listed", async () => {
  const site = project("openstack");
  const { world } = site;
  const other = world.addAccount("hetznerCloud");
  site.network();
  site.balancer({ targets: { pools: ["web"] } });
  world.writePool(other, "web", { replicas: 2 });
  await converge(world);
  await world.pass(2 * minute);
  await loseState(world);
  world.secrets.set(other.name, {});
  await run(world, 10 * minute);
  expect(site.objects.targeted()).toHaveLength(2);
});

test("a refusal stays in the status however long it lasts", async () => {
  const { world } = await built("hetznerCloud", { replicas: 1 });
  world.edit("HostLoadBalancer", "api", { ports: [1, 2, 3, 4, 5, 6].map((port) => ({ port })) });
  await world.commit();
  await world.pass(45 * minute);
  const message = expect.stringContaining("a larger one than lb11");
  expect(world.condition("HostLoadBalancer", "api")).toMatchObject({ reason: "Quota", message });
});

test("no member goes in the place of one that passes from its maintenance into a reboot", async () => {
  const { world, objects } = await built("hetznerCloud", { replicas: 2 });
  const [resting, replaced] = names(world);
  await world.store.annotate(world.host(replaced), { "hold.hostwright.dev/ceph": "" });
  await world.request("Host", replaced, "replace");
  await run(world, 5 * minute);
  await world.request("Host", resting, "maintain", "on");
  await world.request("Host", resting, "reboot");
  await run(world, 5 * minute);
  await world.store.annotate(world.host(replaced), { "hold.hostwright.dev/ceph": null });
  await run(world, 5 * minute);
  await world.request("Host", resting, "maintain", "end");
  await run(world, minute / 2);
  expect([world.condition("Host", resting).reason, objects.targeted().length]).toEqual(["Restarting", 2]);
  await converge(world);
  expect(names(world)).not.toContain(replaced);
});
