import type { Goal } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { contentOf } from "./assess.ts";
import { Node } from "./bodies.ts";
import { configurationDigest } from "./configuration.ts";
import type { IronicPursuit } from "./moves.ts";
import { nextMove } from "./next-move.ts";
import { serverOf } from "./node.ts";
import { extraOf } from "./notes.ts";
import { preflight } from "./preflight.ts";
import type { IronicSpec } from "./schema.ts";
import { accessDigest, setupDigest } from "./settings.ts";
import { itemsOf, keysOf } from "./standing.ts";
import { scopeDigest } from "./wipe-scope.ts";

const start = Date.UTC(2027, 0, 1);
const mark = { format: 1, fleet: "prod", host: "web", token: "t1" };
const image = { url: "http://127.0.0.1/os.qcow2", checksum: "5a".repeat(32) };
const plain = { driver: "redfish", bootMac: "52:54:00:00:00:01", image };
const notes = { access: accessDigest(plain), setup: setupDigest(plain), cleans: scopeDigest(plain) };

function pursuit(goal: Goal, state: string, node: Partial<Node> = {}, spec: Partial<IronicSpec> = {}): IronicPursuit {
  const server = serverOf({
    ...Object.fromEntries(Node.required.map((field) => [field, null])),
    maintenance: false,
    protected: false,
    uuid: "n1",
    driver: "redfish",
    inspect_interface: "agent",
    last_error: /failed|error/.test(state) ? "it broke" : null,
    provision_state: state,
    target_provision_state: state.startsWith("clean") ? "available" : null,
    provision_updated_at: new Date(start).toISOString(),
    power_state: "power off",
    automated_clean: true,
    extra: extraOf(mark, notes),
    ...node,
  });
  const host = { name: "web", hostname: "web", fleet: "prod", spec: { ...plain, ...spec }, common: { provider: "p" } };
  return {
    goal,
    host,
    server,
    mark,
    memory: undefined,
    secretsDigest: "",
    startedAt: start,
    now: start,
    nodeReady: false,
  };
}

/** A step is given by its kind, with "!" if a failure is counted first. */
function brief(given: IronicPursuit) {
  const move = nextMove(given);
  return move.kind === "step" ? move.step.kind + (move.after ? "!" : "") : move.kind;
}

const goals = ["verify", "inspect", "adopt", "install", "wipe", "release", "abandon"] as const;
const inService = "installed done readInventory done done undeploy blocked remove";

