import { minute } from "@hostwright/core";
import { unwrap } from "@hostwright/testkit";
import { describe, expect, test } from "vitest";
import { setUp } from "../../../test/cloud.ts";

const ports = (...numbers) => ({ ports: numbers.map((port) => ({ port })) });

async function planned(block = {}) {
  const world = await setUp();
  const { rig, person, object, host } = world;
  const network = object("HostNetwork", "main", { cidr: "10.0.0.0/16" }, { vSwitch: { id: 7, cidr: "10.0.9.0/24" } });
  const ids = { HostNetwork: { main: (await network.converge()).id } };
  const balancer = Object.assign(object("HostLoadBalancer", "api", ports(6443), { location: "fsn1", ...block }), {
    ids,
  });
  async function target(name, block = { networks: ["main"] }) {
    const { id, addresses } = await rig.provision(Object.assign(host(block, name), { ids }));
    return { host: name, serverId: id, addresses };
  }
  return {
    ...world,
    network,
    balancer,
    target,
    show: () => person.show("load_balancers", balancer.id),
    verbs: () => person.changes.filter(({ collection }) => collection === "load_balancers").map(({ verb }) => verb),
    drift: async () => balancer.declared.diff(balancer.subject, await balancer.converge()),
  };
}

describe("a load balancer", () => {
  test.each([
    [{}, ["create"], ["ExternalIP", "ExternalIP"]],
    [{ network: "main", public: false }, ["create"], ["InternalIP"]],
    [
      { network: "main", public: false, privateIP: "10.0.0.9" },
      ["create", "attach_to_network", "disable_public_interface"],
      ["InternalIP"],
    ],
  ])("with %j takes %j", async (block, requests, types) => {
    const { balancer, verbs } = await planned(block);
    const { addresses } = await balancer.converge();
    expect([verbs(), addresses.map(({ type }) => type)]).toEqual([requests, types]);
    expect(addresses[0].address).toBe(block.privateIP ?? addresses[0].address);
  });

  test("changes its type before it needs the room, and after it has made room", async () => {
    const { balancer, show, drift } = await planned();
    await balancer.converge();
    Object.assign(balancer, {
      spec: ports(1, 2, 3, 4, 5, 6),
      block: { location: "1", type: "lb21", algorithm: "least_connections" },
    });
    expect(await drift()).toEqual([]);
    expect(show()).toMatchObject({ load_balancer_type: { name: "lb21" }, algorithm: { type: "least_connections" } });
    Object.assign(balancer, { spec: ports(1), block: { location: "fsn1" } });
    expect(await drift()).toEqual([]);
    expect(show()).toMatchObject({ load_balancer_type: { name: "lb11" }, algorithm: { type: "round_robin" } });
  });

  test.each([
    [{ location: "hel1" }, "location"],
    [{ network: undefined }, "network"],
    [{ network: "elsewhere" }, "network"],
    [{ privateIP: "10.0.0.77" }, "privateIP"],
    [{ public: false }, "public"],
  ])("reports %j as drift, and keeps its addresses", async (change, field) => {
    const { simulator, balancer, target, drift } = await planned({ network: "main" });
    simulator.add("networks", "elsewhere");
    balancer.targets = [await target("a")];
    const { addresses } = await balancer.converge();
    balancer.block = { ...balancer.block, ...change };
    expect(await drift()).toMatchObject([{ field, effect: "drift" }]);
    expect((await balancer.read()).addresses).toEqual(addresses);
  });

  test("that is full says which field gives it room", async () => {
    const { balancer } = await planned();
    await balancer.converge();
    balancer.spec = ports(6443, 1, 2, 3, 4, 5);
    await expect(balancer.converge()).rejects.toThrow(/Quota.*set hetznerCloud.type to a larger one than lb11/);
  });

  test("that is too full for a smaller type says so", async () => {
    const { balancer } = await planned();
    balancer.block = { ...balancer.block, type: "lb21" };
    balancer.spec = ports(6443, 1, 2, 3, 4, 5);
    await balancer.converge();
    balancer.block = { ...balancer.block, type: "lb11" };
    await expect(balancer.converge()).rejects.toThrow(/set hetznerCloud.type to a larger one, such as lb21/);
  });

  test("joins a network that is not in the inventory by its name", async () => {
    const { simulator, balancer, show, drift } = await planned();
    await balancer.converge();
    const network = simulator.add("networks", "by hand");
    balancer.block = { ...balancer.block, network: "by hand" };
    expect([await drift(), show().private_net]).toMatchObject([[], [{ network }]]);
  });

  test("gets back a port that was edited by hand", async () => {
    const { person, balancer, show } = await planned();
    await balancer.converge();
    const { services } = show();
    person.act("load_balancers", balancer.id, "update_service", {
      listen_port: 6443,
      protocol: "http",
      destination_port: 80,
    });
    await balancer.converge();
    expect(show().services).toEqual(services);
  });

  test("that is adopted keeps all that its spec does not mention", async () => {
    const { person, network, balancer, target, show, drift } = await planned();
    const health_check = {
      protocol: "http",
      port: 8443,
      interval: 9,
      timeout: 9,
      retries: 1,
      http: { path: "/up", tls: true },
    };
    const id = person.create("load_balancers", {
      name: "theirs",
      load_balancer_type: "lb21",
      location: "hel1",
      network: Number(network.id),
      services: [{ protocol: "https", listen_port: 443, destination_port: 8443, proxyprotocol: true, health_check }],
    });
    Object.assign(balancer, {
      id: String(id),
      adopted: true,
      block: {},
      spec: { ports: [{ port: 443, targetPort: 9443 }] },
    });
    balancer.targets = [await target("outside", {})];
    expect(await drift()).toEqual([]);
    expect(show()).toMatchObject({
      load_balancer_type: { name: "lb21" },
      services: [
        {
          protocol: "https",
          destination_port: 9443,
          proxyprotocol: true,
          health_check: { ...health_check, port: 9443 },
        },
      ],
      targets: [{ use_private_ip: false }],
    });
  });

  test("whose create fails late gives the reason, and is then made", async () => {
    const { simulator, rig, balancer } = await planned();
    simulator.failAction("create_load_balancer", { code: "resource_unavailable", message: "no room" });
    await balancer.create();
    expect(await balancer.read()).toMatchObject({ state: "busy", addresses: [] });
    await rig.wait(minute);
    expect(await balancer.read()).toBeUndefined();
    expect(await balancer.create()).toMatchObject({ fault: { class: "Capacity", message: "no room" } });
    expect((await balancer.converge()).addresses).toHaveLength(2);
  });

  test("of the cloud controller's says so, and a selector is a user", async () => {
    const { simulator, person, balancer } = await planned();
    balancer.id = String(simulator.add("load_balancers", "svc", { labels: { "hcloud-ccm/service-uid": "1" } }));
    person.act("load_balancers", balancer.id, "add_target", {
      type: "label_selector",
      label_selector: { selector: "web" },
    });
    expect(await balancer.read()).toMatchObject({
      ownedBy: "the cloud controller",
      targets: [],
      usedBy: [{ what: expect.stringContaining("web") }],
    });
  });
});

