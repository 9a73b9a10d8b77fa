import { hour, minute, second } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { World } from "../../src/world.ts";
import { converge, deeds, destructions, loseState, usable } from "./support.ts";

const replace = { updatePolicy: "Replace" };
const absent = { state: "Absent" };
const floating = { floatingIP: { network: "public" } };
const mac = "52:54:00:00:00:01";
const fromSecret = (field) => ({ ...replace, [field]: { secretRef: { name: "data" } } });

/** One Host, which a test edits as a user would. */
function scene(type, provider) {
  const world = new World();
  const account = world.addAccount(type, provider);
  const { simulator } = account;
  const status = () => world.host("web-1").status;
  const write = (block = {}, spec = {}) =>
    world.writeHost(account, "web-1", { ...usable(account), ...spec, [type]: block });

  /** Returns what was done to the server, leaving out edits. */
  async function reach(block, spec) {
    const before = simulator.deeds.length;
    write(block, spec);
    await converge(world, 6 * hour);
    return simulator.deeds.slice(before).flatMap(({ kind }) => (kind === "edit" ? [] : kind));
  }

  async function stall(block, spec) {
    write(block, spec);
    expect(await world.sync(25 * minute)).not.toBe("converged");
    return world.condition("Host", "web-1").message;
  }

  /** Neither time nor the loss of all state leads to a write. */
  async function expectRest() {
    const { requests } = world.network;
    const before = simulator.deeds.length;
    requests.length = 0;
    await world.pass(10 * minute);
    expect(requests.length).toBeLessThan(20);
    await loseState(world);
    await world.sync();
    expect(requests.filter(({ method, url }) => method !== "GET" && !url.endsWith("/auth/tokens"))).toEqual([]);
    expect([simulator.deeds.slice(before), simulator.leftovers()]).toEqual([[], []]);
  }

  const warnings = () => world.reports.flatMap(({ event }) => (event?.type === "Warning" ? event.message : []));
  const drift = () => world.condition("Host", "web-1", "Drifted");
  const id = () => status().serverId;
  return { world, account, simulator, status, id, write, reach, stall, expectRest, warnings, drift };
}

/** Gives the account something of each kind for a Host to name. */
function stocked(type) {
  const made = scene(type);
  const { simulator, world } = made;
  const kinds = {
    hetznerCloud: ["ssh_keys", "networks", "firewalls", "volumes", "placement_groups"],
    openstack: ["securityGroups", "serverGroups"],
  };
  for (const kind of kinds[type] ?? []) for (const name of ["a", "b"]) simulator.add(kind, name);
  if (type === "hetznerCloud") simulator.addPrimaryIp("front", "ipv4", true);
  if (type === "equinix") simulator.addSshKey("a");
  world.secrets.set("data", { value: "x".repeat(50_000) });
  return made;
}

describe("an edited Host", () => {
  const ipxe = { operatingSystem: "custom_ipxe", ipxeScriptUrl: "https://boot.example/a" };
  const raid = { raid: { volumes: [{ level: 1, root: true }] }, bios: { Turbo: "Off" } };
  const anew = ["delete", "create"];

  test.each([
    ["hetznerCloud", { firewalls: ["a"], labels: { a: "b" } }, { firewalls: ["b"], labels: {}, volumes: ["a"] }],
    ["equinix", { tags: ["a"] }, { tags: ["b"], description: "db" }],
    ["openstack", { securityGroups: ["a"] }, { securityGroups: ["b"], metadata: { a: "b" }, ...floating }],
    ["ironic", {}, { ports: [{ mac: "52:54:00:00:02:01" }] }],
  ])("on %s changes in place from %j to %j", async (type, first, change) => {
    const { simulator, reach, drift, warnings, expectRest } = stocked(type);
    await reach(first);
    const before = simulator.deeds.length;
    expect(await reach({ ...first, ...change })).toEqual([]);
    expect(simulator.deeds.length).toBeGreaterThan(before);
    expect([drift()?.status === "True", warnings()]).toEqual([false, []]);
    await expectRest();
  });

  test.each([
    ["hetznerCloud", { placementGroup: "a" }, { serverType: "cx33", placementGroup: "b" }, ["power"]],
    ["hetznerCloud", { networks: ["a"], privateIP: "10.0.7.7" }, { privateIP: "10.0.7.8" }, ["power"]],
    ["hetznerCloud", { volumes: ["a"] }, { image: "debian-12" }, ["install"]],
    ["hetznerCloud", { volumes: ["a"], primaryIPv4: "front" }, { sshKeys: ["a"], publicIPv6: false }, anew],
    ["equinix", {}, ipxe, ["install"]],
    ["equinix", {}, { sshKeys: ["a"] }, anew],
    ["openstack", { ...floating, bootVolume: { sizeGiB: 20 } }, { serverGroup: "a", availabilityZone: "annex" }, anew],
    ["ironic", raid, { raid: { volumes: [{ level: 0, root: true }] } }, ["wipe", "install"]],
    ["hetznerRobot", {}, { postInstall: "true" }, ["reset", "wipe", "install"]],
  ])("on %s with %j shows %j as drift until it allows replacement", async (type, first, change, expected) => {
    const { reach, drift, warnings, expectRest } = stocked(type);
    await reach(first);
    expect(await reach({ ...first, ...change })).toEqual([]);
    for (const field of Object.keys(change)) expect(drift().message).toContain(field);
    expect([...new Set(await reach({ ...first, ...change }, replace))]).toEqual(expected);
    expect([drift()?.status === "True", warnings()]).toEqual([false, []]);
    await expectRest();
  });

  test.each([
    ["hetznerCloud", { image: "nope" }, replace, /no image "nope"/],
    ["hetznerCloud", { serverType: "cax11" }, replace, /cax11 is arm/],
    ["hetznerCloud", { primaryIPv4: "front" }, replace, /"front" is on server/],
    ["hetznerCloud", { privateIP: "10.0.7.7" }, replace, /server other has 10.0.7.7/],
    ["hetznerCloud", { location: "nbg1" }, fromSecret("userData"), /50000 bytes/],
    ["equinix", { plan: "nope" }, replace, /no plan "nope"/],
    ["equinix", { metro: "zz" }, replace, /the metro "zz"/],
    ["openstack", { availabilityZone: "nope" }, replace, /no zone is named "nope"/],
    ["openstack", {}, fromSecret("userData"), /50000 bytes/],
    ["ironic", {}, fromSecret("networkData"), /networkData must be JSON or YAML/],
  ])("on %s keeps its server running when %j with %j cannot work", async (type, change, spec, cause) => {
    const { world, account, reach, stall } = stocked(type);
    const first = type === "hetznerCloud" ? { networks: ["a"] } : {};
    const other = { networks: ["a"], privateIP: "10.0.7.7", primaryIPv4: "front" };
    if (type === "hetznerCloud") world.writeHost(account, "other", { hetznerCloud: other });
    await reach(first);
    const before = account.simulator.deeds.length;
    expect(await stall({ ...first, ...change }, spec)).toMatch(cause);
    expect(await reach(first)).toEqual([]);
    expect(account.simulator.deeds.slice(before)).toEqual([]);
  });
});

