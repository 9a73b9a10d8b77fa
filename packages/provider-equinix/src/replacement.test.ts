import { unwrap } from "@hostwright/testkit";
import { expect, test } from "vitest";
import { setUp } from "../test/set-up.ts";
import { canonical } from "./spellings.ts";

async function running(block = (_simulator) => ({})) {
  const { simulator, rig, host } = await setUp();
  const first = block(simulator);
  const server = await rig.provision(host(first));
  const refusal = async (change, by = "delete") => {
    const { fault } = await rig.session.verify(host({ ...first, ...change }).subject, { server, by });
    return fault && `${fault.class}: ${fault.message}`;
  };
  return { simulator, rig, host, server, refusal };
}

test("a device is not deleted for a plan that is out of stock, unless a fallback is in stock", async () => {
  const { simulator, refusal } = await running();
  simulator.setStock("c3.small.x86", "da", false);
  expect(await refusal({})).toBe("Capacity: c3.small.x86 is out of stock in da");
  expect(await refusal({ metro: "any" })).toBeUndefined();
  expect(await refusal({ fallbacks: [{ metro: "sv" }, { plan: "x1" }] })).toBeUndefined();
  expect(await refusal({ fallbacks: [{ plan: "x1" }, { metro: "sv" }] })).toMatch(/no plan "x1"/);
  expect(await refusal({ operatingSystem: "debian_12" }, "rebuild")).toBeUndefined();
});

test.each(["delete", "rebuild"])("a wrong operating system is refused before a %s", async (by) => {
  const { refusal } = await running();
  expect(await refusal({ operatingSystem: "debian12" }, by)).toMatch(/^InvalidSpec.*"debian12"/);
});

test("a reservation must be free, or the replaced device's own", async () => {
  const { simulator, rig, host, refusal } = await running((it) => ({ reservation: it.addReservation() }));
  const [free, taken] = [simulator.addReservation(), simulator.addReservation()];
  await rig.provision(host({ reservation: taken }, "db"));
  for (const change of [{}, { reservation: free }, { reservation: "next-available" }]) {
    expect(await refusal(change)).toBeUndefined();
  }
  expect(await refusal({ reservation: taken })).toMatch(/^Capacity.*is not free/);
  expect(await refusal({ reservation: "next-available", plan: "m3.large.x86" })).toMatch(/no reservation of m3/);
});

test("a key has its label and its id as aliases, unless the label is shared", async () => {
  const { simulator, rig, host, server } = await running();
  const [id] = ["ops", "twin", "twin"].map((label) => simulator.addSshKey(label));
  const aliases = unwrap(await rig.session.aliases(rig.serverTask(host({ sshKeys: [id] }), server)));
  expect(aliases).toEqual({ sshKeys: { ops: id, [id]: "ops" } });
});

test.each([
  [{ reservation: "on-demand", publicIPv4: true, publicIPv6: true }, {}, true],
  [{ sshKeys: ["b", "a"], sshUsers: [] }, { sshKeys: ["a", "b"] }, true],
  [{ sshKeys: [], sshUsers: ["v", "u"] }, { sshUsers: ["u", "v"] }, true],
  [{ sshUsers: [] }, { sshKeys: [] }, true],
  [{ sshKeys: [] }, {}, false],
])("%j and %j give the same device: %s", (one, other, same) => {
  (same ? expect(canonical(one)) : expect(canonical(one)).not).toEqual(canonical(other));
});