describe("targets", () => {
  test("a host outside the network is a wait that holds up no other", async () => {
    const { rig, balancer, target, show } = await planned({ network: "main" });
    await balancer.converge();
    balancer.targets = [await target("outside", {}), await target("inside")];
    await balancer.step(await balancer.read());
    await rig.wait(minute);
    expect(show().targets).toMatchObject([
      { server: { id: Number(balancer.targets[1].serverId) }, use_private_ip: true },
    ]);
    const message = `outside is not in the load balancer's network, "main"`;
    expect(await balancer.step(await balancer.read())).toMatchObject({ kind: "waiting", message });
  });

  test("move into a new network one by one, and stop if that does not work", async () => {
    const { rig, person, balancer, target, show } = await planned();
    balancer.targets = [await target("a"), await target("b")];
    await balancer.converge();
    await rig.wait(minute);
    balancer.block = { ...balancer.block, network: "main" };
    balancer.targets.reverse();
    const privately = () => show().targets.map(({ use_private_ip }) => use_private_ip);
    for (let turn = 0; turn < 6; turn++) {
      await balancer.step(await balancer.read());
      await rig.wait(minute);
      expect(privately()).toContain(false);
      person.setHealth(balancer.targets[0].serverId, "unhealthy");
    }
    expect(privately()).toEqual([false, true]);
    person.setHealth(balancer.targets[0].serverId, undefined);
    await balancer.converge();
    expect(privately()).toEqual([true, true]);
  });

  test("a dedicated server is reached behind the vSwitch, or else by its public IPv4 address", async () => {
    const { person, balancer, show } = await planned({ network: "main" });
    const at = (type, address) => ({ type, address });
    person.ownAddress("192.0.2.2");
    balancer.targets = [
      { host: "a", addresses: [at("ExternalIP", "192.0.2.1"), at("InternalIP", "10.0.9.5")] },
      {
        host: "b",
        addresses: [at("InternalIP", "10.7.0.1"), at("ExternalIP", "2001:db8::2"), at("ExternalIP", "192.0.2.2")],
      },
    ];
    await balancer.converge();
    expect(show().targets.map(({ ip }) => ip.ip)).toEqual(["10.0.9.5", "192.0.2.2"]);
    balancer.targets = [{ host: "c", addresses: [at("ExternalIP", "192.0.2.3")] }];
    await expect(balancer.converge()).rejects.toThrow(/InvalidSpec.*ip_not_owned/);
    expect(show().targets).toEqual([]);
  });

  test("taking out one that went with its server is no failure", async () => {
    const { simulator, balancer, target } = await planned();
    balancer.targets = [await target("a")];
    const stale = await balancer.converge();
    simulator.vanish(balancer.targets[0].serverId);
    balancer.targets = [];
    expect(await balancer.step(stale)).toEqual({ kind: "accepted" });
  });

  test("a successor is not put into a load balancer of the inventory's by the handover", async () => {
    const { rig, host, balancer, target } = await planned();
    balancer.targets = [await target("a")];
    await balancer.converge();
    const old = host({}, "a");
    expect(unwrap(await rig.cloud.handover(rig.serverTask(old, await rig.until(old)))).labels).toEqual({});
  });
});
