import { minute } from "@hostwright/core";
import { simulatedOrigin, unwrap } from "@hostwright/testkit";
import { expect, test } from "vitest";
import { setUp } from "../test/set-up.ts";

const statuses = (rig, since) => rig.faults.requests.slice(since).map(({ exchange }) => exchange.response.status);
const forbidden = {
  kind: "fail",
  status: 403,
  headers: { "x-request-id": "1" },
  body: '{"errors":["You are not authorized to view this device"]}',
};

test("a device that failed and left the project is gone, and its delete is finished", async () => {
  const { simulator, rig, host } = await setUp();
  const web = host();
  simulator.failNext("install", 1);
  const { server } = await rig.create(web);
  await rig.wait(10 * minute);
  expect(await rig.read(server.id)).toMatchObject({ kind: "gone", fault: { class: "OperationFailed" } });
  expect((await rig.cloud.delete(rig.serverTask(web, server))).kind).toBe("accepted");
  expect(statuses(rig, 1)).toEqual([403, 200, 403, 200]);
});

test("the same 403 for a revoked key is Credentials, and a new key finds the device", async () => {
  const { simulator, rig, host, connect } = await setUp();
  const web = host();
  const server = await rig.provision(web);
  simulator.revoke();
  const before = rig.faults.count();
  expect((await rig.session.read(server.id)).fault.class).toBe("Credentials");
  expect((await rig.cloud.delete(rig.serverTask(web, server))).fault.class).toBe("Credentials");
  expect(statuses(rig, before)).toEqual([403, 403, 403, 403]);
  expect((await (await connect()).read(server.id)).kind).toBe("present");
});

test("a 403 for a device that the project still lists, on any page, is no absence", async () => {
  const { simulator, rig, host } = await setUp();
  simulator.limitPages(1);
  simulator.addStranger("first");
  const web = host();
  const server = await rig.provision(web);
  rig.faults.inject(forbidden, { when: ({ url }) => url.includes(server.id), times: Infinity });
  expect((await rig.read(server.id)).kind).toBe("present");
  expect((await rig.cloud.delete(rig.serverTask(web, server))).fault.class).toBe("Conflict");
});

test("a second question that gets no answer settles nothing", async () => {
  const { simulator, rig } = await setUp();
  const id = simulator.addStranger("web-1");
  simulator.withdraw(id);
  rig.faults.inject({ kind: "proxy", status: 502 }, { call: 2 });
  expect((await rig.session.read(id)).fault.class).toBe("Transient");
});

test("devices that vanish together share their second question", async () => {
  const { simulator, rig } = await setUp();
  const ids = Array.from({ length: 20 }, (_, n) => simulator.addStranger(`web-${n}`));
  for (const id of ids) simulator.withdraw(id);
  const readings = await Promise.all(ids.map((id) => rig.read(id)));
  expect(readings.map(({ kind }) => kind)).toEqual(ids.map(() => "gone"));
  expect(rig.faults.count(({ url }) => url.includes("/projects/"))).toBe(1);
});

test("the account is the project, and a device of another one is never taken for ours", async () => {
  const { simulator, rig } = await setUp();
  expect(unwrap(await rig.session.list()).accountId).toBe(simulator.secret(simulatedOrigin).projectId);
  const id = simulator.addStranger("web-1");
  const body = JSON.stringify({ ...simulator.show(id), project: { href: "/metal/v1/projects/elsewhere" } });
  rig.faults.inject({ kind: "fail", status: 200, body });
  expect((await rig.session.read(id)).fault).toMatchObject({
    class: "Conflict",
    message: expect.stringContaining("elsewhere"),
  });
});
