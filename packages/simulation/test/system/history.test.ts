import { changeAnnotation, hookPrefix, hour, minute, requestPrefix, selectHistory } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { run } from "../destruction/support.ts";
import { built } from "../objects/support.ts";
import { converge, destructions, eraseHosts, fleet, physicals, pooled, running, types } from "./support.ts";

const history = async (world, query?) => selectHistory(await world.store.readHistory(), query);
const actions = async (world, query?) => (await history(world, query)).map(({ action }) => action);

function refuse(simulator, matches, status = 422) {
  const handle = simulator.handle.bind(simulator);
  const body = JSON.stringify({ error: { code: "invalid_input", message: "no" } });
  simulator.handle = (request) =>
    matches(request) ? { status, headers: { "content-type": "application/json" }, body } : handle(request);
}

describe.each(types)("at %s", (type) => {
  test("a host's life is recorded once, and a destruction before its request", async () => {
    const { world, account } = await fleet(type, 1);
    const { serverId } = world.host("web-1").status;
    await world.request("Host", "web-1", "reboot");
    await run(world, 30 * minute);
    let recordedFirst;
    world.afterRequest = () => {
      if (destructions(account).length > before) recordedFirst ??= history(world, { destroyed: true });
    };
    const before = destructions(account).length;
    world.edit("Host", "web-1", { state: "Absent" });
    await converge(world, 12 * hour);

    const [made, ended] = physicals.includes(type) ? ["install", "wipe"] : ["create", "delete"];
    expect(await actions(world)).toEqual([made, "request-reboot", "reboot", ended]);
    expect((await (recordedFirst ?? history(world, { destroyed: true }))).at(-1)).toMatchObject({
      name: "web-1",
      serverId,
      reason: "its state is Absent",
    });
    const { writes } = world.store;
    await world.pass(hour);
    expect(world.store.writes).toBe(writes);
  });
});

test("nothing is destroyed while its entry cannot be stored", async () => {
  const { world, account } = await fleet("hetznerCloud", 1);
  world.store.mishap = (changes) => (changes.length === 0 ? "refused" : undefined);
  world.edit("Host", "web-1", { state: "Absent" });
  await run(world, hour);
  expect(running(account)).toHaveLength(1);
  expect(world.condition("Host", "web-1").message).toContain("The store");
  world.store.mishap = () => undefined;
  await converge(world);
  expect(await actions(world, { destroyed: true })).toEqual(["delete"]);
});

test("a delete that is refused and taken back is not among the destroyed", async () => {
  const { world, simulator } = await fleet("hetznerCloud", 1);
  refuse(simulator, ({ method }) => method === "DELETE");
  world.edit("Host", "web-1", { state: "Absent" });
  await run(world, hour);
  world.edit("Host", "web-1", { state: undefined });
  await converge(world);
  expect([await actions(world), await actions(world, { destroyed: true })]).toEqual([
    ["create", "delete", "cancel"],
    [],
  ]);
  // Each try is announced and taken back, and the tries come ever more slowly.
  expect((await world.store.readHistory()).length).toBeLessThan(20);
});

test("a refused delete is not among the destroyed, whichever manager tries again or takes it back", async () => {
  const { world, simulator } = await fleet("hetznerCloud", 2);
  let refusing = true;
  refuse(simulator, ({ method }) => refusing && method === "DELETE");
  for (const name of ["web-1", "web-2"]) world.edit("Host", name, { state: "Absent" });
  await run(world, 50 * minute);
  expect(await history(world, { destroyed: true })).toEqual([]);

  await world.stop();
  refusing = false;
  world.edit("Host", "web-1", { state: undefined });
  await world.request("Host", "web-2", "retry");
  await converge(world);
  expect(await history(world, { destroyed: true })).toMatchObject([{ name: "web-2" }]);
  expect(await actions(world, { name: "web-1" })).toEqual(["create", "delete", "cancel"]);
  expect(await actions(world, { name: "web-2" })).toEqual(["create", "request-retry", "delete"]);
  expect(world.store.events.filter(({ reason }) => reason === "Disrupted")).toMatchObject([{ key: "Host/web-2" }]);
});

test("a manager that dies while the history cannot be stored leaves no delete unrecorded", async () => {
  const { world, account } = await fleet("hetznerCloud", 1);
  const { store } = world;
  const append = store.appendHistory;
  store.appendHistory = () => new Promise(() => {});
  world.edit("Host", "web-1", { state: "Absent" });
  await run(world, minute);
  world.manager.kill();
  store.appendHistory = append;
  await converge(world);
  expect([running(account), await actions(world, { destroyed: true })]).toEqual([[], ["delete"]]);
});

