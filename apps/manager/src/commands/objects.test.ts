import { expect, test } from "vitest";
import { cloudSite, resource } from "../../test/cloud-site.ts";

const atOnce = ["--wait", "0s"];
const common = { provider: "cloud", deletionPolicy: "Delete" };
const ssh = { direction: "in", protocol: "tcp", port: 22, cidrs: ["192.0.2.0/24"] };
const firewall = (name = "nodes") => resource("HostFirewall", name, { ...common, rules: [ssh] });
const addresses = resource("HostAddressPool", "storage", { ranges: ["10.20.0.10-10.20.0.19"], prefix: 24 });
const balancer = (location = "fsn1") =>
  resource("HostLoadBalancer", "api", {
    ...common,
    ports: [{ port: 6443 }],
    targets: { hosts: ["api"] },
    hetznerCloud: { location },
  });

/** The Host has the balancer's name. */
async function balanced() {
  const site = await cloudSite();
  const host = site.host("api", { addressPools: ["storage"] });
  host.spec.hetznerCloud.firewalls = ["nodes"];
  const rest = [firewall(), addresses, host];
  const synced = await site.sync(balancer(), ...rest);
  expect(synced).toMatchObject({ status: 0, stderr: "" });
  return { ...site, rest, synced, balancers: () => site.simulator.objects.ids("HostLoadBalancer") };
}

test("sync, status, explain and plan show the objects", async () => {
  const site = await balanced();
  const [{ status }] = await site.items("loadbalancer/api");
  const [{ address }] = status.addresses;
  expect(site.synced.stdout).toContain(`Load balancers:\n  api: ${address}`);
  expect((await site.run("status", "-k", "loadbalancers")).stdout).toMatch(
    new RegExp(`^NAME .*HEALTHY.*\napi +cloud +${status.id} +${address} +\\d/1 +True`, "m"),
  );
  expect((await site.items("api")).map(({ kind }) => kind)).toEqual(["Host"]);
  expect((await site.items("api", "firewalls/nodes")).map(({ kind }) => kind)).toEqual(["HostFirewall", "Host"]);
  const all = (await site.run("status", "-k", "all")).stdout;
  expect(all).toMatch(/^storage +10\.20\.0\.10-10\.20\.0\.19 +1 +True/m);
  expect(all).not.toContain("HostNetwork");
  expect((await site.run("status", "firewall/node")).stderr).toMatch(/no HostFirewall named "node".*nodes/);
  expect((await site.run("status", "wall/nodes")).stderr).toContain("before the slash, give one of");

  site.simulator.objects.setHealth(status.targets[0].serverId, "unhealthy");
  const { stdout } = await site.run("explain", "loadbalancer/api");
  expect(stdout).toMatch(
    /^HostLoadBalancer api is ready\.\n.*live at the provider.*Targets\n {2}api +unhealthy, server \d+/s,
  );
  expect(stdout).toMatch(new RegExp(`public address +${address}.*History.*Created`, "s"));
  expect((await site.run("explain", "api", "--offline")).stdout).toMatch(/^Host api is Provisioned/);
  expect((await site.run("explain", "addresspool/storage")).stdout).toMatch(
    /Allocations\n {2}10\.20\.0\.10 +api at cloud/,
  );

  const rule = { direction: "in", protocol: "tcp", port: "23", cidr: "0.0.0.0/0" };
  site.simulator.objects.openRule(site.simulator.objects.ids("HostFirewall")[0], rule);
  expect((await site.run("explain", "nodes")).stdout).toMatch(
    /named by +host\/api.*used by +server \d+.*to do +closes in tcp 23/s,
  );
  const plan = await site.run("plan", site.inventory, "--detailed-exitcode", "-o", "json");
  expect([plan.status, JSON.parse(plan.stdout).items]).toMatchObject([
    2,
    [{ action: "update", kind: "HostFirewall", edits: ["closes in tcp 23 from 0.0.0.0/0"] }],
  ]);

  expect(await site.sync(balancer("nbg1"), ...site.rest)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/Drift, reported.*\n {2}HostLoadBalancer\/api: location/),
  });
  expect(await site.run("plan", site.inventory, "--detailed-exitcode")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("# drift HostLoadBalancer api"),
  });
});

test("a held balancer is approved by its kind and name, and not by a Host's name", async () => {
  const site = await balanced();
  expect((await site.sync(...site.rest)).status).toBe(2);
  expect((await site.run("status")).stdout).toMatch(/^1 hold.*\n {2}HostLoadBalancer api\n.*address would be lost/);
  expect((await site.run("explain", "loadbalancer/api")).stdout).toContain(
    "`hostwright forget loadbalancer/api` lets go",
  );
  expect((await site.run("approve", "api", "--yes")).stdout).toBe("None of these is held.\n");
  expect((await site.run("approve", "loadbalancer/api", "--provider", "cloud", "--yes", ...atOnce)).status).toBe(0);
  expect((await site.sync(...site.rest)).status).toBe(0);
  expect(site.balancers()).toEqual([]);
});

test("sync --approve releases a balancer's hold", async () => {
  const site = await balanced();
  const [, digest] = /--approve (\w+)/.exec((await site.sync(...site.rest)).stdout);
  expect((await site.run("sync", site.inventory, "--approve", "0123456789ab")).status).toBe(2);
  expect(site.balancers()).toHaveLength(1);
  expect((await site.run("sync", site.inventory, "--approve", digest)).status).toBe(0);
  expect(site.balancers()).toEqual([]);
});

test("forget keeps what is being removed, and refuses the rest", async () => {
  const site = await balanced();
  const refusal = async (...args) => (await site.run(...args, ...atOnce)).stderr;
  expect(await refusal("forget", "loadbalancer/api")).toContain("is not being removed");
  expect(await refusal("retry", "addresspool/storage")).toContain("takes no requests");
  expect(await refusal("retry", "cluster/main")).toContain("not for a HostCluster");
  await site.sync(firewall("storage"), ...site.rest);
  expect(await refusal("retry", "storage")).toContain("Write firewall/storage or addresspool/storage");
  expect(await refusal("retry", "firewall/nodes")).toBe("");
  expect(await refusal("forget", "loadbalancer/api")).toBe("");
  expect((await site.sync(...site.rest)).status).toBe(0);
  expect([await site.items("-k", "loadbalancers"), site.balancers().length]).toEqual([[], 1]);
  expect((await site.run("explain", "nodes", "--offline")).stdout).toMatch(/\S+@\S+ asked to retry it\./);
});
