import { hour, minute, selectHistory } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { run } from "../destruction/support.ts";
import { built } from "../objects/support.ts";
import { converge, destructions, eraseHosts, fleet, physicals, running, types } from "./support.ts";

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
  expect(await world.store.readHistory()).toHaveLength(3);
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
