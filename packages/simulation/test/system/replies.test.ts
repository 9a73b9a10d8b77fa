import { hour, minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { clouds, converge, deeds, fleet, loseState, names } from "./support.ts";

const lists = { hetznerCloud: "servers", equinix: "devices", openstack: "servers" };
const guards = { hetznerCloud: "protection", equinix: "locked", openstack: "locked" };

/** Lets `edit` change the body of each page of servers. */
function onPages(world, type, edit) {
  const when = ({ method, url }) =>
    method === "GET" && /\/(servers|servers\/detail|devices)$/.test(new URL(url).pathname);
  async function send(request, pass) {
    const exchange = await pass(request);
    const json = JSON.parse(exchange.response.body);
    edit(json[lists[type]], json);
    return { ...exchange, response: { ...exchange.response, body: JSON.stringify(json) } };
  }
  world.network.inject({ kind: "custom", send }, { when, times: Infinity });
}

test.each(clouds)("%s: with the state lost, deletes during each listing make no server twice", async (type) => {
  const { world, account, simulator } = await fleet(type, 7);
  simulator.limitPages(3);
  // Hostwright's servers come to lie between those of another tool, which keeps replacing its own.
  const others = names(6, "old").map((name) => simulator.addStranger(name));
  for (const name of names(7, "more")) world.writeHost(account, name, {});
  await converge(world);
  let added = 0;
  onPages(world, type, () => {
    simulator.vanish(others.shift());
    others.push(simulator.addStranger(`new-${added++}`));
  });
  await loseState(world);
  await converge(world);
  await world.pass(10 * minute);
  expect(deeds(account, "create")).toHaveLength(14);
  expect(world.reports.filter(({ fault }) => fault)).toEqual([]);
});

test.each(clouds)("%s: a server whose protection is not shown is not deleted", async (type) => {
  const { world, account } = await fleet(type, 1);
  onPages(world, type, (servers) => delete servers[0][guards[type]]);
  await world.pass(10 * minute);
  world.writeHost(account, "web-1", { state: "Absent" });
  await world.commit();
  await world.pass(hour);
  expect(deeds(account, "delete")).toEqual([]);
  expect(world.condition("HostProvider", account.name).message).toContain(`[0].${guards[type]} is missing`);
  world.network.clear();
  await converge(world);
  expect(deeds(account, "delete")).toHaveLength(1);
});

test.each([
  ["hetznerCloud", (json) => delete json.meta.pagination.next_page, "meta.pagination.next_page"],
  ["equinix", (json) => delete json.meta.last_page, "meta.last_page"],
])("%s: a page without its paging data is not the last", async (type, edit, field) => {
  const { world, account } = await fleet(type, 1);
  onPages(world, type, (_servers, json) => edit(json));
  await world.pass(10 * minute);
  expect(world.condition("HostProvider", account.name).message).toContain(`${field} is missing`);
});

test.each(clouds)("%s: an odd stranger holds only its namesake and its adopter, until it can be read", async (type) => {
  const { world, account, simulator } = await fleet(type, 1);
  const [, serverId] = ["db", "cache"].map((name) => simulator.addStranger(name));
  onPages(world, type, (servers) => {
    for (const server of servers) if (/db|cache/.test(server.name ?? server.hostname)) delete server[guards[type]];
  });
  await world.pass(10 * minute);
  world.writeHost(account, "web-2", {});
  world.writeHost(account, "db", {});
  world.writeHost(account, "adopter", { adopt: { serverId } });
  await world.commit();
  await world.pass(hour);
  const held = { reason: "Conflict", message: expect.stringContaining(`cannot be read: ${guards[type]} is missing`) };
  expect(["web-2", "db", "adopter"].map((name) => world.condition("Host", name))).toMatchObject([
    { status: "True" },
    held,
    held,
  ]);
  expect(deeds(account, "create")).toHaveLength(2);
  world.network.clear();
  await world.pass(10 * minute);
  expect(world.host("adopter").status.serverId).toBe(serverId);
});
