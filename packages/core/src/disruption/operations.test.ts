import { expect, test } from "vitest";
import {
  acts,
  because,
  deletion,
  doing,
  foreign,
  gateTable,
  notes,
  passes,
  reviewOf,
  running,
  sofar,
  waits,
  wipe,
} from "../../test/gate.ts";
import {
  ago,
  atCloud,
  failed,
  holding,
  inRescue,
  knownNode,
  laterToken,
  merge,
  now,
  onMetal,
} from "../../test/situation.ts";
import { minute, second } from "../duration.ts";
import { isIrrevocable } from "./disruption.ts";
import { operate, startAgain } from "./operations.ts";

/** Every gate is open. */
const open = [sofar({ consent: { permittedAt: now } }), { checked: { preflight: now, drain: now } }];
const asNode = [
  { node: { cordonedByUs: true, bootID: "b1", machineID: "m1" }, outOfCluster: ["web-1"] },
  sofar({ drain: { stage: "drained", since: now } }),
];
const sends = (request, more) => acts({ request }, { writeFirst: true, ...more });
const inState = (state) => ({ state });
const withProgress = (disruption) => inState({ kind: "Disrupting", disruption });
const accepted = (key, times = 1, ms = 0) => ({ record: { sent: { key, at: ago(ms), times } } });
const started = sofar({ startedAt: ago(minute) });
const newer = /^(?!old)/;

// biome-ignore format: a table
gateTable("a delete", operate, [deletion, ...open], [
  ["is in the record before it is sent, and leaves it if it is refused", {},
    sends({ kind: "delete" }, { before: withProgress({ sentAt: now }), refused: withProgress({ sentAt: undefined }), happening: { action: "delete" } })],
  ["notes the Node's boot", asNode, sends({ kind: "delete" }, { before: withProgress({ bootID: "b1", machineID: undefined }) })],
  ["keeps the boot of its first request", [...asNode, sofar({ bootID: "b0", sentAt: ago(1) })],
    sends({ kind: "delete" }, { before: withProgress({ bootID: "b0" }), happening: undefined })],
  ["is not sent twice", accepted("delete"), waits("Deleting")],
]);

const marked = [started, { server: { mark: { hash: "rebuilding" } } }, running({ installed: { hash: "old" } })];
const marks = acts({ kind: "mark" }, { mark: { hash: "rebuilding" } });
const rebuilds = (more) => sends({ kind: "rebuild" }, more);
const installs = {
  kind: "Installing",
  awaitsRebuild: true,
  system: { origin: "installed", hostname: "web-1", installed: { hash: newer } },
};

// biome-ignore format: a table
gateTable("a rebuild", operate, [deletion, ...open, doing("rebuild")], [
  ["begins with a new token", {}, notes({ startedAt: now }, { event: "Provisioning", happening: undefined })],
  ["is in the mark before it is sent", started, marks],
  ["under that token", [...marked, { from: { binding: { token: laterToken } } }], marks],
  ["with the addresses of the new system", [...marked, { wanted: { addresses: [{ address: "10.0.0.1" }] } }], acts({ kind: "mark" })],
  ["marks a server that has no mark", [started, { found: { mark: undefined } }], marks],
  ["is sent then", marked, rebuilds({ inFlight: true, before: withProgress({ sentAt: now }), accepted: { state: installs, staleNode: undefined } })],
  ["is sent to a failed server too", [...marked, { server: { state: "failed" } }], rebuilds()],
  ["waits for a busy one", [...marked, { server: { state: "busy" } }], waits("Rebuilding", { listingAt: now + 30 * second })],
  ["is not repeated for a minute", [...marked, sofar({ sentAt: ago(minute - 1) })], waits("Rebuilding")],
  ["is repeated then", [...marked, sofar({ sentAt: ago(minute) })], rebuilds()],
  ["notes what tells the old system from the new", [...marked, ...asNode, running({ node: knownNode })],
    rebuilds({ before: withProgress({ machineID: "m1" }), accepted: { staleNode: { uid: "n1", bootID: "b1" } } })],
  ["keeps what it noted first", [...marked, ...asNode, running({ node: knownNode }), sofar({ bootID: "b0", machineID: "m0" })],
    rebuilds({ before: withProgress({ machineID: "m0" }), accepted: { staleNode: { bootID: "b0" } } })],
  ["leaves a Node that is gone to be deleted", [...marked, { node: "absent" }, running({ node: knownNode })],
    rebuilds({ accepted: { staleNode: { uid: "n1", bootID: undefined } } })],
]);

