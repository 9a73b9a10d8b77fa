import { expect, test } from "vitest";
import type { Stage } from "./contract.ts";

const nobody = "00000000-0000-4000-8000-000000000000";

/** Plain requests, as a person's other tools make them. */
export function byHand(cloud: Stage) {
  const serviceOf = (path) => {
    if (/^\/(loadbalancers|listeners|pools|healthmonitors)/.test(path)) return "octavia";
    return /^\/(servers|os-)/.test(path) ? "nova" : "neutron";
  };
  const send = (line, body?, project?) => cloud.request(serviceOf(line.split(" ")[1]), line, body, project);

  /** What a successful reply holds under its first key. */
  async function ask(line, body?) {
    const reply = await send(line, body);
    if (reply.status >= 300) throw new Error(`${line}: ${JSON.stringify(reply)}`);
    return Object.values(reply.json ?? {})[0];
  }

  return {
    ask,
    make: (key, fields) => ask(`POST /${key.replaceAll("_", "-")}s`, { [key]: fields }),
    /** The status, and then Neutron's name for the error or another service's words. */
    async refusal(line, body?, project?) {
      const { status, json } = await send(line, body, project);
      return `${status} ${json?.NeutronError?.type ?? json?.faultstring ?? Object.values(json ?? {})[0]?.message}`;
    },
    /** Waits until a balancer takes changes again, or is gone. */
    settled: (id) =>
      cloud.until(async () => {
        const { json } = await send(`GET /loadbalancers/${id}`);
        return !json.loadbalancer?.provisioning_status.startsWith("PENDING");
      }),
  };
}

