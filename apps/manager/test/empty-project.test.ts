import { rmSync } from "node:fs";
import { vendorDocument } from "@hostwright/lab/openapi";
import { expect, test } from "vitest";
import { cloudSite, resource } from "./cloud-site.ts";
import { launch } from "./command.ts";

const collections = ["networks", "firewalls", "placement_groups", "load_balancers"];
const common = { provider: "cloud", deletionPolicy: "Delete" };

function fleetAt({ pool, simulator }) {
  const hetznerCloud = { ...simulator.hostBlock(1), networks: ["inner"], firewalls: ["nodes"] };
  return [
    resource("HostNetwork", "inner", { ...common, cidr: "10.8.0.0/16" }),
    resource("HostFirewall", "nodes", {
      ...common,
      rules: [{ direction: "in", protocol: "tcp", port: "22", cidrs: ["192.0.2.0/24"] }],
    }),
    resource("HostLoadBalancer", "api", {
      ...common,
      ports: [{ port: 6443 }],
      targets: { pools: ["control"] },
      hetznerCloud: { location: "fsn1", network: "inner" },
    }),
    pool("control", { replicas: 2, deletionPolicy: "Delete", spread: { hosts: true } }, { hetznerCloud }),
  ];
}

test("one sync fills an empty Hetzner project, lost state makes nothing twice, and one commit empties it", async () => {
  const site = await cloudSite({ provider: { maxDestroy: 0 } });
  const { simulator, network } = site;
  // A trimmed copy of the document may lack load balancers.
  vendorDocument("hetzner-cloud.openapi.json", { paths: /^\/v1\/load_balancers\b/ })?.watch(simulator);
  const contents = () => collections.map((collection) => simulator.console.list(collection));
  const writes = () => network.count(({ method }) => method !== "GET");
  async function sync(status, ...flags) {
    const run = launch(["sync", site.inventory, ...site.flags, ...flags]);
    expect(await run.ended, run.stdout + run.stderr).toBe(status);
    return run.stdout;
  }

  site.write(...fleetAt(site));
  await sync(0);
  const servers = simulator.servers().map(({ id }) => Number(id));
  const [[{ id: inner }]] = contents();
  expect([servers.length, ...contents()]).toMatchObject([
    2,
    [{ name: "inner", ip_range: "10.8.0.0/16", servers }],
    [{ name: "nodes", rules: [{ port: "22" }], applied_to: servers.map((id) => ({ server: { id } })) }],
    [{ servers }],
    [{ private_net: [{ network: inner }], services: [{ listen_port: 6443 }] }],
  ]);
  const { targets } = contents()[3][0];
  expect(targets.map(({ server, use_private_ip }) => use_private_ip && server.id).sort()).toEqual(servers);
  // One for each object, server and target, so no server got its firewall after its create.
  expect(writes()).toBe(8);

  rmSync(site.state, { recursive: true });
  await sync(0);
  expect(writes()).toBe(8);

  site.write();
  const held = await sync(2);
  expect(writes()).toBe(8);
  await sync(0, "--approve", /--approve (\w+)/.exec(held)[1]);
  expect([simulator.servers(), ...contents()].flat()).toEqual([]);
  expect(simulator.console.changes.filter(({ verb, users }) => verb === "delete" && users.length > 0)).toEqual([]);
  // A request that breaks the document gets no answer.
  expect(network.count(({ exchange }) => !exchange)).toBe(0);
}, 180_000);