describe("the state table", () => {
  test.each([
    ["enroll", "unknown manage manage manage manage manage remove remove"],
    ["verifying", "unknown wait wait wait wait wait wait wait"],
    ["manageable", "unknown done inspect adopt provide provide remove remove"],
    ["available", "clean done manage blocked deploy done remove remove"],
    ["active", inService],
    ["rescue", inService],
    ["inspect failed", "unknown done inspect! manage manage manage remove remove"],
    ["adopt failed", "unknown done manage adopt! manage manage remove remove"],
    ["clean failed", "dirty done manage blocked manage! manage! manage! remove"],
    ["deploy failed", "unknown done readInventory blocked undeploy! undeploy! undeploy! remove"],
    ["error", "unknown done readInventory blocked undeploy! undeploy! undeploy! remove"],
    ["wait call-back", "unknown done wait wait wait undeploy wait wait"],
    ...["rescue failed", "unrescue failed", "service failed"].map((state) => [state, inService]),
    ...["inspecting", "inspect wait", "adopting", "deleting", "deploying", "deploy hold"].map((state) => [
      state,
      "unknown done wait wait wait wait wait wait",
    ]),
    ...["cleaning", "clean wait", "clean hold"].map((state) => [state, "dirty done wait wait wait wait wait wait"]),
    ...["rescuing", "rescue wait", "unrescuing", "servicing", "service wait", "service hold"].map((state) => [
      state,
      "installed done wait wait wait wait wait wait",
    ]),
    ["levitating", "unknown wait wait wait wait wait wait wait"],
  ])("%s: its content, then the move for each goal", (state = "", expected) => {
    const moves = goals.map((goal) => brief(pursuit(goal, state)));
    expect([contentOf(pursuit("verify", state)), ...moves].join(" ")).toBe(expected);
  });

  const failedStep = "Node n1 failed step erase_devices: no disk";
  const maintenance = { maintenance: true, fault: "clean failure", maintenance_reason: failedStep };
  const on = { power_state: "power on" };
  const powerFailed = { ...on, last_error: "Failed to change power state to 'power off': timeout" };
  const skipping = { properties: { skip_block_devices: [{ serial: "X" }] } };

  test.each<[string, IronicPursuit, string]>([
    ["a failed verification", pursuit("verify", "enroll", { last_error: "no route" }), "manage!"],
    ["a lock", pursuit("install", "manageable", { reservation: "c1" }), "wait"],
    ["Ironic's maintenance", pursuit("wipe", "clean failed", maintenance), "manage!"],
    ["a person's maintenance", pursuit("wipe", "active", { maintenance: true }), "wait"],
    [
      "a person's reason over Ironic's",
      pursuit("abandon", "clean failed", { ...maintenance, maintenance_reason: "RMA" }),
      "wait",
    ],
    ["a machine left on by a failed clean", pursuit("wipe", "clean failed", on), "quarantine"],
    [
      "an earlier attempt's failed deploy",
      { ...pursuit("install", "deploy failed"), mark: { ...mark, token: "t2" } },
      "undeploy",
    ],
    ["cleaning that was turned off", pursuit("install", "available", { automated_clean: false }), "manage"],
    ["cleaning that we never asked for", pursuit("wipe", "available", { extra: extraOf(mark, {}) }), "manage"],
    ["a wipe of another scope", pursuit("wipe", "available", {}, { wipe: { keep: [{ wwn: "0x1" }] } }), "manage"],
    ["a person's list of disks to skip", pursuit("wipe", "active", skipping), "blocked"],
    ["that list, overruled", pursuit("wipe", "active", skipping, { wipe: { keep: [] } }), "undeploy"],
    ["a stranger's system", pursuit("install", "active", { extra: {} }), "undeploy"],
    ["the same, once marked", pursuit("install", "active", { extra: extraOf(mark, { foreign: "true" }) }), "undeploy"],
    ["a stranger's node", pursuit("release", "available", { extra: {} }), "done"],
    ["a half-wiped machine", pursuit("adopt", "manageable", { extra: extraOf(mark, { round: "2" }) }), "blocked"],
    ["a retired node", pursuit("wipe", "manageable", { retired: true }), "blocked"],
    ["another boot mode", pursuit("install", "available", {}, { bootMode: "BIOS" }), "manage"],
    ["no image", pursuit("install", "manageable", {}, { image: undefined }), "blocked"],
    ["a machine that is on", pursuit("release", "available", on), "powerOff"],
    ["one that stays on", pursuit("release", "available", powerFailed), "powerOff!"],
    ["the same, given up", pursuit("abandon", "error", powerFailed), "remove"],
    ["vague root hints", pursuit("install", "manageable", {}, { rootDevice: { rotational: false } }), "inspect"],
    ["exact root hints", pursuit("install", "manageable", {}, { rootDevice: { wwn: "0x1" } }), "provide"],
    ["RAID on a clean machine", pursuit("install", "available", {}, { raid: { volumes: [] } }), "manage"],
    ["RAID on a host that is going", pursuit("wipe", "manageable", {}, { raid: { volumes: [] } }), "provide"],
  ])("%s", (_name, given, expected) => expect(brief(given)).toBe(expected));

  test("a manual clean counts only if nothing says that it failed", () => {
    const spec = { bios: { Turbo: "Off" } };
    const at = (round: string, node = {}) =>
      pursuit("install", "manageable", { extra: extraOf(mark, { round }), ...node }, spec);
    const ledger = { known: keysOf(itemsOf(spec)) };
    const memory = { configured: configurationDigest(at("1").host.spec, at("1").server.details), ledger };
    const moves = [at("1"), at("2"), at("1", { last_error: failedStep })].map((given) => brief({ ...given, memory }));
    expect(moves).toEqual(["provide", "configure", "configure"]);
  });

  test.each([
    ["just after a verb", 0, 0, 100],
    ["half a minute in", 30_000, 0, 3000],
    ["an hour in", 3_600_000, 0, 10_000],
    ["when Ironic's clock is an hour behind", 0, -3_600_000, 100],
    ["a minute in, when it is an hour ahead", 60_000, 3_600_000, 600],
  ])("polling %s", (_name, elapsed, skew, pollMs) => {
    const given = pursuit("install", "deploying", { provision_updated_at: new Date(start + skew).toISOString() });
    expect(nextMove({ ...given, now: start + elapsed })).toMatchObject({ kind: "wait", pollMs });
  });
});