const rebooted = (outage) =>
  inState({ kind: "InService", outage, system: { reboot: undefined, passedCheck: undefined } });

// biome-ignore format: a table
gateTable("a reboot", operate, [deletion, ...open, doing("reboot"), because("Request"), running({ reboot: "Request", passedCheck: true })], [
  ["is taken for sent before it is", {}, sends({ kind: "reboot", resumed: false }, {
    before: rebooted({ cause: "Request", since: now, unanswered: true }),
    accepted: rebooted({ cause: "Request", unanswered: undefined }),
    refused: withProgress({ operation: "reboot" }),
  })],
  ["notes the boot that it ends", asNode, sends({ kind: "reboot" }, { accepted: rebooted({ bootID: "b1" }) })],
  ["is resumed once it has begun", sofar({ sentAt: ago(1), bootID: "b0" }), sends({ resumed: true }, { accepted: rebooted({ bootID: "b0" }) })],
]);

const size = { field: "size", from: "small", to: "large", effect: "reboot" };
const tag = { field: "tag", from: "a", to: "b", effect: "inPlace" };
const off = { server: { power: "off" } };
const backingOff = [sofar({ sentAt: ago(1) }), { record: failed(1) }];
const powersOn = acts({ kind: "powerOn" });

// biome-ignore format: a table
gateTable("a resize", operate, [deletion, ...open, doing("resize"), { diff: { inPlace: [tag], resize: [size] } }], [
  ["makes the changes in place too", {}, sends({ kind: "resize", changes: [tag, size] })],
  ["goes on with the server off", [off, sofar({ sentAt: ago(1) })], sends({ kind: "resize" })],
  ["starts the server again once it has failed", [off, ...backingOff], powersOn],
  ["and then waits", backingOff, waits("Updating")],
  ["stops it again when its retry is due", [off, ...backingOff, { record: failed(1, now) }], sends({ kind: "resize" })],
  ["starts none that it has not stopped", [off, { record: failed(1) }], waits("Updating")],
]);

// biome-ignore format: a table
gateTable("a server that a change has left stopped", ({ context }) => startAgain(context), [deletion, off], [
  ["is started", {}, powersOn],
  ["once", accepted("power on"), waits("ChangingPower")],
  ["not if it is to be off", { spec: { powered: false } }, passes],
  ["nor if a person has put it aside", { server: inRescue }, passes],
]);

// biome-ignore format: a table
gateTable("a power-off", operate, [deletion, ...open, doing("powerOff")], [
  ["is sent", {}, sends({ kind: "powerOff" })],
  ["gives the system time", accepted("power off", 1, 30 * second), waits("ChangingPower")],
  ["is sent a second time", accepted("power off", 1, minute), sends({ kind: "powerOff" })],
  ["has failed after that", accepted("power off", 2, minute), { event: "OperationFailed" }],
]);

const steps = (step, more) => acts({ request: { step } }, more);
const unspent = [foreign, { from: { tokenUnspent: true } }];
const sameToken = { state: { from: { binding: { token: onMetal.binding.token } } } };
const otherToken = { state: { from: { binding: { token: new RegExp(`^(?!${atCloud.binding.token})`) } } } };
const byName = { providerCan: { marksByName: true }, server: holding("installed", { unreachable: true }) };
const begins = notes({ startedAt: now });
const built = {
  node: "absent",
  supplies: { needsVersion: true },
  controlPlane: { etcd: {}, goal: {}, offer: { Worker: { version: "v1.34.0" } } },
};

// biome-ignore format: a table
gateTable("a wipe", operate, [wipe, ...open], [
  ["begins with a new token", {}, notes({ startedAt: now }, { ...otherToken, event: "Wiping", happening: undefined })],
  ["chooses no version", built, notes({ kubernetes: undefined })],
  ["is in the history at once if the machine holds nothing", { server: holding("dirty") }, { happening: { action: "wipe" } }],
  ["notes its destructive step first", started, steps("wipe", { before: withProgress({ sentAt: now }) })],
  ["has given up the system once the disks are dirty", [started, { server: holding("dirty") }, running({ node: knownNode })],
    { record: { staleNode: { uid: "n1" } }, state: { kind: "Wiping", since: ago(minute) } }],
  ["where the mark is a name, asks the machine before a reinstall", [byName, sofar({ verb: "replace" })], steps("verify")],
  ...["Roll", "Autoscaler", "Request"].map((cause) => [`and for the cause ${cause}`, [byName, because(cause)], steps("verify")]),
  ["but not for what the inventory says", byName, begins],
  ["and nowhere else", [byName, because("Roll"), { providerCan: { marksByName: false } }], begins],
]);

