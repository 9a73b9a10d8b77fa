import { expect, test } from "vitest";
import { setUp } from "../../../test/cloud.ts";

const vSwitch = { id: 7, cidr: "10.0.9.0/24", exposeRoutes: true };
const route = { destination: "10.0.128.0/24", gateway: "10.0.0.2" };

async function withNetwork(block = {}) {
  const world = await setUp();
  const network = world.object("HostNetwork", "main", { cidr: "10.0.0.0/16" }, block);
  const { id } = await network.converge();
  const web = Object.assign(world.host({ networks: ["main"] }), { ids: { HostNetwork: { main: id } } });
  const ranges = () => world.person.show("networks", id).subnets.map(({ ip_range }) => ip_range);
  const drift = async () => network.declared.diff(network.subject, await network.converge());
  return { ...world, network, id, web, ranges, drift };
}

test("one request makes a network with its subnets, and its vSwitch", async () => {
  const { person, id } = await withNetwork({ vSwitch });
  expect(person.changes).toHaveLength(1);
  expect(person.show("networks", id)).toMatchObject({
    subnets: [
      { type: "cloud", ip_range: "10.0.0.0/24", network_zone: "eu-central" },
      { type: "vswitch", ip_range: "10.0.9.0/24", vswitch_id: 7 },
    ],
    expose_routes_to_vswitch: true,
  });
});

test("a network in use grows, and keeps other tools' routes and labels", async () => {
  const { rig, person, network, id, web, ranges, drift } = await withNetwork();
  await rig.provision(web);
  person.act("networks", id, "add_route", route);
  person.send("PUT", `/networks/${id}`, { labels: { ...person.show("networks", id).labels, team: "ops" } });
  Object.assign(network, { spec: { cidr: "10.0.0.0/15" }, removal: "delete.0" });
  network.block = { subnets: ["10.0.0.0/24", "10.1.0.0/24"], vSwitch };
  expect(await drift()).toEqual([]);
  expect(ranges()).toEqual(["10.0.0.0/24", "10.1.0.0/24", "10.0.9.0/24"]);
  expect(person.show("networks", id)).toMatchObject({
    routes: [route],
    labels: { team: "ops" },
    expose_routes_to_vswitch: true,
  });
});

test.each([[{ subnets: ["10.0.0.0/23"] }], [{ zone: "us-east" }]])(
  "%j is drift until nothing uses the network",
  async (block) => {
    const { rig, person, network, web, drift } = await withNetwork();
    await rig.provision(web);
    network.block = block;
    expect((await drift()).map(({ effect }) => effect)).toEqual(["drift", "drift"]);
    expect(person.changes).toHaveLength(1);
    await rig.destroy(web);
    expect(await drift()).toEqual([]);
    expect(person.changes.map(({ verb }) => verb)).toEqual(["create", "delete_subnet", "add_subnet"]);
  },
);

test("a vSwitch is never disconnected", async () => {
  const { network, ranges, drift } = await withNetwork({ vSwitch: { id: 7, cidr: "10.0.9.0/24" } });
  network.block = { vSwitch: { id: 8, cidr: "10.0.8.0/24" } };
  expect(await drift()).toMatchObject([{ from: "10.0.9.0/24 for vSwitch 7" }, { to: "10.0.8.0/24 for vSwitch 8" }]);
  expect(ranges()).toEqual(["10.0.0.0/24", "10.0.9.0/24"]);
});

test("an adopted network keeps its zone and its subnets, of the old type too", async () => {
  const { person, object } = await setUp();
  const subnets = [{ type: "server", network_zone: "us-east", ip_range: "10.0.5.0/24" }];
  const id = String(person.create("networks", { name: "theirs", ip_range: "10.0.0.0/16", subnets }));
  const network = Object.assign(object("HostNetwork", "main", { cidr: "10.0.0.0/16" }), { id, adopted: true });
  await network.converge();
  network.block = { subnets: ["10.0.6.0/24"] };
  await network.converge();
  expect(person.show("networks", id).subnets).toMatchObject([
    ...subnets,
    { network_zone: "us-east", ip_range: "10.0.6.0/24" },
  ]);
});

test("a running server joins a network that was made anew, and forgets the old one", async () => {
  const { simulator, rig, network, id, web } = await withNetwork();
  await rig.provision(web);
  simulator.objects.vanish("HostNetwork", id);
  web.ids = { HostNetwork: { main: (await network.converge()).id } };
  const { details } = await rig.converge(web);
  expect(details.networks).toMatchObject([{ id: Number(network.id) }]);
  expect(Object.keys(details.labels)).toEqual([`networks.hostwright.dev/${network.id}`]);
  expect(simulator.deeds.filter(({ kind }) => kind === "power")).toEqual([]);
});

test("adopting what a running server already names changes nothing on the server", async () => {
  const { simulator, rig, host } = await setUp();
  const [network, firewall, group] = ["networks", "firewalls", "placement_groups"].map((it) =>
    String(simulator.add(it, "a")),
  );
  const web = host({ networks: ["a"], firewalls: ["a"], placementGroup: "a", privateIP: "10.0.0.9" });
  const server = await rig.provision(web);
  web.ids = { HostNetwork: { a: network }, HostFirewall: { a: firewall }, HostPlacementGroup: { a: group } };
  expect(rig.diff(web, server)).toEqual([]);
});

test("a change waits for the one before, and a late failure is told once", async () => {
  const { simulator, rig, connect, network } = await withNetwork();
  network.block = { subnets: ["10.0.0.0/24", "10.0.1.0/24"] };
  const before = await network.read();
  simulator.failAction("add_subnet", { code: "action_failed", message: "no luck" });
  expect(await network.step(before)).toEqual({ kind: "accepted" });
  expect((await network.read()).state).toBe("busy");
  network.rig = await connect();
  expect(await network.step(before)).toMatchObject({ kind: "waiting" });
  network.rig = rig;
  await rig.wait(5000);
  expect(await network.step(await network.read())).toMatchObject({
    fault: { class: "OperationFailed", message: "no luck" },
  });
  expect((await network.converge()).details.subnets).toHaveLength(2);
});

test("a mark that another fleet has just set is not overwritten", async () => {
  const { person, network, id } = await withNetwork();
  const before = await network.read();
  const labels = { ...person.show("networks", id).labels, "hostwright.dev/fleet": "other" };
  person.send("PUT", `/networks/${id}`, { labels });
  network.removal = "delete.0";
  expect(await network.step(before)).toMatchObject({ fault: { class: "Conflict" } });
  expect(person.show("networks", id).labels).toEqual(labels);
});

test("protection, a namesake and the quota are reported", async () => {
  const { person, object, network, id } = await withNetwork();
  person.act("networks", id, "change_protection", { delete: true });
  expect((await network.read()).protection).toBe("delete protection is on");
  const another = (name) => object("HostNetwork", name, { cidr: "10.0.0.0/16" }).create();
  expect(await another("main")).toMatchObject({ fault: { class: "Conflict" } });
  person.limit("networks", 1);
  expect(await another("second")).toMatchObject({ fault: { class: "Quota" } });
});