describe("an obstacle is named, and the host converges once it is gone", () => {
  const byHand = ({ account, simulator }, method, path, body) => {
    const { username, password } = simulator.secret(account.origin);
    const authorization = `Basic ${btoa(`${username}:${password}`)}`;
    const headers = { authorization, "x-openstack-ironic-api-version": "1.81" };
    simulator.handle({ method, url: `${account.origin}/v1/nodes/${path}`, headers, body: JSON.stringify(body) });
  };
  const obstacles = {
    "delete protection": ({ simulator, id }, on) => simulator.protect(id(), on),
    "read-only": ({ simulator }, on) => simulator.makeReadOnly(on),
    "cx33 is not available": ({ simulator }, on) => simulator.setStock("cx33", "fsn1", !on),
    "the device is locked": ({ simulator, id }, on) => simulator.lock(id(), on),
    "it is locked": ({ simulator, id }, on) => simulator.setLocked(id(), on),
    "Quota exceeded": ({ simulator }, on) => simulator.setQuota({ floatingIps: on ? 0 : 1 }),
    "swapping a disk": (made, on) =>
      byHand(made, on ? "PUT" : "DELETE", `${made.id()}/maintenance`, { reason: "swapping a disk" }),
    "is protected": (made, value) => byHand(made, "PATCH", made.id(), [{ op: "add", path: "/protected", value }]),
  };

  test.each([
    ["hetznerCloud", "delete protection", {}, absent],
    ["hetznerCloud", "read-only", { labels: { a: "b" } }, {}],
    ["hetznerCloud", "cx33 is not available", { serverType: "cx33" }, replace],
    ["equinix", "the device is locked", { operatingSystem: "debian_12" }, replace],
    ["openstack", "it is locked", {}, absent],
    ["openstack", "Quota exceeded", floating, {}],
    ["ironic", "swapping a disk", {}, absent],
    ["ironic", "is protected", {}, absent],
  ])("%s: %s", async (type, words, block, spec) => {
    const made = scene(type);
    const { world, account, reach, stall, warnings } = made;
    await reach();
    obstacles[words](made, true);
    // A listing of the last five seconds counts as a fresh read.
    await world.pass(10 * second);
    const before = deeds(account, "delete", "wipe", "install", "power").length;
    expect(await stall(block, spec)).toContain(words);
    await world.pass(10 * minute);
    expect(deeds(account, "delete", "wipe", "install", "power")).toHaveLength(before);
    expect(warnings().length).toBeLessThan(10);
    obstacles[words](made, false);
    await world.pass(hour);
    await converge(world);
    await made.expectRest();
  });
});

