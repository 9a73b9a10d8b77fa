import { minute, second } from "@hostwright/core";
import { expect, test } from "vitest";
import { setUp } from "../../test/cloud.ts";

const readsActions = ({ url }) => url.includes("/v1/actions");
const noRoom = { code: "resource_unavailable", message: "no host has room" };

test("a server is building while it reads `off` between its create and its start", async () => {
  const { rig, host } = await setUp();
  const web = host();
  await rig.create(web);
  await rig.wait(13 * second);
  expect(await rig.find(web)).toMatchObject({ status: "off", state: "building" });
});

test("creates that fail after the 201 are gone with their fault, at one request for 25 actions", async () => {
  const { simulator, rig, host } = await setUp();
  const hosts = Array.from({ length: 50 }, (_, n) => host({}, `web-${n}`));
  for (const each of hosts) {
    simulator.failAction("create_server", noRoom);
    await rig.create(each);
  }
  await rig.wait(minute);
  expect(await rig.list()).toEqual([]);
  for (const reading of await Promise.all(hosts.map(({ serverId }) => rig.read(serverId)))) {
    expect(reading).toMatchObject({ kind: "gone", fault: { class: "Capacity", ...noRoom } });
  }
  expect(rig.faults.count(readsActions)).toBe(4);
});

test("a server whose first start fails is failed until it runs", async () => {
  const { simulator, rig, host } = await setUp();
  const web = host();
  simulator.failAction("start_server", noRoom);
  await rig.create(web);
  const server = await rig.until(web, ({ state }) => state !== "building");
  expect(server).toMatchObject({ state: "failed", fault: { class: "Capacity" } });
  simulator.powerByHand(server.id, true);
  expect((await rig.find(web)).state).toBe("settled");
});

test.each([
  ["is rebuilt again", ({ rig, web }) => rig.act(web, (task) => rig.cloud.rebuild(task))],
  ["is mended by hand", ({ simulator, web }) => simulator.powerByHand(web.serverId, true)],
])("a server whose rebuild fails is failed until it %s", async (_how, mend) => {
  const { simulator, rig, host } = await setUp();
  const web = host();
  await rig.provision(web);
  simulator.failNext("install", 1);
  await rig.act(web, (task) => rig.cloud.rebuild(task));
  const atRest = ({ state }) => state !== "busy";
  expect(await rig.until(web, atRest)).toMatchObject({ state: "failed", fault: { operation: "rebuild server" } });
  await mend({ simulator, rig, web });
  expect((await rig.until(web, atRest)).state).toBe("settled");
});

test("a late failure of any other request is shown, fails the next attempt, and then clears", async () => {
  const { simulator, rig, host } = await setUp();
  const web = host();
  simulator.powerByHand((await rig.provision(web)).id, false);
  simulator.failAction("start_server", noRoom);
  await expect(rig.converge(web)).rejects.toThrow("Capacity: power on server: no host has room");
  simulator.failAction("reboot_server");
  expect((await rig.converge(web)).power).toBe("on");
  await rig.act(web, (task) => rig.session.reboot(task));
  expect((await rig.until(web)).notice).toMatch(/reboot server: Action failed/);
});

test("a server stays busy, and the listing works, while its actions cannot be read", async () => {
  const { rig, host } = await setUp();
  const web = host();
  await rig.provision(web);
  await rig.act(web, (task) => rig.cloud.rebuild(task));
  rig.faults.inject({ kind: "proxy", status: 502 }, { when: readsActions });
  await rig.wait(minute);
  expect((await rig.find(web)).state).toBe("busy");
  expect((await rig.find(web)).state).toBe("settled");
});

test("a request during another action waits", async () => {
  const { rig, host } = await setUp();
  const web = host();
  const { server } = await rig.create(web);
  expect((await rig.cloud.delete(rig.serverTask(web, server))).kind).toBe("waiting");
});