test("a crash at any write of a firewall's delete leaves one entry for it", async () => {
  for (let nth = 0, reached = true; reached; nth++) {
    const { world, account } = await fleet("hetznerCloud", 0, { instant: true });
    world.write("HostFirewall", "wall", { provider: account.name, rules: [], deletionPolicy: "Delete" });
    await converge(world);
    let count = 0;
    world.mishapAt = ({ kind }) => (kind === "store" && count++ === nth ? "crash after" : undefined);
    world.erase("HostFirewall", "wall");
    await converge(world);
    reached = count > nth;
    expect(await actions(world, { destroyed: true }), `at write ${nth}`).toEqual(["delete"]);
  }
});

test("an approval that did nothing does not get the blame", async () => {
  const { world } = await fleet("hetznerCloud", 1, { provider: { maxDestroy: 0 } });
  const hook = (value) => world.store.annotate(world.host("web-1"), { [`${hookPrefix}backup`]: value });
  await hook("running");
  world.edit("Host", "web-1", { state: "Absent" });
  await run(world, 10 * minute);
  const { id } = world.host("web-1").status.hold;
  for (const who of ["first", "late"]) {
    await world.store.annotate(world.host("web-1"), { [`${requestPrefix}approve`]: `${id}:nonce:${who}` });
    await run(world, minute);
  }
  await hook(null);
  await converge(world);
  expect(await history(world, { destroyed: true })).toMatchObject([{ approvedBy: "first" }]);
});

test("the pool's last commit is not blamed for a member whose Host somebody deletes", async () => {
  const { world, members } = await pooled("hetznerCloud", 2, { pool: { strategy: "OnDelete" } });
  await world.store.annotate(world.store.get("HostPool", "workers"), { [changeAnnotation]: "4f2a9c1 author" });
  await world.store.remove(members()[0]);
  await world.pass(hour);
  const [deleted] = await history(world, { destroyed: true });
  expect([deleted.action, deleted.revision, deleted.actor]).toEqual(["delete", undefined, undefined]);
});

test("the hold on a changed account, and its approval, are recorded", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 1);
  await world.stop();
  simulator.vanish(world.host("web-1").status.serverId);
  const secret = world.secrets.get(account.name);
  world.secrets.set(account.name, { ...secret, token: "another" });
  const handle = simulator.handle.bind(simulator);
  simulator.handle = (request) =>
    handle({ ...request, headers: { ...request.headers, authorization: `Bearer ${secret.token}` } });
  await run(world, 10 * minute);
  const provider = world.store.get("HostProvider", account.name);
  await world.store.annotate(provider, { [`${requestPrefix}approve`]: `${provider.status.hold.id}:nonce:somebody` });
  await run(world, 10 * minute);
  expect(await history(world, { name: account.name })).toMatchObject([
    { action: "hold" },
    { action: "approve", actor: "somebody" },
  ]);
});

test("a crash at any write of a delete leaves one entry for it", async () => {
  for (let nth = 0, reached = true; reached; nth++) {
    const { world } = await fleet("hetznerCloud", 1, { instant: true });
    let count = 0;
    world.mishapAt = ({ kind }) => (kind === "store" && count++ === nth ? "crash after" : undefined);
    world.edit("Host", "web-1", { state: "Absent" });
    await converge(world);
    reached = count > nth;
    expect(await actions(world, { destroyed: true }), `at write ${nth}`).toEqual(["delete"]);
  }
});

test("a server that vanishes, its hold and the approval are recorded", async () => {
  const { world, simulator } = await fleet("hetznerCloud", 1);
  simulator.vanish(world.host("web-1").status.serverId);
  await run(world, 10 * minute);
  await world.request("Host", "web-1", "approve", world.host("web-1").status.hold.id);
  await run(world, 10 * minute);
  expect(await actions(world)).toEqual(["create", "vanish", "hold", "approve", "create"]);
});

test("networks, firewalls and balancers are recorded too", async () => {
  const { world } = await built("hetznerCloud", { policy: "Delete", replicas: 1 });
  eraseHosts(world);
  await converge(world);
  const destroyed = await history(world, { destroyed: true });
  expect(destroyed.map(({ kind }) => kind).sort()).toEqual(["Host", "HostFirewall", "HostLoadBalancer", "HostNetwork"]);
  expect((await actions(world)).filter((action) => action === "create")).toHaveLength(5);
});

test("a machine that is let go because wiping kept failing stays in the history as not wiped", async () => {
  const { world, simulator } = await fleet("ironic", 1, { host: { deletionPolicy: "Delete" } });
  simulator.script("web-1", "clean", "fail");
  world.erase("Host", "web-1");
  await converge(world, 48 * hour);
  expect((await actions(world)).slice(-2)).toEqual(["wipe", "abandon"]);
});

test("letting go of a removed pool is recorded", async () => {
  const { world } = await pooled("hetznerCloud", 2, { pool: { deletionPolicy: "Delete", paused: false } });
  world.edit("HostPool", "workers", { paused: true });
  await run(world, minute);
  world.erase("HostPool", "workers");
  await run(world, minute);
  await world.request("HostPool", "workers", "forget");
  await run(world, hour);
  expect((await history(world)).filter(({ kind }) => kind === "HostPool")).toMatchObject([
    { action: "request-forget" },
  ]);
});
