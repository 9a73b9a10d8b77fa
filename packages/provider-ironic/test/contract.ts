import { createHttp } from "@hostwright/provider-kit";
import { openGate, Rig, unwrap } from "@hostwright/testkit";
import { describe, expect, test } from "vitest";
import { classify } from "../src/errors.ts";
import { ironic } from "../src/index.ts";
import type { Site } from "./site.ts";

const image = { url: "http://127.0.0.1/first.qcow2", checksum: "5a".repeat(32) };
let machines = 0;

/** A new machine and its Host, with a session of their own. */
export async function scene(site: Site, block = {}, common = {}) {
  const n = ++machines;
  const mac = `52:54:00:00:01:${n.toString(16).padStart(2, "0")}`;
  const secrets = { bmc: { address: "127.0.0.1:6230\n", username: "admin\n", password: "first-bmc-password\r\n" } };
  const connect = () => Rig.connect(ironic(), { ...site.connection, secrets });
  const rig = await connect();
  const host = rig.host(`host-${n}`, { driver: "fake-hardware", bootMac: mac, image, ...block }, common);
  // Tests run side by side, and each polling the whole listing would keep a real Ironic busy.
  const findByListing = rig.find.bind(rig);
  rig.find = async (sought) => {
    if (sought.serverId === undefined) return findByListing(sought);
    const reading = await rig.read(sought.serverId);
    return reading.kind === "present" ? reading.server : undefined;
  };
  const http = createHttp(
    { ...site.connection, clock: rig.clock, settings: undefined, gate: openGate, requestTimeoutMs: 60_000 },
    { baseUrl: `${site.connection.secret.endpoint}/v1`, sensitive: [], classify },
  );
  const { username, password } = site.connection.secret;
  const headers = {
    authorization: `Basic ${btoa(`${username}:${password}`)}`,
    "x-openstack-ironic-api-version": "1.81",
  };

  /** A request as a person would make it. */
  function attempt(line: string, json?: unknown) {
    const [method, path = ""] = line.split(" ") as ["GET", string];
    return http.send(
      { operation: line, method, path, json, headers },
      (reply) => (reply.json ?? {}) as Record<string, unknown>,
    );
  }
  const byHand = async (line: string, json?: unknown) => unwrap(await attempt(line, json));
  const at = (status: string) =>
    rig.until(host, (shown) => shown.status === status && !(shown.details as { lockedBy?: string }).lockedBy);

  /** Somebody else's node for this machine, which has never been cleaned. */
  async function stranger(name: string, ...verbs: [verb: string, state: string][]) {
    const extra = { "their/key": "kept" };
    const { uuid } = await byHand("POST /nodes", { name, driver: "fake-hardware", automated_clean: false, extra });
    await byHand("POST /ports", { node_uuid: uuid, address: mac });
    host.serverId = String(uuid);
    for (const [target, state] of verbs) {
      await byHand(`PUT /nodes/${uuid}/states/provision`, { target });
      await at(state);
    }
    return String(uuid);
  }

  /** The message of the first wait on the way to a goal. */
  async function firstWait(goal: "install" | "wipe") {
    let message: string | undefined;
    const stop = new Error("waiting");
    const onMove = (move: { kind: string; message?: string }) => {
      message = move.message;
      throw stop;
    };
    await expect(rig.pursue(host, goal, { onMove })).rejects.toBe(stop);
    return message;
  }

  return { rig, host, mac, secrets, connect, attempt, byHand, at, stranger, firstWait, did: () => site.did(mac) };
}

const manage: [string, string] = ["manage", "manageable"];

