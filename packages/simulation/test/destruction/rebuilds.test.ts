import { hour, minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { asNode, converge, fleet, story } from "../system/support.ts";
import { fatal, holdReasons, run, watch } from "./support.ts";

const host = { ...asNode, updatePolicy: "Replace" };
const isRebuild = ({ url }) => url.endsWith("/rebuild");
const refusal = (status, code) => ({
  status,
  headers: { "content-type": "application/json" },
  body: JSON.stringify({ error: { code, message: "no" } }),
});

test("a rebuild whose answer is lost is known by the new system on the old Node", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 1, { cluster: {}, host });
  const done = watch(account);
  const handle = simulator.handle.bind(simulator);
  simulator.handle = (request) => {
    if (isRebuild(request)) world.manager.kill();
    return handle(request);
  };
  const { bootID } = world.cluster.node("web-1");
  world.writeHost(account, "web-1", host, { image: "second" });
  await world.commit();
  await world.pass(20 * minute);
  simulator.handle = handle;
  expect(world.cluster.node("web-1").bootID).not.toBe(bootID);
  await run(world, hour);
  expect([done(...fatal).length, holdReasons(world), story(world)]).toEqual([1, [], ""]);
  expect(world.cluster.node("web-1")).toMatchObject({ ready: true, cordonedByUs: false });
});

test("the hooks of a Node that a rebuilt system took over unseen bind the next destruction", async () => {
  const { world, account } = await fleet("hetznerCloud", 1, { cluster: {}, host });
  const { uid } = world.cluster.node("web-1");
  world.writeHost(account, "web-1", host, { image: "second" });
  await world.commit();
  await world.until(() => world.host("web-1").status.record.staleNode !== undefined, hour);
  world.manager.kill();
  await world.pass(hour);
  expect(world.cluster.node("web-1")).toMatchObject({ uid, ready: true });
  world.cluster.editNode("web-1", { cordonedByUs: false, hooks: { "hold.hostwright.dev/ceph": "" } });
  const done = watch(account);
  world.edit("Host", "web-1", { state: "Absent" });
  await run(world, hour);
  expect(done(...fatal)).toEqual([]);
  world.cluster.editNode("web-1", { hooks: {} });
  await converge(world);
  expect([done(...fatal), world.cluster.nodes()]).toEqual([["delete web-1"], []]);
});

test("the old Node goes before the new system boots, though the server cannot be marked meanwhile", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 1, { cluster: {}, host });
  const { uid } = world.cluster.node("web-1");
  const handle = simulator.handle.bind(simulator);
  let lockedUntil = 0;
  simulator.handle = (request) => {
    if (isRebuild(request)) lockedUntil = world.clock.now() + 3 * minute;
    return request.method === "PUT" && world.clock.now() < lockedUntil ? refusal(423, "locked") : handle(request);
  };
  world.writeHost(account, "web-1", host, { image: "second" });
  await converge(world);
  expect(world.cluster.node("web-1").uid).not.toBe(uid);
});

test("a chance reboot is not taken for a rebuild that never arrived", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 1, { cluster: {}, host });
  const done = watch(account);
  world.mishapAt = ({ request }) => (request && isRebuild(request) ? "crash before" : undefined);
  world.writeHost(account, "web-1", host, { image: "second" });
  await world.commit();
  await world.pass(10 * minute);
  world.mishapAt = () => undefined;
  for (const on of [false, true]) {
    simulator.powerByHand(world.host("web-1").status.serverId, on);
    await world.pass(3 * minute);
  }
  await run(world, hour);
  expect([done(...fatal), holdReasons(world)]).toEqual([[], ["MayHoldData"]]);
});
