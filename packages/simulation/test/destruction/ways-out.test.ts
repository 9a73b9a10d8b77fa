import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { converge, fleet, usable } from "../system/support.ts";
import { emptyWorld, run, watch } from "./support.ts";

describe.each([true, false])("a host whose BMC never verified (atomic: %s)", (atomicApply) => {
  async function unverified(spec) {
    const { world, account, simulator } = emptyWorld("ironic", { atomicApply });
    world.secrets.set("bmc", { address: "127.0.0.9", username: "admin", password: "wrong" });
    const ironic = { driver: "ipmi", bmcSecretRef: { name: "bmc" } };
    world.writeHost(account, "db-1", { ...usable(account), ironic, ...spec });
    simulator.setBmcPassword(world.inventory.get("Host/db-1").spec.ironic.bootMac, "right");
    await run(world, 10 * minute);
    expect(world.condition("Host", "db-1").message).toContain("the BMC refused the login");
    const marked = () => simulator.servers().filter(({ mark }) => mark);
    return { world, done: watch(account), marked };
  }

  test("ends as Absent when it is told to", async () => {
    const { world, done, marked } = await unverified({});
    world.edit("Host", "db-1", { state: "Absent" });
    await run(world, hour);
    expect([await world.sync(), world.host("db-1").status.phase]).toEqual(["converged", "Absent"]);
    expect([done("wipe", "install", "reset", "power"), marked()]).toEqual([[], []]);
  });

  test("goes when its Delete Host is removed", async () => {
    const { world, done, marked } = await unverified({ deletionPolicy: "Delete" });
    world.erase("Host", "db-1");
    await run(world, hour);
    expect([world.hosts(), done("wipe", "install", "reset", "power"), marked()]).toEqual([[], [], []]);
  });
});

const situations = {
  "is off": (world) => world.edit("Host", "web-1", { powered: false }),
  "is paused": (world) => world.edit("Host", "web-1", { paused: true }),
  "is only observed": (world, { name }) => world.edit("HostProvider", name, { mode: "Observe" }),
  "is in maintenance": (world) => world.request("Host", "web-1", "maintain", "on"),
  "is forgotten": (world) => world.request("Host", "web-1", "forget", "keep"),
  "is Absent": (world) => world.edit("Host", "web-1", { state: "Absent" }),
  "has vanished": (_world, { simulator }) => simulator.vanish(simulator.servers()[0].id),
};

describe.each(["reboot", "replace"])("a request to %s takes effect, or says why not, on a host that", (request) => {
  test.each(Object.keys(situations))("%s", async (situation) => {
    const { world, account } = await fleet("hetznerCloud");
    await situations[situation](world, account);
    await run(world, 15 * minute);
    const [done, before] = [watch(account), world.store.events.length];
    await world.request("Host", "web-1", request);
    await run(world, 15 * minute);
    const warnings = world.store.events.slice(before).filter(({ type }) => type === "Warning");
    const words = [...warnings, world.condition("Host", "web-1")].map(({ message }) => message).join("\n");
    if (done().length === 0) expect(words).toMatch(new RegExp(request === "reboot" ? "reboot" : "replac"));
    else expect(done()).toContainEqual(expect.stringMatching(request === "reboot" ? /^reset/ : /^(create|install)/));
  });
});

test.each([
  ["onVanished: Recreate", (world) => world.edit("Host", "web-1", { onVanished: "Recreate" }), "Provisioned"],
  ["replace", (world) => world.request("Host", "web-1", "replace"), "Provisioned"],
  ["state: Absent", (world) => world.edit("Host", "web-1", { state: "Absent" }), "Absent"],
])("%s ends the hold on a vanished server", async (_way, act, phase) => {
  const { world, simulator } = await fleet("hetznerCloud");
  simulator.vanish(simulator.servers()[0].id);
  await run(world, 15 * minute);
  expect(world.host("web-1").status.hold.reason).toBe("Vanished");
  await act(world);
  await converge(world);
  expect([world.host("web-1").status.phase, world.host("web-1").status.hold]).toEqual([phase, undefined]);
});