describe("data that nobody gave up", () => {
  const manual = { target_provision_state: "manageable" };

  test.each([
    ["a person's manual clean", pursuit("verify", "clean wait", manual)],
    ["one that failed", pursuit("verify", "clean failed", manual)],
    ["a teardown with cleaning turned off", pursuit("verify", "available", { automated_clean: false })],
    [
      "the same, made manageable",
      pursuit("verify", "manageable", { automated_clean: false, extra: extraOf(mark, { round: "1" }) }),
    ],
    [
      "a disk that wipes have kept so far",
      pursuit(
        "verify",
        "available",
        { properties: { skip_block_devices: [{ wwn: "s== 0x1" }] } },
        { wipe: { keep: [] } },
      ),
    ],
  ])("%s is unknown", (_name, given) => expect(contentOf(given)).toBe("unknown"));
});

describe("a node is set aside", () => {
  const setAside = (state, node = {}) => pursuit("verify", state, node).server.setAside;
  const powerFailure = {
    maintenance: true,
    fault: "power failure",
    maintenance_reason: "During sync_power_state, max",
  };

  test.each(["rescue", "rescue wait", "rescue failed", "unrescuing", "servicing", "service failed"])("in %s", (state) =>
    expect(setAside(state)).toBe(`the node is in "${state}"`),
  );

  test("when another scheduler has taken it while it was free", () => {
    const taken = { instance_uuid: "i1" };
    expect([setAside("available", taken), setAside("active", taken)]).toEqual([
      expect.stringContaining("i1"),
      undefined,
    ]);
  });

  test("by a person's maintenance, and not by Ironic's", () => {
    expect(setAside("active", { ...powerFailure, maintenance_reason: "RMA" })).toBe("the node is in maintenance: RMA");
    expect(setAside("clean failed", { maintenance: true })).toContain("no reason was given");
    const cleanFailure = { maintenance: true, fault: "clean failure", maintenance_reason: "Anything" };
    expect([setAside("active"), setAside("active", powerFailure), setAside("clean failed", cleanFailure)]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });
});

describe("before a running system is touched", () => {
  const memory = {
    hardware: {
      disks: [
        { name: "/dev/sda", wwn: "0xa", serial: "A" },
        { name: "/dev/sdb", wwn: "0xb", serial: "B" },
      ],
    },
  };
  const root = { rootDevice: { serial: "A" } };

  test.each([
    ["no image", { ...root, image: undefined }, {}, /no image/, undefined],
    ["a hint that matches nothing", { rootDevice: { serial: "C" } }, {}, /no disk matches rootDevice/, undefined],
    ["no hint among two disks", {}, {}, /2 disks could be/, undefined],
    ["a hint for a volume to come", { rootDevice: { serial: "C" }, raid: { volumes: [] } }, {}, undefined, undefined],
    ["a kept disk that is not there", { ...root, wipe: { keep: [{ wwn: "0xc" }] } }, {}, /0xc of wipe.keep/, /0xc/],
    [
      "the same, to be looked for afresh",
      { ...root, wipe: { keep: [{ wwn: "0xc" }], inspect: true } },
      {},
      undefined,
      undefined,
    ],
    [
      "hardware RAID without the means",
      { raid: { volumes: [{ level: 1 }] } },
      { raid_interface: "no-raid" },
      /is no-raid/,
      undefined,
    ],
    [
      "BIOS settings without the means",
      { ...root, bios: { Turbo: "Off" } },
      { bios_interface: "no-bios" },
      /is no-bios/,
      undefined,
    ],
    ["a retired node", root, { retired: true }, /retired/, /retired/],
    ["nothing amiss", { ...root, wipe: { keep: [{ wwn: "0xB" }] } }, {}, undefined, undefined],
  ])("%s", (_name, spec, node, ...expected) => {
    const machine = { ...pursuit("verify", "active", node, spec), memory };
    expect([preflight(machine, "install")?.message, preflight(machine, "wipe")?.message]).toEqual(
      expected.map((words) => words && expect.stringMatching(words)),
    );
  });
});
