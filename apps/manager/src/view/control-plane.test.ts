import { fleetOf, minute } from "@hostwright/core";
import { beforeAll, expect, test } from "vitest";
import { founded, next } from "../../../../packages/simulation/test/clusters/support.ts";
import { brief, planOf } from "../../test/planning.ts";
import { clusterSections } from "../commands/explain/object-sections.ts";
import { View } from "../commands/status/view.ts";
import { measure } from "../http/gauges.ts";
import { troublesOf } from "../notify/notices.ts";

let site;
let dead;
let resources;
const series = new Map();

beforeAll(async () => {
  site = await founded("hetznerCloud");
  const { world, etcd } = site;
  dead = etcd.members[0];
  etcd.crashed.add(dead.id);
  await world.until(() => false, 2 * minute);
  resources = await world.store.list();
  const measured = {
    overview: world.manager.engine.overview,
    leases: { holds: () => true },
    store: world.store,
    source: () => undefined,
    certificates: { waiting: () => [] },
    now: () => world.clock.now(),
  };
  measure(measured, (name, value, ...labels) => series.set([name, ...labels].join(" "), Number(value)));
}, 60_000);

test("status shows the version, the members, the quorum and the certificates' end", () => {
  const text = new View({ kind: "clusters", output: "table" }, [], (_, it) => it).text({ resources }, 0);
  const end = site.status().certificatesExpireAt.slice(0, 10);
  expect(text).toMatch(new RegExp(`main +v1.33.4 +2/3 +yes +${end} .*MemberUnhealthy`));
});

test("explain names the member that is down, and prints no manifest", () => {
  const resource = resources.find(({ kind }) => kind === "HostCluster");
  const sections = clusterSections({ resource, fleet: fleetOf(resources, new Map()), now: 0 });
  expect(sections.at(-1).rows).toContainEqual([dead.name, expect.stringMatching(/v1.33.4, its etcd does not answer/)]);
  expect(JSON.stringify(sections)).not.toContain("the network");
});

test("the metrics and the notices tell of it, and not of a cluster that is out of reach", () => {
  expect(Object.fromEntries(series)).toMatchObject({
    "cluster_ready main": 1,
    "cluster_quorum main": 1,
    "cluster_stalled main": 1,
    "cluster_members main healthy": 2,
    "cluster_members main unhealthy": 1,
    "cluster_versions main worker v1.33.4": 1,
  });
  expect(series.get("cluster_certificates_remaining_seconds main members") / 86_400).toBeCloseTo(365, 0);
  expect(troublesOf(resources).map(({ detail }) => detail)).toContainEqual(expect.stringContaining(dead.name));
});

test("a live plan of an upgrade lists every Node, and changes nothing in the cluster", async () => {
  site.etcd.crashed.clear();
  await site.world.sync();
  site.change({ version: next });
  const plan = await planOf(site.world);
  const replaced = site.world.hosts().map(({ metadata }) => `replace ${metadata.name}`);
  expect(brief(plan).sort()).toEqual([...replaced, "update main"].sort());
  expect(site.kubeadm.story).toEqual([]);
});
