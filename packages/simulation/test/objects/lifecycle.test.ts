import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { holdReasons, run } from "../destruction/support.ts";
import { approveAll, converge, eraseHosts, loseState, running, story } from "../system/support.ts";
import { built, describeAll, makers, project, ssh } from "./support.ts";

const counts = (ids, empty) => ids.map((some, kind) => some.length - empty[kind].length);

describe.each(makers)("at %s", (type) => {
  test.each([true, false])("one commit builds it all, and one removes it all (atomic: %s)", async (atomicApply) => {
    const site = await built(type, { policy: "Delete", replicas: 5, world: { atomicApply } });
    const { world, simulator, empty } = site;
    expect(counts(site.ids(), empty)).toEqual([1, 1, 1, 1]);
    expect(site.targets()).toEqual(
      world
        .hosts()
        .map(({ metadata }) => metadata.name)
        .sort(),
    );
    expect(site.status("HostLoadBalancer", "api").addresses.length).toBeGreaterThan(0);

    eraseHosts(world);
    await run(world, 5 * minute);
    expect([await world.sync(), holdReasons(world)], story(world)).toEqual(["blocked", Array(5).fill("MassChange")]);
    expect([counts(site.ids(), empty), site.targets().length]).toEqual([[1, 1, 1, 1], 5]);
    await approveAll(world);
    await converge(world);
    expect([site.ids(), simulator.servers(), simulator.leftovers()]).toEqual([empty, [], []]);
    expect(world.store.snapshot().entries).toHaveLength(1);
  });

  test("at rest nothing is written, and each kind adds at most one request to a listing", async () => {
    const { world, writes } = await built(type);
    await world.pass(20 * minute);
    const stored = JSON.stringify(world.store.snapshot());
    world.network.requests.length = 0;
    await world.pass(hour);
    const listings = world.network.requests.filter(({ url }) => /\/servers(\/detail)?(\?|$)/.test(url)).length;
    const ofKinds = world.network.requests.filter(({ url }) => !/\/(servers|images|tokens)\b/.test(url));
    expect([writes(), JSON.stringify(world.store.snapshot())]).toEqual([[], stored]);
    expect(ofKinds.length).toBeLessThanOrEqual(4 * listings);
    expect(listings).toBeGreaterThan(8);
  });

  test("lost state makes nothing twice and changes nothing", async () => {
    const site = await built(type, { policy: "Delete", replicas: 3 });
    const { world } = site;
    await world.pass(2 * minute);
    const [ids, targets] = [site.ids(), site.targets()];
    world.network.requests.length = 0;
    await loseState(world);
    await converge(world);
    await world.pass(10 * minute);
    expect([site.ids(), site.targets(), site.writes()]).toEqual([ids, targets, []]);
  });

  test("by default everything outlives its removal, and is taken up again when it is put back", async () => {
    const site = await built(type);
    const { world, account } = site;
    const ids = site.ids();
    world.network.requests.length = 0;
    eraseHosts(world);
    await run(world, 10 * minute);
    expect(world.store.snapshot().entries).toHaveLength(1);
    describeAll(site);
    await converge(world);
    expect([site.ids(), site.writes(), running(account).length]).toEqual([ids, [], 2]);
  });

  test("a removed HostProvider keeps all that has Delete", async () => {
    const site = await built(type, { policy: "Delete" });
    const ids = site.ids();
    site.world.inventory.clear();
    await run(site.world, 10 * minute);
    expect([site.ids(), site.world.store.snapshot().entries]).toEqual([ids, []]);
  });

  test("a backup from before Retain does not delete", async () => {
    const site = project(type);
    site.network({ deletionPolicy: "Delete" });
    await converge(site.world);
    const [ids, backup] = [site.ids(), site.world.store.snapshot()];
    site.network({ deletionPolicy: "Retain" });
    await converge(site.world);
    site.world.erase("HostNetwork", "inner");
    await loseState(site.world, backup);
    await run(site.world, hour);
    expect([site.ids(), site.status("HostNetwork", "inner").hold.reason]).toEqual([ids, "Retained"]);
    await site.world.request("HostNetwork", "inner", "forget");
    await converge(site.world);
    expect([site.ids(), site.status("HostNetwork", "inner")]).toEqual([ids, undefined]);
  });

  test("a backup that deletes a network does not delete a later one of that name that was retained", async () => {
    const site = project(type);
    const { world } = site;
    site.network({ deletionPolicy: "Delete" });
    await converge(world);
    const backup = world.store.snapshot();
    world.erase("HostNetwork", "inner");
    await run(world, 10 * minute);
    site.network();
    await converge(world);
    const ids = site.ids();
    world.erase("HostNetwork", "inner");
    await loseState(world, backup);
    await run(world, hour);
    expect([site.ids(), site.status("HostNetwork", "inner")?.hold.reason]).toEqual([ids, "Retained"]);
  });

  test("a backup from just before a delete that was never sent does not delete what was retained since", async () => {
    const site = project(type);
    const { world } = site;
    site.firewall({ deletionPolicy: "Delete" });
    await converge(world);
    const ids = site.ids();
    world.erase("HostFirewall", "wall");
    await world.commit();
    const isDeleting = () => site.status("HostFirewall", "wall").record.state.kind === "Deleting";
    world.mishapAt = () => (isDeleting() ? "crash before" : undefined);
    await world.until(isDeleting);
    const backup = world.store.snapshot();
    await loseState(world);
    world.mishapAt = () => undefined;
    site.firewall();
    await converge(world);
    expect(site.ids()).toEqual(ids);
    world.erase("HostFirewall", "wall");
    await loseState(world, backup);
    await run(world, hour);
    expect([site.ids(), site.status("HostFirewall", "wall")?.hold.reason]).toEqual([ids, "Retained"]);
  });

  test("reverting a rename deletes nothing", async () => {
    const site = project(type);
    const { world } = site;
    site.firewall({ deletionPolicy: "Delete" });
    await converge(world);
    const [ids, adopt] = [site.ids(), { id: site.status("HostFirewall", "wall").id }];
    world.write("HostFirewall", "fence", { ...world.inventory.get("HostFirewall/wall").spec, adopt });
    world.erase("HostFirewall", "wall");
    await converge(world);
    world.erase("HostFirewall", "fence");
    site.firewall({ deletionPolicy: "Delete" });
    await run(world, 10 * minute);
    expect([site.ids(), world.condition("HostFirewall", "wall").reason]).toEqual([ids, "Conflict"]);
    site.firewall({ adopt });
    await converge(world);
    expect(site.ids()).toEqual(ids);
  });

  test("an adoption that was only tried out can be taken back", async () => {
    const site = project(type);
    const { world, objects } = site;
    const id = objects.addStranger("HostFirewall", "theirs");
    site.firewall({ adopt: { id }, paused: true });
    await world.sync();
    site.firewall();
    await converge(world);
    expect(site.status("HostFirewall", "wall").id).not.toBe(id);
  });

  test("a network whose provider is changed during its create stays where it was made", async () => {
    const site = project(type);
    const { world, account, objects } = site;
    const other = world.addAccount(type, {}, "other");
    const [before, elsewhere] = [objects.ids("HostNetwork").length, other.simulator.objects.ids("HostNetwork")];
    site.network();
    world.afterRequest = () => objects.ids("HostNetwork").length > before && world.processes[0].kill();
    await world.commit();
    await world.until(() => world.processes[0]?.state === "dead");
    site.network({ provider: other.name });
    expect([await world.sync(), other.simulator.objects.ids("HostNetwork")]).toEqual(["blocked", elsewhere]);
    expect(world.condition("HostNetwork", "inner").message).toContain(`It is at ${account.name}`);
  });

  test("what a Host names is not deleted, nor what a server that was let go still uses", async () => {
    const site = project(type);
    const { world, account } = site;
    site.network({ deletionPolicy: "Delete" });
    site.firewall({ deletionPolicy: "Delete" });
    world.writeHost(account, "db", site.inside);
    await converge(world);
    const ids = site.ids();
    world.erase("HostNetwork", "inner");
    world.erase("HostFirewall", "wall");
    expect(await world.sync()).toBe("blocked");
    expect(world.condition("HostNetwork", "inner").message).toContain("named by Host/db");
    world.erase("Host", "db");
    expect(await world.sync()).toBe("blocked");
    await world.pass(hour);
    expect(world.condition("HostFirewall", "wall")).toMatchObject({ reason: "InUse", status: "False" });
    expect(site.ids()).toEqual(ids);
    site.simulator.vanish(running(account)[0].id);
    await world.pass(5 * minute);
    expect(world.store.snapshot().entries).toHaveLength(1);
  });

  test("a balancer that still has targets is deleted only once that is approved", async () => {
    const site = await built(type, { policy: "Delete" });
    site.world.erase("HostLoadBalancer", "api");
    expect([await site.world.sync(), site.status("HostLoadBalancer", "api").hold.reason]).toEqual(["blocked", "InUse"]);
    await approveAll(site.world);
    await converge(site.world);
    expect([site.objects.ids("HostLoadBalancer"), site.simulator.leftovers()]).toEqual([[], []]);
  });

  test("a namesake is a Conflict, and nothing is made on it until it is adopted", async () => {
    const site = project(type);
    const { world, account, objects } = site;
    const id = objects.addStranger("HostFirewall", "wall");
    objects.openRule(id, { direction: "in", protocol: "udp", port: "51820", cidr: "0.0.0.0/0" });
    site.network();
    site.firewall();
    world.writeHost(account, "db", site.inside);
    expect([await world.sync(), world.condition("HostFirewall", "wall").reason, running(account)]).toEqual([
      "blocked",
      "Conflict",
      [],
    ]);
    expect(world.condition("Host", "db").message).toMatch(/Waiting for HostFirewall wall.*adopt\.id/);
    site.firewall({ adopt: { id } });
    await converge(world);
    expect([site.status("HostFirewall", "wall").id, running(account).length]).toEqual([id, 1]);
  });

  test("of an adopted firewall, only the rules that the inventory put there are closed", async () => {
    const site = project(type);
    const { world, objects } = site;
    const id = objects.addStranger("HostFirewall", "theirs");
    objects.openRule(id, { direction: "in", protocol: "udp", port: "51820", cidr: "0.0.0.0/0" });
    site.firewall({ adopt: { id } });
    await converge(world);
    site.firewall({ rules: [] });
    await converge(world);
    await loseState(world);
    await converge(world);
    expect(await site.rules(id)).toEqual(["in udp 51820 from 0.0.0.0/0"]);
  });

  test("a rule that is opened by hand is closed, and another spelling changes nothing", async () => {
    const site = project(type);
    const { world, objects } = site;
    site.firewall({ rules: [ssh, { direction: "in", protocol: "udp", cidrs: ["2001:DB8:0::/32"] }] });
    await converge(world);
    const { id } = site.status("HostFirewall", "wall");
    objects.openRule(id, { direction: "in", protocol: "tcp", port: "3306", cidr: "0.0.0.0/0" });
    await world.pass(3 * minute);
    expect(await site.rules(id)).toEqual(["in tcp 22 from 192.0.2.0/24", "in udp 1-65535 from 2001:db8::/32"]);
    world.network.requests.length = 0;
    site.firewall({
      rules: [
        { direction: "in", protocol: "udp", port: "1-65535", cidrs: ["2001:db8::/32"] },
        { ...ssh, port: 22 },
      ],
    });
    await converge(world);
    expect(site.writes()).toEqual([]);
  });

  test("a firewall that vanishes is made anew, and a balancer waits for a person", async () => {
    const site = await built(type, { template: { [type]: project(type).objects.naming("HostNetwork", "inner") } });
    const { world, objects } = site;
    objects.vanish("HostLoadBalancer", site.status("HostLoadBalancer", "api").id);
    const { id } = site.status("HostFirewall", "wall");
    objects.vanish("HostFirewall", id);
    await world.pass(10 * minute);
    expect(site.status("HostFirewall", "wall").id).not.toBe(id);
    expect([await world.sync(), site.status("HostLoadBalancer", "api").hold.reason], story(world)).toEqual([
      "blocked",
      "Vanished",
    ]);
    await approveAll(world);
    await converge(world);
    expect(site.targets()).toHaveLength(2);
  });

  test("another project's credential freezes an account that has only a network", async () => {
    const site = project(type);
    const { world, account, simulator } = site;
    site.network();
    await converge(world);
    world.network.requests.length = 0;
    world.secrets.set(account.name, simulator.secret(account.origin, "other"));
    await world.pass(hour);
    expect([site.status("HostProvider", account.name).hold.reason, site.writes()]).toEqual(["AccountChanged", []]);
  });

  test.each([
    ["Observing", { provider: { mode: "Observe" } }, {}],
    ["Paused", {}, { paused: true }],
  ])("nothing is made while it is %s", async (reason, options, spec) => {
    const site = project(type, options);
    site.network(spec);
    expect([await site.world.sync(), site.world.condition("HostNetwork", "inner").reason, site.writes()]).toEqual([
      "blocked",
      reason,
      [],
    ]);
  });

  test("a Host that arrives before its network is made as soon as that is there", async () => {
    const site = project(type, { atomicApply: false });
    site.world.writeHost(site.account, "db", site.inside);
    await run(site.world, hour);
    site.network();
    site.firewall();
    await converge(site.world, 5 * minute);
  });
});

