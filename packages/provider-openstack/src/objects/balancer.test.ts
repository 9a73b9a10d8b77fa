import { unwrap } from "@hostwright/testkit";
import { describe, expect, test } from "vitest";
import { isWrite, project } from "../../test/project.ts";

describe("a balancer", () => {
  test("never gives up its address", async () => {
    const { balancer, build, simulator, faults } = await project();
    await build();
    const writes = faults.count(isWrite);
    for (const [block, fields] of [
      [{ network: "inner" }, ["floatingIP"]],
      [
        { network: "private", address: "10.0.0.9", floatingIP: { address: simulator.addFloatingIp() } },
        ["network", "address", "floatingIP"],
      ],
    ]) {
      balancer.block = block;
      expect(balancer.diff(await balancer.converge())).toMatchObject(
        fields.map((field) => ({ field, effect: "drift" })),
      );
    }
    expect(faults.count(isWrite)).toBe(writes);
  });

  test("leaves behind an address that its spec has come to name", async () => {
    const { balancer, build, ask } = await project();
    await build();
    const [{ address }] = (await balancer.read()).addresses;
    balancer.block = { network: "inner", floatingIP: { address } };
    await balancer.destroy();
    expect(await ask("GET /floatingips")).toMatchObject([{ floating_ip_address: address, description: "" }]);
  });

  test("that was deleted by hand gets its floating IP back, and otherwise its parts are swept", async () => {
    const { balancer, network, build, ask, settled, contents } = await project();
    await build();
    const [floating] = (await balancer.read()).addresses;
    const vanish = async () => {
      await ask(`DELETE /loadbalancers/${balancer.id}?cascade=true`);
      await settled(balancer.id);
      balancer.id = undefined;
    };
    await vanish();
    expect((await balancer.converge()).addresses[0]).toEqual(floating);
    await vanish();
    const [{ id, subnets }] = (await network.read()).details.routers;
    await ask(`PUT /routers/${id}/remove_router_interface`, { subnet_id: subnets[0] });
    await ask(`DELETE /networks/${network.id}`);
    for (const object of [balancer, network]) await object.session.sweep(object.task);
    expect(await contents()).toEqual(["security-groups", "os-server-groups"]);
  });

  test("takes its parts along to a new name", async () => {
    const { all, network, balancer, build, contents } = await project();
    await build();
    const before = await contents();
    balancer.ids = { HostNetwork: { inner: network.id } };
    for (const object of [network, balancer]) object.name = "renamed";
    await build();
    expect(await contents()).toEqual(before);
    for (const object of all.toReversed()) await object.destroy();
    expect(await contents()).toEqual([]);
  });

  test("closes a port with its pool, and rebuilds one for the PROXY protocol", async () => {
    const { balancer, build } = await project();
    await build();
    balancer.spec = { ports: [{ port: 443, proxyProtocol: true }] };
    const { ports, details } = await balancer.converge();
    expect(ports).toEqual([443]);
    expect(details.pools).toMatchObject([
      { protocol: "PROXY", monitor: { type: "TCP" }, members: [{ address: "10.8.0.11" }] },
    ]);
  });

  test.each([1, 2, 3, 4])("makes a part anew that ends in ERROR, at step %i", async (step) => {
    const { balancer, network, faults, simulator } = await project();
    await network.converge();
    balancer.spec = { ports: [{ port: 80 }] };
    let seen = 0;
    const send = (request, pass) => {
      simulator.failBalancerChanges(1);
      return pass(request);
    };
    faults.inject(
      { kind: "custom", send },
      { when: (it) => isWrite(it) && it.url.includes("/lbaas/") && seen++ === step },
    );
    const { details } = await balancer.converge();
    const active = { provisioning_status: "ACTIVE" };
    expect(details).toMatchObject({ listeners: [active], pools: [{ ...active, monitor: active, members: [active] }] });
    expect(faults.count(({ method }) => method === "DELETE")).toBe(1);
  });

  test("in ERROR says what can be done, and can be deleted", async () => {
    const { balancer, network, simulator, contents } = await project();
    await network.converge();
    simulator.failBalancerChanges(1);
    await expect(balancer.converge()).rejects.toThrow(/loadbalancer failover/);
    await balancer.destroy();
    expect(await contents()).not.toContain("loadbalancers");
  });

  test("that is adopted keeps other people's ports, monitors and members", async () => {
    const { balancer, network, ask, make, settled } = await project();
    await network.converge();
    balancer.id = (await make("loadbalancer", { vip_network_id: network.id })).id;
    const add = async (line, body) => {
      await settled(balancer.id);
      return (await ask(line, body)).id;
    };
    for (const protocol_port of [80, 22]) {
      const listener_id = await add("POST /listeners", {
        listener: { loadbalancer_id: balancer.id, protocol: "TCP", protocol_port },
      });
      const pool_id = await add("POST /pools", { pool: { listener_id, protocol: "TCP", lb_algorithm: "SOURCE_IP" } });
      await add("POST /healthmonitors", {
        healthmonitor: { pool_id, type: "HTTPS", delay: 9, timeout: 1, max_retries: 1 },
      });
      await add(`POST /pools/${pool_id}/members`, { member: { address: "10.8.0.99", protocol_port, weight: 7 } });
    }
    await settled(balancer.id);
    const before = (await balancer.read()).details.pools;
    Object.assign(balancer, { adopted: true, spec: { ports: [{ port: 80 }] }, block: { network: "inner" } });
    const joined = await balancer.converge();
    expect(joined.targets).toMatchObject([
      { address: "10.8.0.11", ours: true },
      { address: "10.8.0.99", ours: false },
    ]);
    expect(joined.usedBy).toEqual([{ what: expect.stringContaining(before[1].id) }]);

    balancer.targets = [];
    balancer.spec = { ports: [{ port: 80, proxyProtocol: true }] };
    const left = await balancer.converge();
    expect(balancer.diff(left)).toMatchObject([{ field: "port 80 proxyProtocol", effect: "drift" }]);
    expect(left.details.pools).toEqual([{ ...before[0], description: "[hostwright]" }, before[1]]);
  });

  test("reaches a host on its own subnet if it can, and one of another provider by its public address", async () => {
    const { balancer, build } = await project();
    const at = (type, ...addresses) => addresses.map((address) => ({ type, address }));
    balancer.targets = [
      { host: "a", serverId: "1", addresses: at("InternalIP", "fd00::1", "10.0.0.5", "10.8.0.5") },
      { host: "b", addresses: [...at("InternalIP", "10.8.0.6"), ...at("ExternalIP", "192.0.2.6")] },
    ];
    await build();
    expect((await balancer.read()).targets.map(({ address }) => address)).toEqual(["10.8.0.5", "192.0.2.6"]);
  });

  test("works with the ovn driver", async () => {
    const { balancer, build, simulator } = await project();
    simulator.configure({ balancerProviders: ["ovn"] });
    await build();
    expect((await balancer.read()).details).toMatchObject({ driver: "ovn", pools: [{}, {}] });
  });

  test.each([
    [{ balancerProviders: [] }, "InvalidSpec", /no public load-balancer endpoint/],
    [{ balancerProjects: [] }, "Conflict", /role load-balancer_member/],
  ])("cannot be listed with %o, which is no fault of the account", async (settings, faultClass, words) => {
    const { balancer, simulator } = await project();
    simulator.configure(settings);
    expect((await balancer.session.list()).fault).toMatchObject({
      class: faultClass,
      message: expect.stringMatching(words),
    });
  });

  test("of the cloud controller costs no request of its own", async () => {
    const { balancer, ask, make, faults } = await project();
    const [{ id }] = await ask("GET /networks?name=private");
    await make("loadbalancer", { name: "kube_service_main_default_web", vip_network_id: id });
    expect(unwrap(await balancer.session.list())).toMatchObject([{ ownedBy: "the cloud controller" }]);
    expect(faults.count(({ url }) => url.includes("/lbaas/"))).toBe(1);
  });
});
