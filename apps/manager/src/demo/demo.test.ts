import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { apiVersion } from "@hostwright/core";
import { ok } from "@hostwright/errors";
import { expect, onTestFinished, test } from "vitest";
import { documents, hostwright, root, writeFiles } from "../../test/command.ts";
import { scenarioNames } from "./flags.ts";
import { brokenPromises, scenarios } from "./scenarios.ts";

const named = (name) => scenarios.find((scenario) => scenario.name === name);
const demo = (source) => hostwright(["demo", source, "--scenario", "vanished-device"]);

function inventory(...objects) {
  const dir = mkdtempSync(join(tmpdir(), "hostwright-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const resources = objects.map(([kind, name, spec]) => ({ apiVersion, kind, metadata: { name }, spec }));
  writeFiles(dir, { "fleet.yaml": documents(resources) });
  return dir;
}

const account = (type, name) => ["HostProvider", name, { type, fleet: "prod", secretRef: { name } }];

/** Changes some calls of a provider's session. */
const withSession = (change) => (provider) => ({
  ...provider,
  async connect(connection) {
    const { value: session } = await provider.connect(connection);
    const changed = change(session);
    return ok(
      new Proxy(session, { get: (_, name) => changed[name] ?? session[name]?.bind?.(session) ?? session[name] }),
    );
  },
});

const takesFailureForAbsence = withSession((session) => ({
  list: (...args) => session.list(...args).then((result) => (result.ok ? result : ok({ servers: [] }))),
  read: (...args) => session.read(...args).then((result) => (result.ok ? result : ok({ kind: "gone" }))),
}));

test.for(scenarioNames)("%s keeps every promise", async (name) => {
  expect(await brokenPromises(named(name), { seed: 2 })).toEqual([]);
});

test.for([
  ["vanished-device", takesFailureForAbsence, "it is the credentials"],
  ["blind-lookup", takesFailureForAbsence, "sends no create"],
  ["early-csr", withSession(() => ({ list: async () => ok({ servers: [] }) })), "is approved"],
  ["sticky-failure", withSession(() => ({ reboot: async () => ({ kind: "accepted" }) })), "a reboot repairs it"],
  [
    "failed-teardown",
    (provider) => ({
      ...provider,
      nextMove: (it) => (it.server.status === "clean failed" ? { kind: "done" } : provider.nextMove(it)),
    }),
    "never before",
  ],
])("%s notices a broken provider", async ([name, tamper, promise]) => {
  expect((await brokenPromises(named(name), { tamper })).join("\n")).toContain(promise);
});

test.for(["ironic", "equinix", "hetzner-cloud", "hetzner-robot", "openstack", "kubeadm", "k3s", "talos"])(
  "the example %s converges, and survives the loss of its state",
  async (example) => {
    const { status, stdout, stderr } = await demo(join(root, "examples", example));
    expect([stdout, stderr, status]).toEqual([expect.stringContaining("The state folder is deleted"), "", 0]);
    expect(stdout).toContain("The hardware is simulated");
  },
);

test("the hardware matches whatever the Hosts name, and no socket is opened", async () => {
  const sockets = [];
  const note = (socket) => sockets.push(socket);
  subscribe("net.client.socket", note);
  onTestFinished(() => void unsubscribe("net.client.socket", note));
  const image = { url: "http://127.0.0.1:1/Debian-1208-bookworm-amd64-base.tar.zst" };
  const hetznerRobot = {
    serverNumber: 1234567,
    ip: "127.9.9.9",
    image,
    rootDevices: [{ wwn: "eui.0025388b01" }],
    ssh: { port: 1, rescuePort: 1 },
  };
  const ironic = { driver: "redfish", bootMac: "aa:00:00:00:00:01", bmcSecretRef: { name: "bmc" } };
  const hetznerCloud = {
    serverType: "cx23",
    image: "debian-13",
    location: "hel1",
    sshKeys: ["ops"],
    networks: ["lan"],
  };
  const openstack = { flavor: "small", image: "ubuntu-24.04", networks: ["tenant"], keyPair: "ops" };
  const { status, stdout, stderr } = await demo(
    inventory(
      ...[
        ["hetznerRobot", "robot"],
        ["ironic", "rack"],
        ["hetznerCloud", "cloud"],
        ["openstack", "nova"],
      ].map((it) => account(...it)),
      ["Host", "a", { provider: "robot", hetznerRobot }],
      ["Host", "b", { provider: "rack", state: "Available", ironic }],
      ["Host", "c", { provider: "cloud", userData: { secretRef: { name: "boot", key: "user-data" } }, hetznerCloud }],
      ["Host", "d", { provider: "nova", openstack }],
    ),
  );
  expect([stdout, stderr, status, sockets]).toEqual([expect.stringContaining("hrobot://1234567"), "", 0, []]);
});

test("an inventory that does not converge fails the demo, with the reason", async () => {
  const hetznerCloud = { serverType: "cx999", image: "debian-13", location: "hel1" };
  const { status, stdout } = await demo(
    inventory(account("hetznerCloud", "cloud"), ["Host", "a", { provider: "cloud", hetznerCloud }]),
  );
  expect([status, stdout]).toEqual([1, expect.stringMatching(/unknown server.*NOT MET It converges/s)]);
});

test("a Git URL, an invalid inventory and an unknown scenario are refused", async () => {
  expect(await demo("http://127.0.0.1:1/fleet.git")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("clone"),
  });
  expect(await demo(inventory(["Host", "a", {}]))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("fleet.yaml:1"),
  });
  expect(await hostwright(["demo", "--scenario", "other"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("blind-lookup"),
  });
});
