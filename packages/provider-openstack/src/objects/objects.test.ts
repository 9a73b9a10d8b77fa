import { minute } from "@hostwright/core";
import { unwrap } from "@hostwright/testkit";
import { describe, expect, test } from "vitest";
import { isWrite, project, ssh } from "../../test/project.ts";
import { openstack } from "../index.ts";
import { longestText, markIn, withMark } from "./marks.ts";

test("the longest marks fit, and a person's description stays", () => {
  const [long, token] = ["x".repeat(63), "t".repeat(20)];
  const common = { format: 2, fleet: long, host: long, token };
  for (const mark of [
    { ...common, removal: "retain.0123456789abcdef", origin: "adopted" },
    { ...common, pool: long.slice(2) },
  ]) {
    expect(withMark(mark).length).toBeLessThanOrEqual(longestText);
    expect(markIn(withMark(mark))).toEqual(mark);
  }
  const short = { format: 2, fleet: "a", host: "b" };
  expect(withMark(short, withMark(common, "Ask Ops first."))).toBe("Ask Ops first. hostwright format=2 fleet=a host=b");
  expect(markIn("hostwright fleet=a host=b")).toBeUndefined();
});

test("a proxy's 404 at any request of a build or a teardown makes nothing twice and leaves nothing", async () => {
  async function play(at?: number) {
    const { all, balancer, build, faults, contents } = await project();
    balancer.spec = { ports: [{ port: 80 }] };
    let seen = 0;
    faults.inject(
      { kind: "proxy", status: 404 },
      { when: (request) => !request.url.includes("/identity/") && seen++ === at },
    );
    await build();
    const built = await contents();
    for (const object of all.toReversed()) await object.destroy();
    return { built, left: await contents(), seen, requests: faults.requests };
  }
  const clean = await play();
  expect(clean.built).toContain("floatingips");
  const requests = clean.requests.filter(({ url }) => !url.includes("/identity/"));
  const lineOf = ({ method, url }) => `${method} ${new URL(url).pathname}`;
  // Every write, and the first of each kind of read.
  const places = [...requests.entries()].filter(
    ([at, request]) => isWrite(request) || requests.findIndex((each) => lineOf(each) === lineOf(request)) === at,
  );
  for (const [at, request] of places) {
    expect(await play(at), lineOf(request)).toMatchObject({ built: clean.built, left: [], seen: at + 1 });
  }
});

test("at rest each listing is one request, and a part that changed unseen shows within a quarter of an hour", async () => {
  const { rig, all, build, balancer, network, faults, clock, ask, simulator } = await project();
  await network.converge();
  const { id, addresses } = await rig.provision(
    rig.host("a", { flavor: "small", image: "first", networks: ["inner"] }),
  );
  balancer.targets = [{ host: "a", serverId: id, addresses }];
  await build();
  for (const object of all) await object.listed();
  const before = faults.requests.length;
  await clock.advance(5 * minute);
  for (const object of all) expect(object.edits(await object.listed())).toEqual([]);
  expect(faults.requests.length - before).toBe(4);
  expect((await balancer.listed()).targets).toMatchObject([{ health: "healthy" }]);

  const [ip] = await ask("GET /floatingips");
  await ask(`PUT /floatingips/${ip.id}`, { floatingip: { port_id: null } });
  await clock.advance(10 * minute);
  expect(balancer.diff(await balancer.listed())).toMatchObject([{ field: "floatingIP", effect: "inPlace" }]);
  expect((await balancer.converge()).addresses[0].address).toBe(ip.floating_ip_address);

  // A target that stays down is at rest too.
  simulator.objects.setHealth(id, "unhealthy");
  for (const minutes of [1, 16]) {
    await clock.advance(minutes * minute);
    await balancer.listed();
  }
  const settled = faults.requests.length;
  expect((await balancer.listed()).targets).toMatchObject([{ health: "unhealthy" }]);
  expect(faults.requests.length - settled).toBe(1);
});