const lookSince = (review) => {
  const nextMove = ({ startedAt }) => ({ kind: "step", step: startedAt, summary: "" });
  review.context.wanted.provider = { ...review.context.wanted.provider, nextMove };
  review.context.now += 3 * minute;
  return operate(review).attempt.action.request.step;
};

// biome-ignore format: a table
gateTable("what such a machine said", lookSince, [wipe, byName, because("Roll")], [
  ["counts for up to ten minutes", {}, now],
  ["and only since the disruption began", sofar({ since: now + minute }), now + minute],
]);

// biome-ignore format: a table
gateTable("an install", operate, [wipe, ...open, foreign, doing("install")], [
  ["begins with a new token", {}, notes({ startedAt: now }, { ...otherToken, event: "Provisioning" })],
  ["or with that of the enrolment", unspent, sameToken],
  ["chooses its version with it", built, notes({ kubernetes: { version: "v1.34.0" } })],
  ["is under way once the provider shows it done", started,
    { state: { kind: "Installing", since: ago(minute), system: { origin: "installed", startedAt: ago(minute) } } }],
]);

const inspected = [started, { server: holding("unknown", { inspected: true }), record: failed(1) }];
const clean = { from: { kind: "Clean", system: undefined }, server: holding("clean") };

// biome-ignore format: a table
gateTable("an inspection", operate, [wipe, ...open, ...unspent, doing("inspect")], [
  ["begins with a new token, and overwrites nothing", clean, notes({ startedAt: now }, { ...otherToken, happening: undefined })],
  ["notes its destructive step first", started, steps("inspect", { before: withProgress({ sentAt: now }) })],
  ["ends with its token spent", inspected,
    { state: { kind: "Foreign", tokenUnspent: undefined, binding: { inspection: "done" } }, record: { failure: undefined } }],
  ["leaves a clean machine clean", [...inspected, { from: { kind: "Clean" } }], { state: { kind: "Clean" } }],
]);

const serving = (move) => ({
  providerCan: { nextServiceMove: () => ({ kind: "step", step: "flash", summary: "", destructive: true, ...move }) },
});

// biome-ignore format: a table
gateTable("a service", operate, [wipe, ...open, doing("service"), { grants: { serviceTurn: true } }], [
  ["keeps the provider's turn through its step", serving(), steps("flash", { serviceTurn: "has", before: withProgress({ sentAt: now }) })],
  ["notes that an earlier step has failed", serving({ after: failed(1).failure.fault }), { event: "OperationFailed" }],
  ["of a clean machine begins with a token", clean, begins],
  ["and is a wipe", [clean, started], { state: { kind: "Wiping", forService: true, since: ago(minute) } }],
]);

// biome-ignore format: a table
gateTable("what destroys nothing", operate, [wipe, ...open], [
  ["a drain ends in service", doing("drain"), { state: { kind: "InService", drained: true } }],
  ["a release hands the machine back", [clean, doing("release")], { state: { kind: "Deleting", since: now } }],
  ["a machine is unenrolled in spite of its failure", [foreign, doing("unenrol"), { record: failed(1) }],
    steps("abandon", { before: withProgress({ sentAt: now }) })],
  ["and is let go with a warning", [foreign, doing("unenrol"), { record: failed(1), server: { mark: undefined } }],
    { state: { kind: "Unbound", lastToken: onMetal.binding.token }, record: { failure: undefined }, event: "DisksNotWiped", happening: { serverId: "7" } }],
]);

// biome-ignore format: a table
test.each([
  ...["wipe", "install", "inspect", "service", "unenrol"].map((operation) => [operation, "at a cloud", deletion]),
  ...["delete", "rebuild", "service"].map((operation) => [operation, "on a machine that cannot", wipe]),
  ...["drain", "reboot", "rebuild"].map((operation) => [operation, "out of service", merge(deletion, foreign)]),
])("%s is refused %s", (operation, _words, situation) => {
  expect(() => operate(reviewOf(merge(situation, doing(operation))))).toThrow(`cannot ${operation} a host`);
});

// biome-ignore format: a table
gateTable("whether a disruption can no longer be taken back", ({ disruption }) => isIrrevocable(disruption), deletion, [
  ["not after its drain", sofar({ drain: {} }), false],
  ["once a request was sent", sofar({ sentAt: now }), true],
  ["once its member has left etcd", sofar({ leftEtcd: true }), true],
]);
