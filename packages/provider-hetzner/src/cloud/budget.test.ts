import { hour, second } from "@hostwright/core";
import { expect, test } from "vitest";
import { setUp } from "../../test/cloud.ts";

test("500 new hosts cost under 1.2 requests each, and a listing at rest costs its pages", async () => {
  const { simulator, rig, host, connect } = await setUp();
  for (const collection of ["ssh_keys", "firewalls"]) simulator.add(collection, "main");
  // A network takes 100 servers.
  const networks = [..."abcde"];
  for (const name of networks) simulator.add("networks", name);
  const block = (n) => ({ sshKeys: ["main"], networks: [networks[n % 5]], firewalls: ["main"] });
  const hosts = Array.from({ length: 500 }, (_, n) => host(block(n), `web-${n}`));
  await Promise.all(hosts.map((each) => rig.create(each)));
  expect(simulator.requests).toBe(503);
  while ((await rig.list()).some(({ state }) => state !== "settled")) await rig.wait(5 * second);
  expect(simulator.requests).toBeLessThan(600);

  await rig.wait(2 * hour);
  const restarted = await connect();
  // A new session also finds the last page, and looks once for installs that failed unseen.
  for (const [session, cost] of [
    [rig, 10],
    [restarted, 12],
    [restarted, 10],
  ]) {
    const before = simulator.requests;
    const servers = await session.list();
    expect(simulator.requests - before).toBe(cost);
    expect(servers).toHaveLength(500);
    expect(servers.flatMap((server, n) => session.diff(hosts[n], server))).toEqual([]);
  }
});

test("what the headers say is left reaches the gate, also when nothing is", async () => {
  const reports = [];
  const { simulator, rig } = await setUp({ gate: { admit: () => undefined, report: (left) => reports.push(left) } });
  simulator.spendRequests(3598);
  const results = [await rig.session.list(), await rig.session.list(), await rig.session.list()];
  expect(results.map(({ fault }) => fault?.class)).toEqual([undefined, undefined, "RateLimited"]);
  expect(reports).toEqual([1, 0, 0].map((remaining) => ({ perHour: 3600, remaining })));
  await rig.wait(second);
  expect((await rig.session.list()).ok).toBe(true);
});

test.each([{}, { total_entries: null }])("every page is read if the last has no last_page, with %j", async (more) => {
  const { simulator, rig } = await setUp();
  for (let n = 0; n < 160; n++) simulator.addStranger(`other-${n}`);
  async function send(request, pass) {
    const { response } = await pass(request);
    const json = JSON.parse(response.body);
    const { pagination } = json.meta;
    Object.assign(pagination, more, pagination.next_page === null && { last_page: null });
    return { kind: "answered", response: { ...response, body: JSON.stringify(json) } };
  }
  rig.faults.inject({ kind: "custom", send }, { times: Infinity });
  for (const _listing of ["first", "next"]) expect(await rig.list()).toHaveLength(160);
});