test("a cloud with no routing still has networks and balancers, and another 404 for routers is a fault", async () => {
  const { network, balancer, build, simulator, faults } = await project();
  simulator.configure({ routing: false });
  network.block = {};
  balancer.block = { network: "inner" };
  await build();
  expect(await balancer.session.sweep(balancer.task)).toEqual({ kind: "accepted" });

  simulator.configure({ routing: true });
  const body = JSON.stringify({ NeutronError: { type: "HTTPNotFound", message: "The resource could not be found." } });
  faults.inject({ kind: "fail", status: 404, body }, { when: ({ url }) => url.includes("/routers") });
  expect(await network.session.read(network.id)).toMatchObject({ fault: { class: "Transient" } });
});

test("a write checks the mark anew", async () => {
  const { firewall, ask } = await project();
  const object = await firewall.converge();
  await ask(`PUT /security-groups/${object.id}`, { security_group: { description: "mine now" } });
  expect((await firewall.session.delete({ ...firewall.task, object })).fault.message).toMatch(/mark .* has changed/);
});

describe("a network", () => {
  test("keeps its range, and loses only its own router when the spec asks for none", async () => {
    const { network, contents } = await project();
    await network.converge();
    network.spec = { cidr: "10.9.0.0/24" };
    network.block = { dnsServers: ["192.0.2.53"], mtu: 1400 };
    const object = await network.converge();
    expect(network.diff(object)).toEqual([{ field: "cidr", from: "10.8.0.0/24", to: "10.9.0.0/24", effect: "drift" }]);
    expect(object.details).toMatchObject({ mtu: 1400, subnets: [{ dns_nameservers: ["192.0.2.53"] }] });
    expect(await contents()).not.toContain("routers");
  });

  test("is in use while its router has other tools' routes or networks", async () => {
    const { network, ask, make } = await project();
    const [{ id }] = (await network.converge()).details.routers;
    await ask(`PUT /routers/${id}`, { router: { routes: [{ destination: "10.244.0.0/24", nexthop: "10.8.0.9" }] } });
    const other = await make("network", {});
    const subnet = await make("subnet", { network_id: other.id, cidr: "10.9.0.0/24", ip_version: 4 });
    await ask(`PUT /routers/${id}/add_router_interface`, { subnet_id: subnet.id });
    network.block = {};
    expect(network.diff(await network.converge())).toMatchObject([{ field: "router", effect: "drift" }]);
    await expect(network.destroy()).rejects.toThrow(new RegExp(`network ${other.id}.*the route to 10.244.0.0/24`));
    expect((await ask(`GET /routers/${id}`)).routes).toHaveLength(1);
  });

  test("that is adopted keeps its description, name servers and router", async () => {
    const { network, ask, make, faults } = await project();
    const [outside] = await ask("GET /networks?name=public");
    network.id = (await make("network", { name: "old", description: "Since 2019." })).id;
    const fields = { network_id: network.id, cidr: "10.8.0.0/24", ip_version: 4, dns_nameservers: ["192.0.2.53"] };
    const router = await make("router", { external_gateway_info: { network_id: outside.id } });
    await ask(`PUT /routers/${router.id}/add_router_interface`, { subnet_id: (await make("subnet", fields)).id });
    expect(unwrap(await network.session.describe(await network.listed()))).toEqual({
      spec: network.spec,
      block: { externalNetwork: "public", dnsServers: ["192.0.2.53"] },
    });
    network.adopted = true;
    const object = await network.converge();
    expect([faults.count(isWrite), network.diff(object)]).toEqual([1, []]);
    expect(object).toMatchObject({ name: "old", usedBy: [{ what: `router ${router.id}` }] });
    expect(object.details.description).toMatch(/^Since 2019\. hostwright /);
  });

  test("drops a second router that a late request made", async () => {
    const { network, make, contents } = await project();
    await network.converge();
    const before = await contents();
    await make("router", { description: "hostwright fleet=test network=inner" });
    await network.converge();
    expect(await contents()).toEqual(before);
  });

  test("says which external network is none", async () => {
    const { network } = await project();
    network.block = { externalNetwork: "private" };
    await expect(network.converge()).rejects.toThrow(/InvalidSpec.*"private" is not an external network/);
  });
});

