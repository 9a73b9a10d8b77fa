import { conformance, Rig, serve, VirtualClock } from "@hostwright/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { acme } from "./provider.ts";
import { AcmeSimulator } from "./simulator.ts";

describe("conformance", () => {
  const checks = conformance({ provider: acme, simulator: (options) => new AcmeSimulator(options) });
  for (const { name, run } of checks) test(name, run);
});

function simulate() {
  const clock = new VirtualClock();
  return Rig.simulate(acme(), new AcmeSimulator({ clock }), { clock });
}

test("backups change in place, and are left alone when the Host does not mention them", async () => {
  const rig = await simulate();
  const host = rig.host("web-1", acme().example);
  const { id } = await rig.provision(host);
  for (const block of [{ ...host.block, backups: true }, host.block]) {
    host.block = block;
    expect(await rig.converge(host)).toMatchObject({ id, details: { backups: true } });
  }
});

test.each([
  [{ size: "huge" }, "Capacity"],
  [{ image: "debian-1" }, "InvalidSpec"],
])("a create with %o is refused as %s", async (fields, faultClass) => {
  const rig = await simulate();
  const outcome = await rig.create(rig.host("web-1", { ...acme().example, ...fields }));
  expect(outcome).toMatchObject({ kind: "failed", fault: { class: faultClass } });
});

test("a host is provisioned and destroyed over real HTTP", async () => {
  const simulator = new AcmeSimulator({ clock: new VirtualClock(), instant: true });
  const { origin, close } = await serve(simulator);
  onTestFinished(close);
  const rig = await Rig.connect(acme(), { secret: simulator.secret(origin) });
  onTestFinished(() => rig.close());
  const host = rig.host("web-1", acme().example);
  await rig.provision(host);
  await rig.destroy(host);
  expect(simulator.deeds.map(({ kind }) => kind)).toEqual(["create", "delete"]);
});
