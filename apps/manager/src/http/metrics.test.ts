import { readFileSync } from "node:fs";
import { join } from "node:path";
import { minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { fleet } from "../../../../packages/simulation/test/system/support.ts";
import { root } from "../../test/command.ts";
import { troubledFleet, troubledProject } from "../../test/troubled-fleet.ts";
import { Metrics } from "./metrics.ts";

function metricsOf(world, { process = world.manager, ...measured } = {}) {
  const metrics = new Metrics();
  metrics.watch({
    overview: process.engine.overview,
    leases: { holds: () => process === world.manager },
    store: world.store,
    source: () => undefined,
    certificates: { waiting: () => [], onVerdict: () => () => {} },
    now: () => world.clock.now(),
    ...measured,
  });
  return metrics;
}

async function series(metrics) {
  const samples = [...(await metrics.scrape()).matchAll(/^hostwright_(.+) (\S+)$/gm)];
  return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
}

const { world } = await troubledFleet();

test("gauges tell the state of a troubled fleet, and do not add up from one scrape to the next", async () => {
  const metrics = metricsOf(world);
  await metrics.scrape();
  const seen = await series(metrics);
  expect(seen).toMatchObject({
    'hosts{provider="cloud",phase="Provisioned",ready="true"}': 36,
    'hosts{provider="cloud",phase="Provisioned",ready="false"}': 4,
    'hosts_held{provider="cloud"}': 4,
    'hosts_held{provider="edge"}': 0,
    'hosts_stalled{provider="racks"}': 1,
    'hosts_in_flight{provider="edge"}': 4,
    'orphans{provider="cloud"}': 1,
    'provider_ready{provider="lab",type="openstack"}': 1,
    'budget_hourly_requests{provider="cloud",bucket="all"}': 3600,
    'pool_replicas{pool="ingress",state="wanted"}': 8,
    'pool_replicas{pool="ingress",state="ready"}': 4,
    'cluster_ready{cluster="main"}': 1,
    'lease_held{lease="provider-robot"}': 1,
    store_healthy: 1,
  });
  expect(seen['listing_age_seconds{provider="cloud"}']).toBeLessThanOrEqual(120);
  expect(seen['budget_remaining_requests{provider="robot",bucket="server"}']).toBeLessThan(200);
});

test("each failure is counted by class, and no label names a host", async () => {
  const metrics = metricsOf(world);
  for (const report of world.reports) metrics.count(report);
  const seen = await series(metrics);
  const { attempts } = world.host("storage-9").status.record.failure;
  expect(seen['faults_total{provider="racks",class="OperationFailed"}']).toBe(attempts);
  expect(seen['faults_total{provider="racks",class="Quota"}']).toBe(0);
  expect(seen['warnings_total{provider="cloud",reason="MassChange"}']).toBe(4);
  expect(seen['actions_total{provider="lab",action="create",outcome="accepted"}']).toBe(3);
  const text = await metrics.scrape();
  expect(world.hosts().filter(({ metadata }) => text.includes(metadata.name))).toEqual([]);
});

test("drift and a revoked key show, and go again", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 2);
  const metrics = metricsOf(world);
  world.writeHost(account, "web-1", {}, { image: "second" });
  await world.sync();
  expect(await series(metrics)).toMatchObject({ 'hosts_drifted{provider="hetznercloud"}': 1 });

  simulator.revoke();
  await world.pass(5 * minute);
  for (const report of world.reports) metrics.count(report);
  const revoked = await series(metrics);
  expect(revoked['provider_ready{provider="hetznercloud",type="hetznerCloud"}']).toBe(0);
  expect(revoked['faults_total{provider="hetznercloud",class="Credentials"}']).toBeGreaterThan(0);
  expect(revoked['listing_age_seconds{provider="hetznercloud"}']).toBeGreaterThanOrEqual(300);
  expect(Object.keys(revoked).filter((name) => name.startsWith("hosts{"))).toEqual([
    'hosts{provider="hetznercloud",phase="Provisioned",ready="unknown"}',
  ]);
});

test("a standby reports no hosts, so that a sum over replicas is right", async () => {
  const { world } = await fleet("hetznerCloud", 2);
  const process = await world.start();
  await world.pass(minute);
  const names = Object.entries(await series(metricsOf(world, { process }))).filter(([name]) => !/_total/.test(name));
  expect(Object.fromEntries(names)).toEqual({
    'lease_held{lease="inventory"}': 0,
    'lease_held{lease="provider-hetznercloud"}': 0,
    store_healthy: 1,
  });
});

test.each([
  [{ source: () => ({ source: "x", revision: "a" }) }, "source_healthy", 1],
  [{ source: () => ({ source: "x", problems: ["bad"] }) }, "source_healthy", 0],
  [{ source: () => undefined }, "source_healthy", undefined],
  [{ store: { isCurrent: () => false } }, "store_healthy", 0],
])("the source's and the store's health (%#)", async (measured, name, value) => {
  expect((await series(metricsOf(world, measured)))[name]).toBe(value);
});

test("certificate requests are counted by cluster and verdict", async () => {
  const certificates = {
    waiting: () => [{ cluster: "main" }, { cluster: "main" }],
    onVerdict: (listener) => listener({ cluster: "main", verdict: { kind: "approve", reason: "web-1 matches" } }),
  };
  expect(await series(metricsOf(world, { certificates }))).toMatchObject({
    'csrs_waiting{cluster="main"}': 2,
    'csr_verdicts_total{cluster="main",verdict="approve"}': 1,
    'csr_verdicts_total{cluster="main",verdict="deny"}': 0,
  });
});

async function namesIn(path) {
  const named = readFileSync(join(root, path), "utf8").match(/\b(hostwright|process)_[a-z_]+/g);
  const served = [...(await new Metrics().scrape()).matchAll(/^# TYPE (\S+)/gm)].map(([, name]) => name);
  return { named: new Set(named), served: new Set(served) };
}

test.each(["alerts.yaml", "alerts.test.yaml", "dashboard.json"])(
  "%s names only metrics that we serve",
  async (file) => {
    const { named, served } = await namesIn(`deploy/monitoring/${file}`);
    expect(named.size).toBeGreaterThan(10);
    expect([...named].filter((name) => !served.has(name))).toEqual([]);
  },
);

test("the manual lists exactly the metrics that we serve", async () => {
  const { named, served } = await namesIn("docs/monitoring.md");
  expect(named).toEqual(served);
});

test("objects, a balancer's targets and an address pool are measured", async () => {
  const { world } = await troubledProject();
  expect(await series(metricsOf(world))).toMatchObject({
    'objects{provider="cloud",kind="HostNetwork",ready="true"}': 1,
    'objects_stalled{provider="cloud",kind="HostFirewall"}': 1,
    'objects_held{provider="cloud",kind="HostFirewall"}': 0,
    'objects_held{provider="cloud",kind="HostLoadBalancer"}': 1,
    'objects_drifted{provider="cloud",kind="HostLoadBalancer"}': 1,
    'balancer_targets{balancer="api",health="healthy"}': 1,
    'balancer_targets{balancer="api",health="unhealthy"}': 1,
    'address_pool_addresses{pool="storage",state="total"}': 2,
    'address_pool_addresses{pool="storage",state="allocated"}': 2,
    'address_pool_exhausted{pool="storage"}': 1,
  });
});
