import { describeRule } from "@hostwright/core";
import { expect, test } from "vitest";
import type { Stage } from "./contract.ts";
import { RigObject, targetAt } from "./object-rig.ts";
import { byHand } from "./service-contract.ts";

/** What the project holds beside servers and its default security group. */
export async function contentsOf(cloud: Stage): Promise<string[]> {
  const { ask } = byHand(cloud);
  const [{ project_id }] = await ask("GET /security-groups?name=default");
  const found = [];
  for (const path of "networks subnets routers ports security-groups floatingips loadbalancers os-server-groups".split(
    " ",
  )) {
    const own = (await ask(`GET /${path}`)).filter((it) => it.project_id === project_id && it.name !== "default");
    found.push(...own.map(() => path));
  }
  return found;
}

/** Networks, firewalls and balancers through the provider, against both the simulator and the real services. */
export function objectTests(stage: () => Stage) {
  test("a firewall's rules read back as written, whatever Neutron makes of them, and hand edits are undone", async () => {
    const { ask, make } = byHand(stage());
    const everywhere = ["0.0.0.0/0", "::/0"];
    const incoming = [
      { direction: "in", protocol: "tcp", port: 22, cidrs: ["192.0.2.0/24", "2001:DB8:0::/32"], description: "ssh" },
      { direction: "in", protocol: "udp", port: "1-65535", cidrs: ["0.0.0.0/0"] },
      { direction: "in", protocol: "icmp", cidrs: everywhere },
      { direction: "in", protocol: "esp", cidrs: ["10.0.0.0/8"] },
    ];
    const firewall = new RigObject(await stage().connect(), "HostFirewall", "edge", { rules: incoming });
    const { id, rules } = await firewall.converge();
    expect(rules.map(describeRule)).toEqual([
      "in esp from 10.0.0.0/8",
      "in icmp from 0.0.0.0/0",
      "in icmp from ::/0",
      "in tcp 22 from 192.0.2.0/24",
      "in tcp 22 from 2001:db8::/32",
      "in udp 1-65535 from 0.0.0.0/0",
    ]);
    const outgoing = async () =>
      (await ask(`GET /security-group-rules?security_group_id=${id}&direction=egress`)).map((it) => it.protocol);

    const add = (fields) => make("security_group_rule", { security_group_id: id, direction: "ingress", ...fields });
    await add({ protocol: "icmp", port_range_min: 8 });
    await add({ remote_group_id: id });
    firewall.spec = { rules: [...incoming, { direction: "out", protocol: "tcp", port: "443", cidrs: ["0.0.0.0/0"] }] };
    expect((await firewall.converge()).rules).toHaveLength(7);
    expect(await outgoing()).toEqual(["tcp"]);
    Object.assign(firewall, { name: "border", spec: { rules: incoming } });
    expect((await firewall.converge()).rules).toEqual(rules);
    expect(await outgoing()).toEqual([null, null]);

    const [network] = await ask("GET /networks?name=private");
    const ports = [await make("port", { network_id: network.id, security_groups: [id] })];
    ports.push(await make("port", { network_id: network.id }));
    const peer = await make("security_group", { name: "peer" });
    await add({ security_group_id: peer.id, remote_group_id: id });
    const users = (await firewall.read()).usedBy.map(({ what }) => what);
    expect(users).toEqual([`port ${ports[0].id}`, `a rule of security group ${peer.id}`]);
    await expect(firewall.destroy()).rejects.toThrow(/in use by port/);
    for (const path of [...ports.map((port) => `ports/${port.id}`), `security-groups/${peer.id}`])
      await ask(`DELETE /${path}`);
    await firewall.destroy();
  });

  test("a balancer on a routed network changes in place, keeps its address, and leaves nothing behind", async () => {
    const cloud = stage();
    const { ask, settled } = byHand(cloud);
    const rig = await cloud.connect();
    const network = new RigObject(rig, "HostNetwork", "inner", { cidr: "10.8.0.0/24" }, { externalNetwork: "public" });
    const { details } = await network.converge();
    await network.listed();
    await ask(`PUT /subnets/${details.subnets[0].id}`, { subnet: { dns_nameservers: ["192.0.2.53"] } });
    expect(network.diff(await network.listed())).toMatchObject([{ field: "dnsServers", effect: "inPlace" }]);
    Object.assign(network, { name: "core", block: { ...network.block, mtu: 1400 } });
    expect((await network.converge()).details).toMatchObject({ mtu: 1400, routers: [{ id: details.routers[0].id }] });

    const block = { network: "inner", address: "10.8.0.100", floatingIP: { network: "public" } };
    const balancer = new RigObject(
      rig,
      "HostLoadBalancer",
      "api",
      { ports: [{ port: 6443, proxyProtocol: true }] },
      block,
    );
    balancer.ids = { HostNetwork: { inner: network.id } };
    balancer.targets = [targetAt("a", "10.8.0.11"), targetAt("b", "10.8.0.12")];
    const { addresses, targets } = await balancer.converge();
    expect(addresses).toEqual([
      { type: "ExternalIP", address: (await cloud.floatingIps())[0] },
      { type: "InternalIP", address: "10.8.0.100" },
    ]);
    expect(targets).toMatchObject(
      ["10.8.0.11", "10.8.0.12"].map((address) => ({ address, ours: true, incomplete: false })),
    );

    const port = { port: 6443, proxyProtocol: true, targetPort: 443, healthCheck: { port: 8080, path: "/healthz" } };
    balancer.spec = { ports: [port] };
    balancer.targets.pop();
    balancer.name = "front";
    const changed = await balancer.converge();
    expect(changed).toMatchObject({ addresses, targets: [{ address: "10.8.0.11" }] });
    expect((await balancer.session.describe(changed)).value.spec).toEqual({ ports: [port] });

    const [pool] = changed.details.pools;
    // Octavia dates a change to the second.
    const later = rig.clock.now() + 1000;
    while (rig.clock.now() < later) await rig.wait(200);
    await ask(`DELETE /pools/${pool.id}/members/${pool.members[0].id}`);
    await settled(balancer.id);
    expect((await balancer.listed()).targets).toEqual([]);
    const twin = new RigObject(rig, "HostLoadBalancer", "twin", balancer.spec, block);
    expect((await twin.create()).fault).toMatchObject({
      class: "InvalidSpec",
      message: expect.stringMatching(/already allocated/),
    });

    await expect(network.destroy()).rejects.toThrow(`in use by load balancer ${balancer.id}`);
    await balancer.destroy();
    await network.destroy();
    expect(await contentsOf(cloud)).toEqual([]);
  });
}
