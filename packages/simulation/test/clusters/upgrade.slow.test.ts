import { hour, minute } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { loseState, types } from "../system/support.ts";
import { founded, next, old, settled } from "./support.ts";

const exchange = [`join member ${next}`, `remove member ${old}`];

describe("an upgrade", () => {
  test.each(types)("at %s goes from the configuration over the members and add-ons to the workers", async (type) => {
    const site = await founded(type);
    site.change({ version: next });
    await settled(site);
    const members = [...exchange, ...exchange, ...exchange];
    expect(site.kubeadm.story).toEqual([`configure ${next}`, ...members, `addons ${next}`, `join worker ${next}`]);
    expect(site.versions()).toEqual([next, next, next, next]);
  });

  test("that is held gives a pool that grows the old version, and says what it waits for", async () => {
    const site = await founded("ironic", { named: {}, provider: { maxDestroy: 9 } });
    site.change({ version: next });
    site.writeWorkers(2);
    expect(await site.world.sync(6 * hour)).toBe("blocked");
    expect(site.versions()).toEqual([old, old, old, old, old]);
    expect(site.ready()).toMatchObject({
      reason: "UpgradeHeld",
      message: expect.stringMatching(/hostwright replace cp-\d/),
    });
    site.writeWorkers(1);
    for (const name of ["cp-1", "cp-2", "cp-3"]) await site.world.request("Host", name, "replace");
    await settled(site);
    expect(new Set(site.versions())).toEqual(new Set([next]));
  });

  test.each([
    ["v1.35.0", /No minor version can be skipped/],
    ["v1.33.1", /cannot be downgraded/],
    ["v1.32.9", /cannot be downgraded/],
  ])("to %s is refused, and pools still grow", async (version, why) => {
    const site = await founded("hetznerCloud");
    site.change({ version });
    site.writeWorkers(2);
    expect(await site.world.sync()).toBe("blocked");
    expect(site.ready()).toMatchObject({ reason: "InvalidSpec", message: expect.stringMatching(why) });
    expect(site.kubeadm.story).toEqual([`join worker ${old}`]);
    site.change({});
    await settled(site);
  });

  test("goes on where it was after the state is lost", async () => {
    const site = await founded("hetznerCloud");
    site.change({ version: next });
    await site.world.commit();
    await site.world.until(() => site.kubeadm.story.includes(`remove member ${old}`));
    await loseState(site.world);
    await settled(site);
    expect(site.versions()).toEqual([next, next, next, next]);
  });

  test("whose new member cannot join stops there, and can be taken back", async () => {
    const site = await founded("hetznerCloud");
    const { spec } = site.world.inventory.get("HostPool/cp");
    const userData = { inline: `#!/bin/sh\ninstall-kubernetes ${old}\n` };
    site.world.edit("HostPool", "cp", { template: { spec: { ...spec.template.spec, userData } } });
    site.change({ version: next });
    await site.world.sync(hour);
    expect(site.kubeadm.story).toEqual([`configure ${next}`]);
    site.writeMembers();
    site.change({});
    await settled(site);
    expect(site.kubeadm.story).toEqual([`configure ${next}`, `configure ${old}`]);
  });

  test("of the members' configuration replaces the members only, and removes what is no longer given", async () => {
    const extraArgs = [{ name: "v", value: "2" }];
    const site = await founded("hetznerCloud", { kubeadm: { clusterConfiguration: { apiServer: { extraArgs } } } });
    site.change({ clusterConfiguration: { scheduler: { extraArgs } } });
    await settled(site);
    expect(site.kubeadm.story.filter((line) => line.startsWith("join"))).toEqual(Array(3).fill(`join member ${old}`));
    expect(site.kubeadm.settings.clusterConfiguration).toMatchObject({
      scheduler: { extraArgs },
      controlPlaneEndpoint: "10.0.0.10:6443",
    });
    expect(site.kubeadm.settings.clusterConfiguration.apiServer).toEqual({});
  });

  test("of the pods' range is refused", async () => {
    const site = await founded("hetznerCloud", {
      kubeadm: { clusterConfiguration: { networking: { podSubnet: "10.1.0.0/16" } } },
    });
    site.change({ clusterConfiguration: { networking: { podSubnet: "10.2.0.0/16" } } });
    expect(await site.world.sync()).toBe("blocked");
    expect(site.ready().message).toMatch(/podSubnet cannot change.*Set it to 10.1.0.0\/16/);
    expect(site.kubeadm.story).toEqual([]);
  });
});

test("members whose certificates near their end are renewed by a roll", async () => {
  const site = await founded("hetznerCloud");
  const before = site.status().certificatesExpireAt;
  await site.world.stop();
  await site.world.idle(310 * 24 * hour);
  await site.world.until(() => false, 5 * minute);
  await settled(site);
  expect(site.kubeadm.story.filter((line) => line.startsWith("join"))).toEqual(Array(3).fill(`join member ${old}`));
  expect(Date.parse(site.status().certificatesExpireAt) - Date.parse(before)).toBeGreaterThan(309 * 24 * hour);
});