/** What must hold on real Ironic and on its simulator alike. */
export function contract(site: Site): void {
  describe("the life of a host", () => {
    test("it is cleaned, deployed, powered, wiped and removed", async () => {
      const { rig, host, mac, did } = await scene(site);
      const server = await rig.provision(host);
      expect(server).toMatchObject({
        status: "active",
        power: "on",
        providerID: `ironic://${server.id}`,
        mark: host.mark,
      });
      expect(did()).toEqual(["clean", "deploy"]);
      host.common = { powered: false };
      await rig.converge(host);
      expect(site.powered(mac)).toBe(false);
      await rig.destroy(host);
      expect(did()).toEqual(["clean", "deploy", "clean"]);
      expect(await rig.read(server.id)).toEqual({ kind: "gone" });
    });

    test("an enrolment that stopped before its port heals, and can be repeated", async () => {
      const { rig, host, mac, connect, byHand } = await scene(site, { ports: [{ mac: "52:54:00:00:02:01" }] });
      const gate = {
        ...openGate,
        admit: ({ operation }: { operation: string }) =>
          operation === "create port" ? ({ class: "Transient", operation, message: "stopped" } as const) : undefined,
      };
      await (await Rig.connect(ironic(), { ...site.connection, gate })).create(host);
      const { id } = await rig.until(host);
      expect(await byHand(`GET /ports?node_uuid=${id}`)).toEqual({ ports: [] });
      expect(await (await connect()).create(host)).toMatchObject({ kind: "accepted", server: { id } });
      await rig.reach(host, "verify");
      expect(await byHand(`GET /ports?node_uuid=${id}`)).toMatchObject({
        ports: [{ address: mac }, { address: "52:54:00:00:02:01" }],
      });
    });

    test("a rotated BMC password reaches a running node", async () => {
      const { rig, host, mac, secrets, did } = await scene(site, { bmcSecretRef: { name: "bmc" } });
      site.setBmcPassword(mac, "first-bmc-password");
      await rig.provision(host);
      site.setBmcPassword(mac, "second-bmc-password");
      secrets.bmc.password = "second-bmc-password";
      expect(rig.diff(host, await rig.until(host))).toMatchObject([{ field: "bmcSecretRef", effect: "inPlace" }]);
      host.common = { powered: false };
      await rig.converge(host);
      expect([site.powered(mac), did()]).toEqual([false, ["clean", "deploy"]]);
    });

    test("a port or a setting that is taken out leaves a running node, and a person's stay", async () => {
      const block = {
        bmcSecretRef: { name: "bmc" },
        driverInfo: { fast_track: false },
        ports: [{ mac: "52:54:00:00:04:01" }],
      };
      const { rig, host, mac, secrets, byHand } = await scene(site, block);
      secrets.bmc["driverInfo.redfish_verify_ca"] = "false";
      const { id } = await rig.provision(host);
      await byHand(`PATCH /nodes/${id}`, [{ op: "add", path: "/driver_info/theirs", value: "kept" }]);
      await byHand("POST /ports", { node_uuid: id, address: "52:54:00:00:04:02" });
      delete secrets.bmc["driverInfo.redfish_verify_ca"];
      host.block = { ...host.block, driverInfo: undefined, ports: undefined };
      await rig.converge(host);
      const keys = Object.keys((await byHand(`GET /nodes/${id}`)).driver_info);
      expect(keys.filter((key) => !key.startsWith("fake_hardware"))).toEqual(["theirs"]);
      expect(await byHand(`GET /ports?node_uuid=${id}`)).toMatchObject({
        ports: [{ address: mac }, { address: "52:54:00:00:04:02" }],
      });
    });

    test("a login for basic authentication may come in clouds.yaml", async () => {
      const { endpoint, ...auth } = site.connection.secret;
      const secret = {
        "clouds.yaml": JSON.stringify({ clouds: { rack: { auth_type: "http_basic", endpoint, auth } } }),
      };
      const rig = await Rig.connect(ironic(), { ...site.connection, secret });
      expect(await rig.session.list()).toMatchObject({ ok: true });
    });

    test("a deploy that waits for its agent is cut short by a wipe", async () => {
      const { rig, host, mac, at } = await scene(site);
      site.script(mac, "deploy", "wait");
      await expect(
        rig.pursue(host, "install", { onMove: (_move, { status }) => expect(status).not.toBe("wait call-back") }),
      ).rejects.toThrow();
      await at("wait call-back");
      await rig.reach(host, "wipe");
      expect(rig.assess(host, await rig.until(host)).content).toBe("clean");
    });
  });

  describe("failures show Ironic's words, and pass once their cause is gone", () => {
    test.each([
      ["verify", "enroll", {}],
      ["inspect", "inspect failed", { inspect: true }],
      ["configure", "clean failed", { raid: { volumes: [{ level: 1 }] }, bios: { Turbo: "Off" } }],
      ["clean", "clean failed", {}],
      ["deploy", "deploy failed", {}],
    ] as const)("a failed %s step", async (step, status, block) => {
      const { rig, host, mac, at } = await scene(site, block);
      site.script(mac, step, "fail");
      const { end, faults } = await rig.pursue(host, "install", { tolerate: 1 });
      const failure = { class: "OperationFailed", message: expect.stringContaining(`scripted ${step} failure`) };
      expect({ end, faults }).toMatchObject({ end: "failed", faults: [failure, failure] });
      const failed = await at(status);
      expect(failed.state).toBe("failed");
      expect(rig.assess(host, failed).content).not.toBe("clean");
      expect(site.powered(mac)).toBe(false);

      site.script(mac, step, undefined);
      const { steps } = await rig.reach(host, "install", { tolerate: 1 });
      expect(steps.includes("applying RAID and BIOS settings")).toBe(step === "configure");
      expect((await at("active")).notice).toBeUndefined();
    });

    test("a failed teardown", async () => {
      const { rig, host, mac, at } = await scene(site);
      await rig.provision(host);
      site.script(mac, "teardown", "fail");
      expect((await rig.pursue(host, "wipe")).faults[0]?.message).toBe(
        "Failed to tear down: scripted teardown failure",
      );
      await at("error");
      site.script(mac, "teardown", undefined);
      await rig.reach(host, "wipe", { tolerate: 1 });
      expect(rig.assess(host, await at("available")).content).toBe("clean");
    });

    test("a failed adoption", async () => {
      const { rig, host, mac, did } = await scene(site);
      site.script(mac, "adopt", "fail");
      expect((await rig.pursue(host, "adopt")).faults[0]?.message).toContain("scripted adopt failure");
      site.script(mac, "adopt", undefined);
      await rig.reach(host, "adopt", { tolerate: 1 });
      expect(did()).toEqual([]);
    });

    test("a failed change of power", async () => {
      const { rig, host, mac } = await scene(site);
      await rig.provision(host);
      site.script(mac, "power", "fail");
      host.common = { powered: false };
      await expect(rig.converge(host)).rejects.toThrow(/OperationFailed.*scripted power failure/);
    });

    test.each([
      ["obeys", undefined, { kind: "accepted" }],
      ["ignores the request", "shutdown", { kind: "accepted" }],
      ["has a broken BMC", "power", { kind: "failed", fault: { message: expect.stringContaining("by 'rebooting'") } }],
    ] as const)("the reboot of a system that %s", async (_name, failing, outcome) => {
      const { rig, host, mac } = await scene(site);
      const server = await rig.provision(host);
      if (failing) site.script(mac, failing, "fail");
      const sent = [];
      const end = await rig.repeat(
        () => "the reboot",
        async () => {
          const next = rig.remember(host, await rig.session.reboot(rig.serverTask(host, server)));
          sent.push(host.memory?.reboot?.target);
          return next.kind === "waiting" ? rig.wait(next.retryMs) : next;
        },
      );
      expect(end).toMatchObject(outcome);
      expect([...new Set(sent)]).toEqual(["soft rebooting", ...(failing ? ["rebooting"] : []), undefined]);
    });

    test("a driver or an interface that Ironic lacks is known before a running node is touched", async () => {
      const { rig, host } = await scene(site);
      const verify = (block) => rig.session.verify({ ...host.subject, spec: { ...host.block, ...block } });
      const refused = (words) => ({ fault: { class: "InvalidSpec", message: expect.stringContaining(words) } });
      expect(await verify({})).toMatchObject({ ok: true });
      expect(await verify({ driver: "imaginary" })).toMatchObject(refused("imaginary"));
      expect(await verify({ interfaces: { inspect: "psychic" } })).toMatchObject(
        refused("no inspect interface psychic"),
      );
    });

    test("a held lock is a wait", async () => {
      const { rig, host, mac, byHand, firstWait } = await scene(site);
      const server = await rig.provision(host);
      site.script(mac, "power", "hold");
      await byHand(`PUT /nodes/${server.id}/states/power`, { target: "power off" });
      const locked = expect.stringContaining("is locked by host");
      expect(await firstWait("wipe")).toEqual(locked);
      expect(await rig.session.power(rig.serverTask(host, server), false)).toMatchObject({
        kind: "waiting",
        message: locked,
      });
      site.script(mac, "power", undefined);
      await rig.reach(host, "wipe");
    });

    test("a person's maintenance stays, even over Ironic's own", async () => {
      const { rig, host, mac, byHand, at, firstWait } = await scene(site);
      site.script(mac, "clean", "fail");
      await rig.pursue(host, "wipe");
      site.script(mac, "clean", undefined);
      const { id } = await at("clean failed");
      await byHand(`PUT /nodes/${id}/maintenance`, { reason: "swapping a disk" });
      expect(await firstWait("wipe")).toBe("the node is in maintenance: swapping a disk");
      await byHand(`DELETE /nodes/${id}/maintenance`);
      await rig.reach(host, "wipe", { tolerate: 1 });
    });

    test("a recovery that was chosen before a person took the node over is not carried out", async () => {
      const { rig, host, mac, byHand, at } = await scene(site);
      site.script(mac, "clean", "fail");
      let recovery: unknown;
      await rig.pursue(host, "wipe", { onMove: (move) => (recovery = move.kind === "step" && move.step) });
      const listed = await at("clean failed");
      await byHand(`PUT /nodes/${listed.id}/maintenance`, { reason: "swapping a disk" });
      expect(await rig.physical.perform(rig.serverTask(host, listed), recovery)).toMatchObject({ kind: "waiting" });
      expect((await at("clean failed")).notice).toContain("swapping a disk");
    });

    test.each(["clean", "teardown"] as const)("a host whose %s keeps failing is abandoned, off", async (step) => {
      const { rig, host, mac } = await scene(site);
      const { id } = await rig.provision(host);
      site.script(mac, step, "fail");
      expect((await rig.pursue(host, "wipe")).end).toBe("failed");
      await rig.reach(host, "abandon");
      expect([await rig.read(id), site.powered(mac)]).toEqual([{ kind: "gone" }, false]);
    });

    test("a node whose BMC never answered is abandoned, and its machine is not touched", async () => {
      const { rig, host, mac, did } = await scene(site);
      site.script(mac, "verify", "fail");
      site.script(mac, "power", "fail");
      expect((await rig.pursue(host, "wipe")).end).toBe("failed");
      const id = String(host.serverId);
      expect((await rig.reach(host, "abandon")).steps).toEqual(["removing the node from Ironic"]);
      expect([await rig.read(id), did()]).toEqual([{ kind: "gone" }, []]);
    });

    test("an unknown driver is the Host's fault", async () => {
      const { rig, host } = await scene(site, { driver: "imaginary" });
      expect(await rig.create(host)).toMatchObject({ kind: "failed", fault: { class: "InvalidSpec" } });
    });

    test("a wrong password is the account's fault", async () => {
      const secret = { ...site.connection.secret, password: "not-the-password" };
      const rig = await Rig.connect(ironic(), { ...site.connection, secret });
      expect(await rig.session.list()).toMatchObject({ ok: false, fault: { class: "Credentials", status: 401 } });
    });
  });

  describe("other people's nodes", () => {
    test("one with our MAC address is a conflict, and nothing is enrolled", async () => {
      const { rig, host, stranger } = await scene(site);
      const id = await stranger("theirs-by-mac");
      const fault = { class: "Conflict", message: expect.stringContaining(id) };
      expect(await rig.create(host)).toMatchObject({ kind: "failed", fault });
      expect((await rig.list()).filter(({ name }) => name === host.name)).toEqual([]);
    });

    test("one with our name is a conflict", async () => {
      const { rig, host, byHand } = await scene(site);
      await byHand("POST /nodes", { name: host.name, driver: "fake-hardware" });
      const fault = { class: "Conflict", message: `A node with name ${host.name} already exists.` };
      expect(await rig.create(host)).toMatchObject({ kind: "failed", fault });
    });

    test("an active one is found by its MAC address, adopted as it is, and later really wiped", async () => {
      const { rig, host, stranger, byHand, did } = await scene(site, { image: undefined }, { adopt: {} });
      const id = await stranger("theirs-active", manage, ["adopt", "active"]);
      expect(await rig.create(host)).toMatchObject({ kind: "accepted", server: { id } });
      await rig.reach(host, "adopt");
      expect(did()).toEqual([]);
      await rig.reach(host, "wipe");
      expect(did()).toEqual(["clean"]);
      await rig.act(host, (task) => rig.session.unmark(task));
      expect((await byHand(`GET /nodes/${id}`)).extra).toEqual({ "their/key": "kept" });
    });

    test("an available one that was never cleaned is not clean, whatever automated_clean says now", async () => {
      const { rig, host, stranger, byHand, did } = await scene(site);
      const id = await stranger("theirs-available", manage, ["provide", "available"]);
      await byHand(`PATCH /nodes/${id}`, [{ op: "add", path: "/automated_clean", value: true }]);
      await rig.act(host, (task) => rig.session.mark(task));
      expect(rig.assess(host, await rig.until(host)).content).toBe("unknown");
      await rig.reach(host, "install");
      expect(did()).toEqual(["clean", "deploy"]);
    });

    test("a protected one is not torn down", async () => {
      const { rig, host, byHand, attempt } = await scene(site);
      const { id } = await rig.provision(host);
      await byHand(`PATCH /nodes/${id}`, [{ op: "add", path: "/protected", value: true }]);
      expect(await rig.pursue(host, "wipe")).toMatchObject({ end: "blocked", faults: [{ class: "Conflict" }] });
      const refusal = await attempt(`PUT /nodes/${id}/states/provision`, { target: "deleted" });
      expect(refusal).toMatchObject({ fault: { class: "Conflict", code: "NodeProtected" } });
    });
  });
}

/** Apart from the rest, since it takes every other test's nodes with it. */
export function lostDatabase(site: Site): void {
  test("after Ironic loses its database, a running host is adopted under the same id", async () => {
    const { rig, host, mac, byHand, did } = await scene(site);
    const { id } = await rig.provision(host);
    await site.dropDatabase();
    expect(await rig.read(id)).toEqual({ kind: "gone" });
    await rig.reach(host, "verify");
    const found = await rig.until(host);
    expect([found.power, rig.assess(host, found).content]).toEqual(["on", "unknown"]);
    await rig.reach(host, "adopt");
    expect(await rig.until(host)).toMatchObject({ id, status: "active", power: "on" });
    expect(await byHand(`GET /ports?node_uuid=${id}`)).toMatchObject({ ports: [{ address: mac }] });
    expect(did()).toEqual(["clean", "deploy"]);
  });
}
