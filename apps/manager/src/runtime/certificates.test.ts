import { hour, minute, second } from "@hostwright/core";
import { kubeletRequest, memoryRequests } from "@hostwright/csr-approver";
import { World } from "@hostwright/simulation";
import { expect, test } from "vitest";
import { asNode, converge, fleet, pooled } from "../../../../packages/simulation/test/system/support.ts";
import { Certificates } from "./certificates.ts";

async function approverOf(world, { engine } = world.manager) {
  const { clock, store, cluster } = world;
  const certificates = new Certificates({ engine: () => engine, store, clock, log: { info() {}, warn() {} } });
  const requests = memoryRequests();
  const verdicts = [];
  certificates.onVerdict(({ verdict }) => verdicts.push(`${verdict.kind} ${verdict.code}`));
  await certificates.serve(store.get("HostCluster", "main"), requests, cluster);
  async function ask(options = {}, changes = {}) {
    requests.file({ ...(await kubeletRequest({ nodeName: "web-1", createdAt: clock.now(), ...options })), ...changes });
    await certificates.finish();
    return verdicts.at(-1);
  }
  return { certificates, ask, last: () => verdicts.at(-1) };
}

const approved = "approve HostVerified";
const node = (host = {}, cluster = {}) => fleet("hetznerCloud", 1, { cluster, host: { ...asNode, ...host } });

test("a request waits in view until the Host declares its names and addresses", async () => {
  const { world } = await node();
  const { ask, last, certificates } = await approverOf(world);
  const reported = world.host("web-1").status.addresses.map(({ address }) => address);
  const since = world.clock.now();
  expect(await ask({ addresses: [...reported, "10.9.0.1"], dnsNames: ["web-1.example.com"] })).toBe("wait UnknownName");
  expect(certificates.waiting()).toEqual([
    { cluster: "main", name: expect.any(String), nodeName: "web-1", since, reason: expect.stringContaining("example") },
  ]);
  world.edit("Host", "web-1", { addresses: ["10.9.0.1"], dnsNames: ["web-1.example.com"] });
  await converge(world);
  expect([last(), certificates.waiting()]).toEqual([approved, []]);
});

test.for([
  ["Host", "web-1", { paused: true }, { paused: false }],
  ["HostProvider", "hetznercloud", { mode: "Observe" }, { mode: "Manage" }],
])("nothing is written while the %s holds the manager back", async ([kind, name, hold, release]) => {
  const { world } = await node();
  world.edit(kind, name, hold);
  await world.sync();
  const { ask, last } = await approverOf(world);
  expect(await ask()).toBe("wait NotActing");
  world.edit(kind, name, release);
  await converge(world);
  expect(last()).toBe(approved);
});

test("a manager decides only once it has the lease", async () => {
  const { world } = await node();
  const active = world.manager;
  const { ask, last } = await approverOf(world, await world.start());
  expect(await ask()).toBe("wait NotActing");
  active.kill();
  await world.pass(minute);
  expect(last()).toBe(approved);
});

test("a stale view of the store decides nothing", async () => {
  const { world } = await node();
  const { ask, last } = await approverOf(world);
  world.store.current = false;
  expect(await ask()).toBe("wait HostsUnknown");
  world.store.current = true;
  await world.pass(2 * second);
  expect([last(), await ask({ nodeName: "stranger" })]).toEqual([approved, "notOurs UnmanagedNode"]);
});

test.for([
  ["metal3://default/web-1/web-1", "adopted", approved],
  ["metal3://default/web-1/web-1", "created", "wait ProviderIDMismatch"],
  ["hcloud://1", "adopted", "wait ProviderIDMismatch"],
])("a Node with the providerID %s, on a server that was %s, gets: %s", async ([providerID, origin, verdict]) => {
  const { world } = await node();
  if (origin === "adopted") world.edit("Host", "web-1", { adopt: { serverId: world.host("web-1").status.serverId } });
  await world.sync(minute);
  world.cluster.addNode("web-1", { providerID });
  await world.pass(minute);
  expect(await (await approverOf(world)).ask()).toBe(verdict);
});

test("a physical host is a Node only while its pool has it", async () => {
  const { world, members, write } = await pooled("ironic", 1);
  const nodeName = members()[0].metadata.name;
  const { ask } = await approverOf(world);
  expect(await ask({ nodeName })).toBe(approved);
  write({ replicas: 0 });
  await world.commit();
  await world.until(() => world.host(nodeName).status.phase === "Wiping");
  expect(await ask({ nodeName })).toBe("wait HostDeleting");
  await converge(world);
  expect(await ask({ nodeName })).toBe("notOurs UnmanagedNode");
});

test("a first client certificate takes the host's own token, within its pool's time", async () => {
  const world = new World();
  const account = world.addAccount("ironic", { overwriteUntil: "2030-01-01" });
  world.write("HostCluster", "main", { certificates: { client: true } });
  world.writeHost(account, "web-1", { state: "Available" });
  world.writePool(account, "workers", { replicas: 1 }, { template: { ...asNode, provisioningTimeout: "3h" } });
  await world.sync(3 * hour);
  const { ask } = await approverOf(world);
  const [tokenId] = world.cluster.tokens.keys();
  expect(await ask({ kind: "client", tokenId: "abcdef" })).toBe("deny WrongToken");
  expect(await ask({ kind: "client", tokenId })).toBe(approved);
});

test("the cluster's settings are the policy", async () => {
  const short = await approverOf((await node({}, { certificates: { maxLifetime: "1h" } })).world);
  expect(await short.ask({}, { expirationSeconds: 3601 })).toBe("deny LifetimeTooLong");
  expect(await short.ask({}, { expirationSeconds: 3600 })).toBe(approved);
  const off = await approverOf((await node({}, { certificates: { serving: false } })).world);
  expect(await off.ask()).toBeUndefined();
});
