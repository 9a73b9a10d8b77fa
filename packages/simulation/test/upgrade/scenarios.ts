const clouds = ["hetznerCloud", "equinix", "openstack"];
const physicals = ["ironic", "hetznerRobot"];
const switchable = [...clouds, "ironic"];

const node = {
  node: { cluster: "main" },
  userData: { inline: "#!/bin/sh\njoin @@hostwright.hostname@@ @@hostwright.join.token@@\n" },
};
const replacing = { updatePolicy: "Replace" };
const deleting = { deletionPolicy: "Delete" };
const writtenDefaults = {
  hetznerCloud: { publicIPv6: true },
  equinix: { publicIPv6: true, reservation: "on-demand" },
  openstack: { configDrive: false },
  ironic: { bootMode: "UEFI" },
  hetznerRobot: { raidLevel: 1 },
};

// Each step takes the recorder's site.
const host =
  (spec = {}, image = "first", name = "web-1") =>
  ({ world, account, usable }) =>
    world.writeHost(account, name, { ...usable, ...spec }, { image });
const edit =
  (changes, name = "web-1") =>
  ({ world }) =>
    world.edit("Host", name, changes);
const ask =
  (request, word = "") =>
  ({ world }) =>
    world.request(
      "Host",
      world.hosts().find(({ status }) => status.phase !== "Available").metadata.name,
      request,
      word,
    );
const erase =
  (kind, name) =>
  ({ world }) =>
    world.erase(kind, name);
const together =
  (...steps) =>
  async (site) => {
    for (const step of steps) await step(site);
  };
const pool =
  (spec, image = "first", template = {}) =>
  ({ world, account, usable }) => {
    for (const name of account.provider.kind === "physical" ? ["metal-1", "metal-2", "metal-3"] : []) {
      world.writeHost(account, name, { state: "Available", ...usable });
    }
    world.writePool(account, "workers", { replicas: 2, ...spec }, { image, template: { ...node, ...template } });
  };
const rename =
  (kind, name) =>
  ({ world }) => {
    world.write(kind, "renamed", { ...world.inventory.get(`${kind}/${name}`).spec, previousName: name });
    world.erase(kind, name);
  };
const hook =
  (value) =>
  ({ world }) =>
    world.cluster.editNode("web-1", { holds: { "hold.hostwright.dev/ceph": value } });
const failNext =
  (what) =>
  ({ simulator }) =>
    simulator.failNext(what, 1);
const approve = async ({ world }) => {
  for (const { metadata, status } of world.hosts()) {
    if (status.hold) await world.request("Host", metadata.name, "approve", status.hold.id);
  }
};
const stranger = (site) => {
  site.strangerId = site.simulator.addStranger("web-1", site.world.machineOf("web-1"));
};
const vanish = ({ simulator }) => simulator.vanish(simulator.servers()[0].id);
const sicken = ({ world }) => world.kubelets.unwell.add(world.cluster.nodes()[0].name);
const withDefaults = (site) => host({ ...replacing, [site.account.type]: writtenDefaults[site.account.type] })(site);
const poolWithDefaults = (site) => pool({}, "first", { [site.account.type]: writtenDefaults[site.account.type] })(site);
const loseState = ({ world }) => {
  world.manager.kill();
  world.store.restore();
};
const withBios = (Turbo, spec = replacing) => host({ ...spec, ironic: { bios: { Turbo, Cores: 8 } } });
const absent = edit({ state: "Absent" });
const undated = host({ overwriteUntil: undefined });
const two = together(host(), host({}, "first", "web-2"));
const bothAbsent = together(absent, edit({ state: "Absent" }, "web-2"));
const guarded = { provider: { maxDestroy: 1 } };

