import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { openStackAvailable, startOpenStack } from "@hostwright/lab/openstack";
import { Sandbox } from "@hostwright/lab/process";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { resource } from "../cloud-site.ts";
import { documents, hostwright, launch, writeFiles } from "../command.ts";

const sandbox = new Sandbox("empty-project");
const [repository, state, secrets] = ["git", "state", "secrets"].map((name) => join(sandbox.dir, name));
let lab;

const provider = resource("HostProvider", "cloud", {
  type: "openstack",
  fleet: "prod",
  secretRef: { name: "cloud" },
  maxDestroy: 0,
});
const common = { provider: "cloud", deletionPolicy: "Delete" };
const server = { flavor: "small", image: "first", networks: ["inner"], securityGroups: ["nodes"] };
const fleet = [
  resource("HostNetwork", "inner", { ...common, cidr: "10.8.0.0/24", openstack: { externalNetwork: "public" } }),
  resource("HostFirewall", "nodes", {
    ...common,
    rules: [{ direction: "in", protocol: "tcp", port: "6443", cidrs: ["10.8.0.0/24"] }],
  }),
  resource("HostLoadBalancer", "api", {
    ...common,
    ports: [{ port: 6443 }],
    targets: { pools: ["control"] },
    openstack: { network: "inner", floatingIP: { network: "public" } },
  }),
  resource("HostPool", "control", {
    replicas: 2,
    deletionPolicy: "Delete",
    spread: { hosts: true },
    template: { spec: { provider: "cloud", openstack: server } },
  }),
];

function commit(resources) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  writeFiles(repository, { "fleet.yaml": documents([provider, ...resources]) });
  for (const args of [["init"], ["add", "-A"], ["commit", "-m", "change"]]) {
    execFileSync("git", [...identity, ...args], { cwd: repository, stdio: "pipe" });
  }
}

async function sync(...flags) {
  const run = launch([
    "sync",
    `file://${repository}`,
    "--state",
    state,
    "--secrets",
    secrets,
    "--timeout",
    "5m",
    ...flags,
  ]);
  const status = await run.ended;
  return { ...run, status };
}

const succeeded = ({ status, stdout, stderr }) => expect(status, stdout + stderr).toBe(0);

/** All that the project has, as the services themselves list it. */
async function contents() {
  const paths = {
    neutron: ["networks", "subnets", "routers", "ports", "security-groups", "floatingips"].map(
      (name) => `/v2.0/${name}`,
    ),
    octavia: ["loadbalancers", "listeners", "pools", "healthmonitors"].map((name) => `/v2/lbaas/${name}`),
    nova: ["/v2.1/servers/detail", "/v2.1/os-server-groups"],
  };
  const found = {};
  for (const [service, some] of Object.entries(paths)) {
    for (const path of some) {
      const [[key, items]] = Object.entries(await lab.request(service, `GET ${path}`, undefined, "demo"));
      const own = items.filter(
        (it) => (it.project_id ?? it.tenant_id) === lab.projects.demo.id && it.name !== "default",
      );
      if (own.length > 0) found[key] = own;
    }
  }
  return found;
}

const idsOf = (found) =>
  Object.values(found)
    .flatMap((items) => items.map(({ id }) => id))
    .sort();

describe.skipIf(!openStackAvailable())("on real Neutron, Nova and Octavia", () => {
  beforeAll(async () => {
    lab = await startOpenStack();
    writeFiles(join(secrets, "cloud"), { "clouds.yaml": lab.cloudsYaml() });
  });

  afterAll(async () => {
    await lab?.stop();
    await sandbox.stop();
  });

  test("one sync fills an empty project, lost state makes nothing twice, and one commit empties it", async () => {
    expect(await contents()).toEqual({});
    commit(fleet);
    const plan = await hostwright(["plan", repository, "--state", state, "--secrets", secrets]);
    expect(plan.stdout).toContain("Plan: 6 to create.");
    succeeded(await sync());

    const built = await contents();
    const { servers, loadbalancers, pools, floatingips, server_groups } = built;
    const onNetwork = {
      status: "ACTIVE",
      addresses: { inner: [{ version: 4 }] },
      security_groups: [{ name: "nodes" }],
    };
    expect(built).toMatchObject({
      networks: [{ name: "inner" }],
      subnets: [{ cidr: "10.8.0.0/24" }],
      routers: [{ external_gateway_info: { network_id: floatingips[0].floating_network_id } }],
      security_groups: [
        { security_group_rules: expect.arrayContaining([expect.objectContaining({ port_range_min: 6443 })]) },
      ],
      loadbalancers: [{ provisioning_status: "ACTIVE", vip_port_id: floatingips[0].port_id }],
      listeners: [{ protocol_port: 6443, default_pool_id: pools[0].id }],
      healthmonitors: [{ type: "TCP" }],
      server_groups: [{ policy: "anti-affinity" }],
      servers: [onNetwork, onNetwork],
    });
    expect(server_groups[0].members.toSorted()).toEqual(servers.map(({ id }) => id).sort());
    const { members } = await lab.request("octavia", `GET /v2/lbaas/pools/${pools[0].id}/members`, undefined, "demo");
    expect(members.map(({ address }) => address).sort()).toEqual(
      servers.map((it) => it.addresses.inner[0].addr).sort(),
    );
    const { items } = JSON.parse(
      (await hostwright(["status", "loadbalancer/api", "-o", "json", "--state", state])).stdout,
    );
    expect(items[0].status).toMatchObject({
      addresses: [{ address: floatingips[0].floating_ip_address }, { address: loadbalancers[0].vip_address }],
      targets: [{ health: "unknown" }, { health: "unknown" }],
    });

    rmSync(state, { recursive: true });
    succeeded(await sync());
    expect(idsOf(await contents())).toEqual(idsOf(built));

    commit([]);
    const held = await sync();
    expect([held.status, idsOf(await contents())]).toEqual([2, idsOf(built)]);
    succeeded(await sync("--approve", /--approve (\w+)/.exec(held.stdout)[1]));
    expect(await contents()).toEqual({});
  });
});
