import { digest, hour } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { converge, fleet, loseState, pooled, running } from "../system/support.ts";
import { editBlock, emptyWorld, holdReasons, run, watch } from "./support.ts";

const defaults = [
  { type: "hetznerCloud", block: { publicIPv6: true } },
  { type: "hetznerCloud", block: { publicIPv4: true, sshKeys: [] } },
  { type: "equinix", block: { publicIPv6: true, publicIPv4: true } },
  { type: "equinix", block: { reservation: "on-demand" } },
  { type: "openstack", block: { configDrive: false } },
  { type: "hetznerRobot", block: { raidLevel: 1 } },
];

describe.each(defaults)("the default $block of $type", ({ type, block }) => {
  test("replaces no member when it is written into a template", async () => {
    const { world, account, write } = await pooled(type, 2, { nodes: false });
    const done = watch(account);
    write({}, "first", { [type]: block });
    await converge(world, 6 * hour);
    expect(done()).toEqual([]);
  });

  test("is no drift when it is taken out of a Host", async () => {
    const { world, account } = await fleet(type, 1, { host: { updatePolicy: "Replace", [type]: block } });
    const done = watch(account);
    editBlock(world, account, "web-1", Object.fromEntries(Object.keys(block).map((field) => [field, undefined])));
    await converge(world, 6 * hour);
    expect([done(), world.condition("Host", "web-1", "Drifted")]).toEqual([[], undefined]);
  });
});

describe("a hash of version 1, once the state is lost", () => {
  async function markedByTheRelease(block) {
    const host = { updatePolicy: "Replace", hetznerCloud: block };
    const { world, account, simulator } = await fleet("hetznerCloud", 1, { host });
    const { fields } = world.host("web-1").status.record.state.system.installed;
    await world.stop();
    const hash = `00000000.${digest("00000000", { ...fields, ...block })}`;
    simulator.labelByHand(running(account)[0].id, { "hostwright.dev/format": "1", "hostwright.dev/hash": hash });
    return { world, account };
  }

  test("replaces nothing unasked when a default is taken out", async () => {
    const { world, account } = await markedByTheRelease({ publicIPv6: true });
    const done = watch(account);
    editBlock(world, account, "web-1", { publicIPv6: undefined });
    await loseState(world);
    await run(world, hour);
    expect([done(), holdReasons(world)]).toEqual([[], ["Retained"]]);
  });

  test("is restated at once, so that a later change needs no approval", async () => {
    const { world, account } = await markedByTheRelease({});
    await loseState(world);
    await converge(world);
    expect(running(account)[0].mark.hash).toMatch(/^v2\./);
    world.writeHost(account, "web-1", { updatePolicy: "Replace" }, { image: "second" });
    await loseState(world);
    await converge(world);
    expect(running(account)[0].image).toBe("debian-12");
  });
});

describe("naming a thing by its id", () => {
  test.each([{ serverType: "101" }, { location: "1" }, { image: "201" }])("makes a pool once: %o", async (block) => {
    const { world, account } = emptyWorld("hetznerCloud");
    const done = watch(account);
    world.writePool(account, "workers", { replicas: 2 }, { template: { hetznerCloud: block } });
    await run(world, hour);
    expect([done().length, await world.sync()]).toEqual([2, "converged"]);
  });

  test.each([{ serverType: "101" }, { image: "201" }])("replaces no Hetzner member: %o", async (block) => {
    const { world, account, write } = await pooled("hetznerCloud", 2, { nodes: false });
    const done = watch(account);
    write({}, "first", { hetznerCloud: block });
    await run(world, hour);
    expect([done(), await world.sync()]).toEqual([[], "converged"]);
  });

  test("replaces no Nova member, there or back", async () => {
    const { world, account, simulator } = emptyWorld("openstack");
    const id = simulator.add("images", "golden");
    const write = (image) =>
      world.writePool(account, "workers", { replicas: 2 }, { template: { openstack: { image } } });
    write("golden");
    await converge(world);
    const done = watch(account);
    for (const image of [id, "golden"]) {
      write(image);
      await converge(world);
    }
    expect(done()).toEqual([]);
  });
});

test("a member that is outdated from its birth stops the roll", async () => {
  const change = { field: "serverType", from: "cx23", to: "never", effect: "reboot" };
  const tamper = (provider) => ({ ...provider, diff: (machine) => [...provider.diff(machine), change] });
  const { world, account } = emptyWorld("hetznerCloud", { tamper });
  const done = watch(account);
  world.writePool(account, "workers", { replicas: 2 });
  await run(world, hour);
  expect(done("create").length).toBeLessThanOrEqual(3);
  expect(running(account).length).toBeGreaterThanOrEqual(2);
  const { conditions } = world.store.get("HostPool", "workers").status;
  expect(conditions.map(({ reason }) => reason)).toContain("RolloutStopped");
});