/** The manager rests after each step but the last, and is killed at every write that the last one leads to. */
export const scenarios = {
  "a first install": { steps: [host(node)] },
  "a first install on a machine that is off": { only: ["ironic"], steps: [undated] },
  "an install that fails once": { steps: [together(failNext("install"), host())] },
  "user data from a secret": {
    secrets: { boot: { value: "#cloud-config\n" } },
    steps: [host({ ...replacing, userData: { secretRef: { name: "boot" } } }), () => {}],
  },
  "defaults that are written out": { steps: [withDefaults, () => {}] },
  "marks without a store": { steps: [withDefaults, loseState] },
  "a pool's marks without a store": { steps: [poolWithDefaults, loseState] },
  "a first install with BIOS settings": { only: ["ironic"], steps: [withBios("Off")] },
  "BIOS settings without a store": { only: ["ironic"], steps: [withBios("Off"), loseState] },
  "BIOS settings that have drifted": { only: ["ironic"], steps: [withBios("Off", {}), withBios("On", {})] },
  "BIOS settings that were added later": { only: ["ironic"], steps: [host(), withBios("Off", {})] },
  "BIOS settings of an Available machine": {
    only: ["ironic"],
    steps: [withBios("Off", { state: "Available" }), withBios("On", { state: "Available" })],
  },
  "an adoption with BIOS settings": { only: ["ironic"], steps: [together(stranger, withBios("Off", { adopt: {} }))] },
  drift: { steps: [host(), host({}, "second")] },
  "a pause": { steps: [host(replacing), host({ ...replacing, paused: true }, "second")] },
  "a new image": { steps: [host({ ...node, ...replacing }), host({ ...node, ...replacing }, "second")] },
  "a new location": {
    only: ["hetznerCloud"],
    steps: [host(replacing), host({ ...replacing, hetznerCloud: { location: "nbg1" } })],
  },
  "a resize": {
    only: ["hetznerCloud"],
    steps: [host({ ...node, ...replacing }), host({ ...node, ...replacing, hetznerCloud: { serverType: "cx33" } })],
  },
  "a request to replace": { steps: [host(), ask("replace")] },
  "a reboot": { steps: [host(node), ask("reboot")] },
  "a power-off": { only: switchable, steps: [host(node), edit({ powered: false })] },
  "a power-on": { only: switchable, steps: [host(node), edit({ powered: false }), edit({ powered: true })] },
  "state Absent": { steps: [host(node), absent] },
  "a drain that is held up": { steps: [host(node), together(({ block }) => block("web-1"), absent)] },
  "a hook before the drain": { steps: [host(node), together(hook(""), absent)] },
  "a hook after the drain": { steps: [host(node), together(hook("destroy"), absent)] },
  "a removal with Delete": { steps: [host(deleting), erase("Host", "web-1")] },
  "a prune with Delete": { atomicApply: false, steps: [host(deleting), erase("Host", "web-1")] },
  "an orphan": { steps: [host(), erase("Host", "web-1")] },
  "an orphan's return": { steps: [host(), erase("Host", "web-1"), host()] },
  "a rename": { steps: [host(deleting), rename("Host", "web-1")] },
  "an adoption": { steps: [together(stranger, (site) => host({ adopt: { serverId: site.strangerId } })(site))] },
  maintenance: { steps: [host(node), ask("maintain", "on")] },
  "maintenance with the power off": { only: switchable, steps: [host(node), ask("maintain", "off")] },
  "the end of maintenance": { steps: [host(node), ask("maintain", "on"), ask("maintain", "end")] },
  "a forgotten host": { steps: [host(deleting), ask("forget", "keep")] },
  "a forgotten host that is unmarked": { steps: [host(), ask("forget", "unmark")] },
  "a vanished server": { only: switchable, steps: [host(node), vanish] },
  "an approval to make it anew": { only: clouds, steps: [host(), vanish, approve] },
  "a mass change": { ...guarded, steps: [two, bothAbsent] },
  "an approved mass change": { ...guarded, steps: [two, bothAbsent, approve] },
  "an unknown machine": { only: ["hetznerRobot"], steps: [undated] },
  "an approved unknown machine": { only: ["hetznerRobot"], steps: [undated, approve] },
  "an unknown machine that is on": {
    only: ["ironic"],
    steps: [host(), ({ simulator }) => simulator.dropDatabase(), together(loseState, undated)],
  },
  "an adoption by the hardware": { only: physicals, steps: [together(stranger, host({ adopt: {} }))] },
  "a pool that Ironic and the store have lost": {
    only: ["ironic"],
    steps: [
      pool({}),
      together(...["metal-1", "metal-2", "metal-3"].map((name) => edit({ overwriteUntil: undefined }, name))),
      together(({ simulator }) => simulator.dropDatabase(), loseState),
    ],
  },
  "a server that only its name vouches for": { only: ["hetznerRobot"], steps: [together(stranger, undated)] },
  "an Available machine that is found running": {
    only: physicals,
    steps: [together(stranger, host({ state: "Available", adopt: {}, overwriteUntil: undefined }))],
  },
  "a vendor's outage": { steps: [host(), together(({ failWrite }) => failWrite(), absent)] },
  "another account": { steps: [host(), ({ switchAccount }) => switchAccount()] },
  "a revoked credential": { steps: [host(), ({ simulator }) => simulator.revoke()] },
  "an inspection": { only: physicals, steps: [host({ state: "Inspected" })] },
  "a wipe": { only: physicals, steps: [host(), edit({ state: "Available" })] },
  "a wipe that fails once": { only: physicals, steps: [host(), together(failNext("wipe"), absent)] },
  "a new pool": { steps: [pool({ replicas: 1 })] },
  "a roll": { steps: [pool({}), pool({}, "second")] },
  "a roll on the same hosts": {
    only: physicals,
    steps: [pool({ replicas: 1, reuseHosts: true }), pool({ replicas: 1, reuseHosts: true }, "second")],
  },
  "a scale-down": { steps: [pool({}), pool({ replicas: 1 })] },
  "a member's replacement": { steps: [pool({}), ask("replace")] },
  "a forgotten member": { steps: [pool({}), ask("forget", "keep")] },
  "a vanished member": { only: clouds, steps: [pool({}), vanish] },
  "a repair": { steps: [pool({ repair: { after: "4m" } }), sicken] },
  "a quarantine": { only: physicals, steps: [pool({ repair: { after: "4m", quarantineAfter: 1 } }), sicken] },
  "a pool's rename": { steps: [pool(deleting), rename("HostPool", "workers")] },
  "a pool's removal with Delete": { steps: [pool({ ...deleting, replicas: 1 }), erase("HostPool", "workers")] },
  "a pool's removal with Retain": { steps: [pool({}), erase("HostPool", "workers")] },
};