describe("a firewall", () => {
  test("lets the traffic that both rule sets allow pass at every moment of a change", async () => {
    const { firewall, faults } = await project();
    const web = { direction: "out", protocol: "tcp", port: 443, cidrs: ["0.0.0.0/0"] };
    await firewall.converge();
    for (const [rules, methods] of [
      [[{ ...ssh, port: "20-22" }, web], "POST POST DELETE DELETE DELETE"],
      [[ssh], "POST POST POST DELETE DELETE"],
    ]) {
      const before = faults.requests.length;
      firewall.spec = { rules };
      await firewall.converge();
      expect(
        faults.requests
          .slice(before)
          .filter(isWrite)
          .map(({ method }) => method)
          .join(" "),
      ).toBe(methods);
    }
  });

  test("that is adopted keeps its way out, and says so", async () => {
    const { firewall, make } = await project();
    firewall.id = (await make("security_group", { name: "old" })).id;
    firewall.adopted = true;
    firewall.spec = { rules: [{ ...ssh, direction: "out" }] };
    const object = await firewall.converge();
    expect(object.details.rules).toHaveLength(3);
    expect(firewall.diff(object)).toMatchObject([{ field: "outgoing traffic", effect: "drift" }]);
  });

  test("with no room in its description is not adopted", async () => {
    const { firewall, make } = await project();
    firewall.id = (await make("security_group", { description: "x".repeat(250) })).id;
    await expect(firewall.converge()).rejects.toThrow(/shorten it by \d+ characters/);
  });
});

describe("a host", () => {
  async function member({ rig, network, firewall, group }, name) {
    for (const object of [network, firewall, group]) await object.converge();
    const block = {
      flavor: "small",
      image: "first",
      networks: ["inner"],
      securityGroups: ["edge"],
      serverGroup: "workers-1",
    };
    const host = rig.host(name, block);
    const ids = Object.fromEntries([network, firewall, group].map((it) => [it.kind, { [it.name]: it.id }]));
    return Object.defineProperty(host, "subject", { value: { ...host.subject, ids } });
  }

  test("gets the inventory's objects and not their namesakes, and keeps each from being deleted", async () => {
    const world = await project();
    const host = await member(world, "a");
    world.simulator.add("networks", "inner");
    world.simulator.add("securityGroups", "edge");
    const { id } = await world.rig.provision(host);
    for (const object of [world.network, world.firewall, world.group]) {
      expect((await object.read()).usedBy).toEqual([{ what: `server ${id}`, serverId: id }]);
      await expect(object.destroy()).rejects.toThrow(/in use by server/);
    }
  });

  test.each([
    [{}, "failed"],
    [{ softSpread: true }, "settled"],
  ])("with no hypervisor of its own and the settings %o ends as %s", async (settings, state) => {
    const world = await project({ settings });
    world.simulator.configure({ hypervisors: 1, newestMinor: 60 });
    await world.rig.provision(await member(world, "a"));
    const second = await member(world, "b");
    await world.rig.create(second);
    expect((await world.rig.until(second, (server) => server.state !== "building")).state).toBe(state);
  });
});

test.each([
  ["HostNetwork", { cidr: "10.0.0.0/30" }, {}, "cidr"],
  ["HostLoadBalancer", { ports: [] }, {}, "openstack"],
  ["HostLoadBalancer", { ports: [] }, { network: "a", floatingIP: {} }, "openstack.floatingIP"],
  [
    "HostLoadBalancer",
    { ports: [{ port: 1, proxyProtocol: true }] },
    { network: "a", driver: "ovn" },
    "ports.0.proxyProtocol",
  ],
])("%s %o %o is refused at %s", (kind, spec, block, path) => {
  expect(
    openstack()
      .objects[kind].check(spec, block)
      .map((problem) => problem.path.join(".")),
  ).toEqual([path]);
});