/** What the simulator claims of Neutron, Octavia and Nova's groups, put to the real services in the same words. */
export function serviceTests(stage: () => Stage) {
  test("Neutron takes a description in a create, and tags only afterwards", async () => {
    const { ask, make, refusal } = byHand(stage());
    expect(await refusal("POST /networks", { network: { tags: ["a"] } })).toBe("400 HTTPBadRequest");
    expect(await refusal("POST /networks", { network: { description: "x".repeat(256) } })).toBe("400 HTTPBadRequest");
    const { id } = await make("network", { name: "tagged", description: "a=b c" });
    await ask(`PUT /networks/${id}/tags`, { tags: ["a", "b"] });
    await ask(`PUT /networks/${id}/tags/c`);
    await ask(`DELETE /networks/${id}/tags/a`);
    expect(await refusal(`DELETE /networks/${id}/tags/a`)).toBe("404 TagNotFound");
    expect(await ask("GET /networks?tags=b,c&fields=description")).toEqual([{ description: "a=b c" }]);
    expect(await ask("GET /networks?tags=a,b")).toEqual([]);
    expect(await refusal(`GET /networks/${id}`, undefined, "other")).toBe("404 NetworkNotFound");
    const [shared] = await ask("GET /networks?name=private");
    expect(await refusal(`DELETE /networks/${shared.id}`)).toBe("403 PolicyNotAuthorized");

    const range = (cidr, ip_version = 4) => ({ network_id: id, cidr, ip_version });
    const subnet = await make("subnet", range("10.5.0.9/24"));
    expect(subnet).toMatchObject({ cidr: "10.5.0.0/24", gateway_ip: "10.5.0.1", enable_dhcp: true });
    for (const cidr of ["10.5.0.0/25", "10.6.0.0/31", "fd00::/64"]) {
      expect(await refusal("POST /subnets", { subnet: range(cidr) })).toBe("400 InvalidInput");
    }
    expect(await refusal(`PUT /subnets/${subnet.id}`, { subnet: { cidr: "10.5.0.0/23" } })).toBe("400 HTTPBadRequest");
    await ask(`DELETE /networks/${id}`);
    expect(await refusal(`GET /subnets/${subnet.id}`)).toBe("404 SubnetNotFound");
  });

  test("a security group starts open to the outside, stores rules in its own words, and stays while in use", async () => {
    const { ask, make, refusal } = byHand(stage());
    const { id, security_group_rules: first } = await make("security_group", { name: "ruled" });
    expect(first.map((rule) => `${rule.direction} ${rule.ethertype}`).sort()).toEqual(["egress IPv4", "egress IPv6"]);
    const rule = (fields) => ({ security_group_id: id, direction: "ingress", ...fields });
    const add = (fields) => make("security_group_rule", rule(fields));
    const ports = (min, max) => ({ port_range_min: min, port_range_max: max });
    expect(await add({ protocol: "tcp", ...ports(1, 65_535), remote_ip_prefix: "0.0.0.0/0" })).toMatchObject(
      ports(null, null),
    );
    expect(await add({ protocol: "icmp", ethertype: "IPv6" })).toMatchObject({ protocol: "ipv6-icmp" });
    expect(await add({ remote_ip_prefix: "192.0.2.5/24" })).toMatchObject({
      remote_ip_prefix: "192.0.2.5/24",
      normalized_cidr: "192.0.2.0/24",
    });
    for (const [fields, words] of [
      [{ protocol: "6", description: "again" }, "409 SecurityGroupRuleExists"],
      [{ protocol: "tcp", ...ports(5, 4) }, "400 SecurityGroupInvalidPortRange"],
      [{ protocol: "gre", ...ports(5, 5) }, "400 SecurityGroupInvalidProtocolForPort"],
      [ports(5, 5), "400 SecurityGroupProtocolRequiredWithPorts"],
      [{ remote_ip_prefix: "::/0" }, "400 SecurityGroupRuleParameterConflict"],
    ]) {
      expect(await refusal("POST /security-group-rules", { security_group_rule: rule(fields) })).toBe(words);
    }
    expect(await refusal(`DELETE /security-group-rules/${nobody}`)).toBe("404 SecurityGroupRuleNotFound");

    const [network] = await ask("GET /networks?name=private");
    const port = await make("port", { network_id: network.id, security_groups: [id] });
    const peer = await make("security_group", { name: "peer" });
    await add({ security_group_id: peer.id, remote_group_id: id });
    expect(await refusal(`DELETE /security-groups/${id}`)).toBe("409 SecurityGroupInUse");
    await ask(`DELETE /ports/${port.id}`);
    await ask(`DELETE /security-groups/${id}`);
    expect((await ask(`GET /security-groups/${peer.id}`)).security_group_rules).toHaveLength(2);
    await ask(`DELETE /security-groups/${peer.id}`);
  });

  test("a balancer takes one change at a time, and a routed network comes apart only from the top", async () => {
    const { ask, make, refusal, settled } = byHand(stage());
    const [outside] = await ask("GET /networks?name=public");
    const network = await make("network", { name: "routed" });
    const subnet = await make("subnet", { network_id: network.id, cidr: "10.5.0.0/24", ip_version: 4 });
    expect((await ask("GET /extensions")).map(({ alias }) => alias)).toContain("router");
    const gateway = (id) => ({ external_gateway_info: { network_id: id } });
    expect(await refusal("POST /routers", { router: gateway(network.id) })).toBe("400 BadRequest");
    const router = await make("router", gateway(outside.id));
    const plug = (verb) => [`PUT /routers/${router.id}/${verb}_router_interface`, { subnet_id: subnet.id }];

    expect(await refusal("GET /loadbalancers", undefined, "other")).toMatch(/^403 Policy does not allow/);
    const balancer = await make("loadbalancer", { vip_subnet_id: subnet.id, vip_address: "10.5.0.50", tags: ["a"] });
    const { id, vip_port_id } = balancer;
    expect(balancer).toMatchObject({ provisioning_status: "PENDING_CREATE", vip_network_id: network.id, tags: ["a"] });
    const listener = { loadbalancer_id: id, protocol: "TCP", protocol_port: 80 };
    expect(await refusal("POST /listeners", { listener })).toMatch(/^409 .* is immutable/);
    await settled(id);
    const add = async (line, body) => {
      const part = await ask(line, body);
      await settled(id);
      return part;
    };
    const listener_id = (await add("POST /listeners", { listener })).id;
    expect(await refusal("POST /listeners", { listener })).toMatch(/^409 Another Listener/);
    const pool = { listener_id, protocol: "TCP", lb_algorithm: "ROUND_ROBIN" };
    const pool_id = (await add("POST /pools", { pool })).id;
    expect(await refusal("POST /pools", { pool })).toBe("409 This listener already has a default pool");
    const healthmonitor = { pool_id, type: "TCP", delay: 5, timeout: 3, max_retries: 2 };
    await add("POST /healthmonitors", { healthmonitor });
    expect(await refusal("POST /healthmonitors", { healthmonitor })).toBe("409 This pool already has a health monitor");
    const [member, another] = ["10.5.0.8", "10.5.0.9"].map((address) => ({ address, protocol_port: 80 }));
    await add(`POST /pools/${pool_id}/members`, { member });
    expect(await refusal(`POST /pools/${pool_id}/members`, { member })).toMatch(/^409 Another member/);
    await add(`PUT /pools/${pool_id}/members`, { members: [another] });
    expect((await ask(`GET /loadbalancers/${id}/status`)).loadbalancer).toMatchObject({
      provisioning_status: "ACTIVE",
      listeners: [
        { pools: [{ health_monitor: { type: "TCP" }, members: [{ ...another, provisioning_status: "ACTIVE" }] }] },
      ],
    });
    await add(`DELETE /listeners/${listener_id}`);
    expect(await ask(`GET /pools?loadbalancer_id=${id}`)).toMatchObject([{ id: pool_id, listeners: [] }]);

    const floatingip = { floating_network_id: outside.id, port_id: vip_port_id };
    expect(await refusal("POST /floatingips", { floatingip })).toBe("404 ExternalGatewayForFloatingIPNotFound");
    await ask(...plug("add"));
    expect(await refusal(...plug("add"))).toBe("400 BadRequest");
    const ip = await make("floatingip", floatingip);
    for (const [request, words] of [
      [[`DELETE /networks/${network.id}`], "409 NetworkInUse"],
      [[`DELETE /subnets/${subnet.id}`], "409 SubnetInUse"],
      [[`DELETE /routers/${router.id}`], "409 RouterInUse"],
      [plug("remove"), "409 RouterInterfaceInUseByFloatingIP"],
      [
        [`PUT /routers/${router.id}`, { router: { external_gateway_info: {} } }],
        "409 RouterExternalGatewayInUseByFloatingIp",
      ],
      [[`DELETE /loadbalancers/${id}`], `400 Validation failure: Cannot delete Load Balancer ${id} - it has children`],
    ]) {
      expect(await refusal(...request)).toBe(words);
    }

    await add(`DELETE /loadbalancers/${id}?cascade=true`);
    expect(await refusal(`GET /loadbalancers/${id}`)).toBe(`404 Load Balancer ${id} not found.`);
    expect(await refusal(`GET /pools/${pool_id}`)).toBe(`404 Pool ${pool_id} not found.`);
    expect(await ask(`GET /floatingips/${ip.id}`)).toMatchObject({ port_id: null });
    await ask(...plug("remove"));
    expect(await refusal(...plug("remove"))).toBe("404 RouterInterfaceNotFoundForSubnet");
    for (const path of [`floatingips/${ip.id}`, `routers/${router.id}`, `networks/${network.id}`])
      await ask(`DELETE /${path}`);
  });

  test("a server group keeps its members on three hypervisors, is listed by offset, and goes even while in use", async () => {
    const cloud = stage();
    const { ask, refusal } = byHand(cloud);
    const groups = [];
    for (const name of ["a", "b", "fleet=c pool=d"]) {
      groups.push(await ask("POST /os-server-groups", { server_group: { name, policy: "anti-affinity" } }));
    }
    expect(await ask("GET /os-server-groups")).toHaveLength(2);
    expect(await ask("GET /os-server-groups?offset=2")).toMatchObject([{ name: "fleet=c pool=d", members: [] }]);

    const rig = await cloud.connect();
    const { id, name } = groups[2];
    const block = { flavor: "small", image: "first", networks: [], serverGroup: name };
    const hosts = [1, 2, 3, 4].map((n) => rig.host(`apart-${n}`, block));
    for (const host of hosts.slice(0, 3)) await rig.provision(host);
    await rig.create(hosts[3]);
    expect((await rig.until(hosts[3], ({ fault }) => /valid host/.test(fault?.message))).fault.class).toBe("Capacity");
    expect((await ask(`GET /os-server-groups/${id}`)).members).toHaveLength(4);
    for (const group of groups) await ask(`DELETE /os-server-groups/${group.id}`);
    expect(await refusal(`DELETE /os-server-groups/${id}`)).toBe(`404 Instance group ${id} could not be found.`);
    await Promise.all(hosts.map(({ serverId }) => cloud.vanish(serverId)));
  });
}
