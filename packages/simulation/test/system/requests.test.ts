import { hookPrefix, minute, second } from "@hostwright/core";
import { expect, test } from "vitest";
import { approve, run, watch } from "../destruction/support.ts";
import { asNode, converge, fleet, pooled, running } from "./support.ts";

const ignored = (world) =>
  world.store.events.filter(({ reason }) => reason === "RequestIgnored").map(({ message }) => message);

/** The mishap strikes the first boundary that fits, and no other. */
function strikeOnce(world, mishap, fits) {
  world.mishapAt = (boundary) => {
    if (!fits(boundary)) return undefined;
    world.mishapAt = () => undefined;
    return mishap;
  };
}

test("a reboot that is asked for during a reboot says that it did nothing", async () => {
  const { world, account } = await fleet("ironic");
  const done = watch(account);
  await world.request("Host", "web-1", "reboot");
  await run(world, second);
  await world.request("Host", "web-1", "reboot");
  await run(world, 5 * minute);
  expect(done()).toEqual(["reset web-1"]);
  expect(ignored(world)).toEqual(["The request to reboot did nothing: it is being rebooted already."]);
});

test("a reboot that a crash cut short is not taken for the next one", async () => {
  const { world, account } = await fleet("ironic");
  const done = watch(account);
  await world.request("Host", "web-1", "reboot");
  await run(world, second);
  strikeOnce(world, "crash before", ({ request }) => /nodes\/[\w-]{36}/.test(request?.url ?? ""));
  await run(world, 2 * minute);
  await world.request("Host", "web-1", "reboot");
  await run(world, 5 * minute);
  expect(done()).toEqual(["reset web-1", "reset web-1"]);
});

test.each([
  ["crash before", [], 1],
  ["crash after", ["reset web-1"], 1],
  [undefined, ["reset web-1"], 0],
])("a host that is no Node says when its reboot is in doubt (%s)", async (mishap, deeds, doubts) => {
  const { world, account } = await fleet("hetznerCloud");
  const done = watch(account);
  strikeOnce(world, mishap, ({ request }) => request?.method === "POST");
  await world.request("Host", "web-1", "reboot");
  await run(world, 5 * minute);
  expect(done()).toEqual(deeds);
  expect(ignored(world)).toEqual(Array(doubts).fill(expect.stringContaining("may have done nothing")));
});

test.each(["hetznerCloud", "hetznerRobot"])("a forget under the old name follows a rename at %s", async (type) => {
  const { world } = await fleet(type, 1, { host: { deletionPolicy: "Delete" } });
  await world.stop();
  world.write("Host", "front-1", { ...world.inventory.get("Host/web-1").spec, previousName: "web-1" });
  world.erase("Host", "web-1");
  await world.commit();
  await world.request("Host", "web-1", "forget", "keep");
  await run(world, 10 * minute);
  expect([world.host("web-1"), world.condition("Host", "front-1").reason]).toEqual([undefined, "Forgotten"]);
});

test("a fault that has passed stops hiding what the host waits for", async () => {
  const { world } = await fleet("hetznerCloud", 1, { host: asNode, cluster: {} });
  world.cluster.editNode("web-1", { hooks: { [`${hookPrefix}ceph`]: "" } });
  strikeOnce(world, "lose reply", ({ request }) => request?.method === "PUT");
  await world.request("Host", "web-1", "maintain", "on");
  await run(world, minute);
  expect(world.condition("Host", "web-1").reason).toBe("OutcomeUnknown");
  await run(world, 6 * minute);
  expect(world.condition("Host", "web-1").reason).toBe("WaitingForHook");
});

test("a login that works again does not hide that the host waits for its turn", async () => {
  const { world, account, simulator, members } = await pooled("hetznerCloud", 2);
  const [first, last] = members().map(({ metadata }) => metadata.name);
  await world.request("Host", first, "maintain", "on");
  await run(world, minute);
  simulator.revoke();
  await world.request("Host", last, "maintain", "on");
  await run(world, second);
  world.secrets.set(account.name, simulator.secret(account.origin));
  await run(world, minute);
  expect(world.condition("Host", last).reason).toBe("WaitingForOthers");
});

test("a node that Ironic has cleaned is not adopted as a running system", async () => {
  const { world, account } = await fleet("ironic", 1, { host: { state: "Available" } });
  await world.request("Host", "web-1", "forget", "unmark");
  await run(world, minute);
  world.erase("Host", "web-1");
  await run(world, minute);
  world.writeHost(account, "web-1", { adopt: {} });
  await run(world, 10 * minute);
  expect(world.condition("Host", "web-1").message).toContain("set `state: Available` first");
  world.edit("Host", "web-1", { state: "Available" });
  await run(world, 10 * minute);
  await approve(world, "web-1");
  await converge(world);
  world.edit("Host", "web-1", { state: "Provisioned" });
  await converge(world);
  expect(running(account)).toHaveLength(1);
});