test.each(["by id", "by its former name"])(
  "a pool that knew a network %s is not rolled for its new name",
  async (how) => {
    const site = project("openstack");
    const { world, account } = site;
    site.network();
    await converge(world);
    const { id } = site.status("HostNetwork", "inner");
    const pool = (network) =>
      world.writePool(account, "web", { replicas: 1 }, { template: { openstack: { networks: [network] } } });
    pool(how === "by id" ? id : "inner");
    await converge(world);
    const servers = running(account).map(({ id }) => id);
    world.write("HostNetwork", "fresh", { ...world.inventory.get("HostNetwork/inner").spec, adopt: { id } });
    pool("fresh");
    // Under Flux the old object is pruned last, and until then the new one is a Conflict.
    await run(world, minute);
    world.erase("HostNetwork", "inner");
    await converge(world);
    expect(running(account).map(({ id }) => id)).toEqual(servers);
  },
);

test("at OpenStack, eight networks at rest cost no more requests than one", async () => {
  async function requestsAtRest(count) {
    const { world, account, objects } = project("openstack");
    const openstack = objects.block("HostNetwork");
    for (let index = 0; index < count; index++)
      world.write("HostNetwork", `net-${index}`, { provider: account.name, cidr: `10.${index}.0.0/24`, openstack });
    await converge(world);
    await world.pass(hour);
    const before = world.network.requests.length;
    await world.pass(2 * hour);
    return world.network.requests.length - before;
  }
  expect(await requestsAtRest(8)).toBeLessThanOrEqual((await requestsAtRest(1)) + 5);
});
