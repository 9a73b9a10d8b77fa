import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { World } from "../../src/world.ts";
import { bmc, controls, good, nodes, running, service, watch } from "./firmware-site.ts";
import { asNode, converge, deeds, loseState, pooled, serving, usable } from "./support.ts";

describe("a change reaches running hosts by one restart each", () => {
  test.each([
    ["named hosts in a cluster", () => nodes(3, { host: { ...asNode, updatePolicy: "Replace" } })],
    ["a pool's members", async () => controls(await pooled("ironic", 3))],
  ])("%s, drained and one at a time", async (_, open) => {
    const site = await open();
    const { world, want, done, bmcOf } = site;
    const seen = watch(site);
    want(good);
    await converge(world, 6 * hour);
    expect([done(), seen, serving(world).length]).toEqual([
      [...service, ...service, ...service],
      { fewest: 2, pods: [] },
      3,
    ]);
    for (const { metadata, status } of world.hosts()) {
      expect(bmcOf(metadata.name)).toMatchObject({ firmware: { bmc: "2.0" }, bios: { Turbo: "Off" } });
      expect(status.firmware).toContainEqual({ component: "bmc", version: "2.0" });
    }
  });

  test("hosts that nothing else limits go one at a time", async () => {
    const { world, account, want } = await running(3);
    want(good);
    await converge(world);
    const [first, second, third] = deeds(account, "reset")
      .slice(-3)
      .map(({ at }) => at);
    expect(Math.min(second - first, third - second)).toBeGreaterThan(6 * minute);
  });

  test("a setting goes there and back, and taking it out restarts nothing", async () => {
    const { world, want, done, bmcOf } = await running(1);
    for (const Turbo of ["Off", "On", "Off"]) {
      want({ bios: { Turbo } });
      await converge(world);
      expect(bmcOf().bios.Turbo).toBe(Turbo);
    }
    want({});
    await converge(world);
    expect(done()).toEqual([...service, ...service, ...service]);
  });

  test("a host that is off stays off, and is serviced once it is on", async () => {
    const { world, want, flashes, drift } = await running(1);
    want(good, { powered: false });
    await converge(world);
    expect([flashes(), world.host("web-1").status.power, drift().reason]).toEqual([[0], "off", "NotServiced"]);
    want(good, { powered: true });
    await converge(world);
    expect([flashes(), drift()]).toEqual([[1], undefined]);
  });

  test("a host waits for its window and is Ready meanwhile, and what has begun finishes", async () => {
    const { world, want, flashes, ready, rest } = await running(1);
    want(good, { windows: [{ schedule: "0 2 * * *", duration: "1m", timeZone: "UTC" }] });
    await converge(world);
    expect([flashes(), ready().reason]).toEqual([[0], "WaitingForWindow"]);
    await rest(2.5 * hour);
    expect([flashes(), ready().reason]).toEqual([[1], "Provisioned"]);
  });

  test("a system that does not shut down is asked once, and then has its power cut", async () => {
    const { world, simulator, want, macOf, done, flashes } = await running(1);
    simulator.script(macOf("web-1"), "shutdown", "fail");
    want(good);
    await converge(world);
    expect([done(), flashes()]).toEqual([service, [1]]);
  });

  test("a system that was shut down for a service that Ironic refuses is started again", async () => {
    const { world, simulator, want, rest, ready, done } = await running(1);
    const handle = simulator.handle.bind(simulator);
    const refusal = { error_message: JSON.stringify({ faultstring: "No servicing network is set" }) };
    simulator.handle = (request) =>
      request.body?.includes("service_steps")
        ? { status: 400, headers: { "content-type": "application/json" }, body: JSON.stringify(refusal) }
        : handle(request);
    want(good);
    await rest();
    expect([simulator.servers()[0].powered, ready().message]).toEqual([
      true,
      expect.stringContaining("No servicing network"),
    ]);
    want({});
    await converge(world);
    expect(done()).toEqual(["power", "power"]);
  });

  test("state that is lost in the middle neither repeats the service nor lets the next host go", async () => {
    const site = await nodes(2);
    const { world, want, done, flashes } = site;
    const seen = watch(site);
    want(good);
    await world.commit();
    await world.until(() => done().includes("reset"));
    await loseState(world);
    await converge(world);
    expect([flashes(), seen.fewest, serving(world).length]).toEqual([[1, 1], 1, 2]);
  });
});

describe("nothing is restarted", () => {
  test("for what the machine has already, and nothing is asked at rest", async () => {
    const { world, want, done, rest } = await running(1);
    want({ firmware: bmc("1.0"), bios: { Cores: 16 } });
    await converge(world);
    const paths = new Set();
    world.mishapAt = ({ request, label }) =>
      void paths.add(request ? `${request.method} ${new URL(request.url).pathname}` : label);
    await rest();
    expect([done(), [...paths]]).toEqual([[], ["GET /v1/nodes"]]);
  });

  test("by an adoption, until a person asks", async () => {
    const world = new World();
    const account = world.addAccount("ironic");
    const { drift, flashes, done } = controls({ world, account, simulator: account.simulator });
    world.writeHost(account, "web-1", { adopt: {}, powered: true, ironic: good });
    await converge(world);
    expect([flashes(), done().includes("reset")]).toEqual([[0], false]);
    expect(drift().message).toMatch(/firmware.bmc: 1.0 -> 2.0; bios.Turbo: On -> Off.*hostwright retry web-1/);
    await world.request("Host", "web-1", "retry");
    await converge(world);
    expect([flashes(), drift()]).toEqual([[1], undefined]);
  });

  test.each([
    [81, { bios: { Turbo: "Off" } }, /too old to service a running host: API 1.87.*hostwright replace web-1/],
    [85, good, /too old to update firmware: API 1.86/],
    [86, good, /too old to service a running host/],
  ])("where Ironic speaks only API 1.%i, which is said", async (newestVersion, block, message) => {
    const { world, simulator, want, done, ready, rest } = await nodes(1);
    await world.stop();
    simulator.configure({ newestVersion });
    want(block);
    await rest(10 * minute);
    expect([done(), serving(world).length, ready().message]).toEqual([[], 1, expect.stringMatching(message)]);
  });

  test.each([
    ["redfish", { bios: { Turbbo: "Off" } }, "has no setting named Turbbo"],
    ["ipmi", { firmware: bmc("2.0") }, "firmware interface is no-firmware"],
  ])("for what the %s driver is known to refuse", async (driver, block, message) => {
    const world = new World();
    const account = world.addAccount("ironic");
    world.secrets.set("bmc", { address: "192.0.2.9", username: "admin", password: "secret" });
    world.writeHost(account, "web-1", { ...usable(account), ironic: { driver, bmcSecretRef: { name: "bmc" } } });
    await converge(world);
    expect(world.host("web-1").status.firmware?.length).toBe(driver === "redfish" ? 2 : undefined);
    const { want, done, ready, rest } = controls({ world, account, simulator: account.simulator });
    want(block);
    await rest(10 * minute);
    expect([done(), ready().message]).toEqual([[], expect.stringContaining(message)]);
  });
});