describe("Hetzner Cloud", () => {
  test("an ignored shutdown ends with the power cut, and no warning", async () => {
    const { simulator, id, reach, status, warnings } = scene("hetznerCloud");
    await reach();
    simulator.ignoreShutdown(id());
    expect(await reach({}, { powered: false })).toEqual(["power", "power"]);
    expect([status().power, warnings()]).toEqual(["off", []]);
  });

  test.each([
    ["change_server_type", { serverType: "cx33" }, "resize server"],
    ["attach_volume", { volumes: ["a"] }, "attach volume"],
  ])("a late failure of %s is reported once, and the request sent again", async (command, block, operation) => {
    const { simulator, reach, warnings, expectRest } = stocked("hetznerCloud");
    await reach();
    simulator.failAction(command);
    await reach(block, replace);
    expect(warnings()).toEqual([expect.stringContaining(`${operation}: Action failed`)]);
    await expectRest();
  });

  test("a server on a fallback stays there when stock returns", async () => {
    const { simulator, reach, status, expectRest } = scene("hetznerCloud");
    simulator.setStock("cx23", "fsn1", false);
    await reach({ fallbacks: [{ serverType: "cx33", location: "nbg1" }] }, replace);
    simulator.setStock("cx23", "fsn1", true);
    await expectRest();
    expect(status().location).toBe("nbg1");
  });
});

describe("Equinix", () => {
  test.each([
    ["under way", 0, "converged"],
    ["failed", 1, "blocked"],
  ])("state that is lost while a reinstall is %s does not cost the device", async (_, failures, progress) => {
    const { world, account, simulator, reach, write } = scene("equinix");
    await reach();
    simulator.failNext("install", failures);
    write({ operatingSystem: "debian_12" }, replace);
    await world.sync(failures ? hour : 3 * minute);
    await loseState(world);
    expect(await world.sync()).toBe(progress);
    expect(deeds(account, "install", "delete").map(({ kind }) => kind)).toEqual(["install"]);
  });

  test("a delete waits for provisioning to end", async () => {
    const { world, reach, write, warnings } = scene("equinix");
    write();
    await world.sync(minute);
    expect([await reach({}, absent), warnings()]).toEqual([["delete"], []]);
  });

  test("a new device waits for its reservation to be wiped", async () => {
    const { simulator, reach, expectRest } = stocked("equinix");
    const reservation = simulator.addReservation();
    await reach({ reservation });
    expect(await reach({ reservation, sshKeys: ["a"] }, replace)).toEqual(["delete", "create"]);
    await expectRest();
  });
});

describe("OpenStack", () => {
  test("the floating IP of a server that vanished is released", async () => {
    const { simulator, id, reach } = scene("openstack");
    await reach(floating);
    simulator.vanish(id());
    await reach(floating, absent);
    expect(simulator.floatingIps()).toEqual([]);
  });

  test("a republished image is only drift, even where replacement is allowed", async () => {
    const { world, simulator, reach, drift, expectRest } = scene("openstack");
    await reach({}, replace);
    const image = simulator.republishImage("first");
    await world.pass(6 * minute);
    await expectRest();
    expect([drift().message.includes(image), simulator.deeds.length]).toEqual([true, 1]);
  });
});

test("Ironic: a rotated BMC password is taken up without touching the system", async () => {
  const { world, simulator, reach, stall } = scene("ironic");
  const block = { bmcSecretRef: { name: "bmc" } };
  const store = (password) => world.secrets.set("bmc", { address: "127.0.0.1:6230", username: "admin", password });
  store("first");
  await reach(block);
  simulator.setBmcPassword(mac, "second");
  expect(await stall(block, { powered: false })).toContain("the BMC refused the login");
  store("second");
  expect(await reach(block, { powered: false })).toEqual(["power"]);
});

describe("Robot", () => {
  const hang = (simulator, hangsOn) => {
    simulator.addStranger("", 1);
    simulator.machine(1).hangsOn = hangsOn;
  };

  test.each([
    ["matches no disk", { rootDevices: [{ wwn: "0x5" }] }, () => {}],
    ["did not come up", { postInstall: "false" }, (simulator, on) => hang(simulator, on ? ["hw"] : [])],
    [
      "post-install script failed",
      { postInstall: "false" },
      (simulator, on) => simulator.failNext("postInstall", on ? 99 : 0),
    ],
  ])("after %j, a corrected Host is installed", async (words, block, arrange) => {
    const { simulator, reach, stall, drift, expectRest } = scene("hetznerRobot");
    arrange(simulator, true);
    expect(await stall(block)).toContain(words);
    arrange(simulator, false);
    expect(await reach()).toContain("install");
    expect(drift()?.status).not.toBe("True");
    await expectRest();
  });

  test("a raw image is ready when its port answers, and a cancelled contract shows", async () => {
    const made = scene("hetznerRobot", { hetznerRobot: { providerIDFormat: "legacy" } });
    const machine = made.simulator.machine(1);
    machine.disks.pop();
    machine.cancelled = true;
    await made.reach({ image: { url: "https://images.example/talos.raw.xz", format: "raw" }, readyPort: 50_000 });
    await made.expectRest();
    expect([made.status().providerID, destructions(made.account).length]).toEqual(["hcloud://bm-100001", 1]);
    expect(made.world.condition("Host", "web-1").message).toContain("contract is cancelled");
  });
});
