import {
  acts,
  because,
  deletion,
  doing,
  foreign,
  gateTable,
  notes,
  passes,
  running,
  sofar,
  waits,
  wipe,
} from "../../../test/gate.ts";
import {
  ago,
  broken,
  failed,
  holding,
  knownNode,
  laterToken,
  now,
  onMetal,
  unmarked,
} from "../../../test/situation.ts";
import { saltFrom } from "../../diff.ts";
import { minute } from "../../duration.ts";
import { disrupt, learnEffect, stateAfter } from "./disrupting.ts";

const learn = ({ context }) => learnEffect(context, context.record.state);
const sent = sofar({ sentAt: ago(1), startedAt: ago(2) });
const unsent = sofar({ sentAt: undefined });
const gone = { server: undefined };
const becomes = (kind, state, more) => ({ state: { kind, ...state }, ...more });
const failing = { record: failed(1) };
const seen = (state) => ({ server: { state } });

// biome-ignore format: a table
gateTable("a delete has taken effect", learn, [deletion, sent, failing], [
  ["once the server is gone", [gone, sofar({ handover: 1 })], becomes("Deleting", { handover: 1 }, { record: { failure: undefined } })],
  ["or going", seen("deleting"), becomes("Deleting")],
  ["and a failed install goes on counting", [gone, { from: { kind: "Installing" } }], { record: { failure: { attempts: 1 } } }],
  ["not while the server stays", {}, passes],
  ["not if it was never sent", [gone, unsent], passes],
  ["and no other request ends so", [gone, doing("reboot")], passes],
]);

const joined = [running({ node: knownNode }), sofar({ machineID: "m1" })];
const laterHash = { server: { mark: { hash: `v2.${saltFrom(onMetal.binding.token)}.0123` } } };

// biome-ignore format: a table
gateTable("a rebuild has taken effect", learn, [deletion, sent, doing("rebuild")], [
  ["once the server is being built", seen("building"), becomes("Installing")],
  ["once a Node has joined anew", { node: {} }, becomes("Installing")],
  ["or the old one shows another machine id", [...joined, { node: { machineID: "m2" } }], becomes("Installing")],
  ["not while it shows the old one", [...joined, { node: { machineID: "m1" } }], passes],
  ["nor while it shows none", [...joined, { node: {} }], passes],
  ["nor if none was noted", [...joined, sofar({ machineID: undefined }), { node: { machineID: "m2" } }], passes],
  ["nor while there is no Node", joined, passes],
  ["long ago, if the mark has its hash", [laterHash, unsent], becomes("InService", {}, { event: "Bound" })],
  ["but not under another token", [laterHash, { from: { binding: { token: laterToken } } }], passes],
  ["nor before it has a token", [laterHash, sofar({ startedAt: undefined })], passes],
  ["nor without a mark", { server: unmarked }, passes],
  ["and that hash says nothing of a reboot", [laterHash, doing("reboot")], passes],
  ["nor does a server that is being built", [seen("building"), doing("reboot")], passes],
]);

const shows = (content) => ({ server: holding(content) });
const clean = { from: { kind: "Clean", system: undefined } };
const inspecting = [clean, doing("inspect"), shows("unknown")];
const serviced = (stage) => [
  doing("service"),
  { server: { service: { stage, keys: [] } } },
  running({ reboot: "Request" }),
  failing,
];

// biome-ignore format: a table
gateTable("on a machine", learn, [wipe, sent], [
  ["a wipe has begun once the system is being torn down", shows("unknown"), becomes("Wiping", { since: ago(2) })],
  ["not while it runs", {}, passes],
  ["nor under another token", [shows("unknown"), { server: { mark: { token: laterToken } } }], passes],
  ["nor without a mark", [shows("unknown"), { server: unmarked }], passes],
  ["nor on a machine that was unknown before", [shows("unknown"), foreign], passes],
  ["an install has once the disks are given up", [foreign, doing("install"), shows("dirty")], becomes("Installing")],
  ["a reboot gives up nothing", [doing("reboot"), shows("dirty")], passes],
  ["one that is unenrolled is let go once it is unlisted", [gone, doing("unenrol")], becomes("Unbound")],
  ["a clean one that is inspected is remembered as empty", inspecting, becomes("Disrupting", { from: { kind: "Foreign", wasEmpty: true } })],
  ["not while it shows as clean", [...inspecting, shows("clean")], passes],
  ["nor if it shows a system", [...inspecting, shows("installed")], passes],
  ["nor before the inspection", [...inspecting, sofar({ startedAt: undefined })], passes],
  ["nor if it was unknown", [...inspecting, foreign], passes],
  ["nor once it is unlisted", [...inspecting, gone], passes],
  ["a service that is under way is followed from InService, and stands for a reboot", serviced("underWay"),
    becomes("InService", { outage: { servicing: true }, system: { reboot: undefined } }, { record: { failure: undefined } })],
  ["not one that has failed", serviced("failed"), passes],
  ["nor one that has not shown", doing("service"), passes],
  ["nor another's", [...serviced("underWay"), doing("reboot")], passes],
]);

const down = (reboot) => ({
  outage: { cause: "WantedAbsent", since: now },
  system: { passedCheck: undefined, reboot },
});
const untouched = { outage: undefined, system: { passedCheck: true, reboot: "Request" } };

// biome-ignore format: a table
gateTable("what is left of a disruption", ({ context }) => stateAfter(context, context.record.state), [deletion, sent, running({ passedCheck: true, reboot: "Request" })], [
  ["nothing if it was not sent", [doing("reboot"), unsent], untouched],
  ["nothing of a delete that never arrived", {}, untouched],
  ["nothing out of service", [doing("powerOff"), { from: { kind: "Clean" } }], untouched],
  ["the outage of a reboot, which is not repeated", doing("reboot"), down(undefined)],
  ...["resize", "powerOff", "service"].map((operation) => [`the outage of a ${operation}`, doing(operation), down("Request")]),
  ["the doubt about a rebuild", doing("rebuild"), { system: { installed: { hash: "rebuilding" } } }],
]);

const towards =
  (changes) =>
  ({ context, disruption: { verb, cause, operation }, diff }) =>
    disrupt(context, context.record.state, { verb, cause, operation, ...changes }, diff);
const withdrawn = becomes("InService", {}, { record: { failure: undefined } });
const sentAgo = (ms) => sofar({ sentAt: ago(ms) });

// biome-ignore format: a table
gateTable("a disruption that is no longer wanted", towards({ operation: undefined }), [deletion, failing], [
  ["ends with its failures", {}, withdrawn],
  ["leaves those of an install", { from: { kind: "Installing" } }, { record: { failure: { attempts: 1 } } }],
  ["waits two minutes for a delete to show", sentAgo(2 * minute - 1), waits("Busy")],
  ["and for a rebuild", [sentAgo(minute), doing("rebuild")], waits("Busy", { message: /was sent before/ })],
  ["and no longer", sentAgo(2 * minute), withdrawn],
  ["waits for another request while the server is busy", [sentAgo(5 * minute), doing("service"), seen("busy")], waits("Busy", { message: /shut down/ })],
  ["and not otherwise", [sentAgo(1), doing("reboot")], withdrawn],
  ["ends also if format 1 did not name its operation", sofar({ provisional: true }), withdrawn],
]);

for (const [field, value] of Object.entries({ verb: "replace", cause: "Request", operation: "rebuild" }))
  gateTable(`a disruption whose ${field} has changed`, towards({ [field]: value }), deletion, [
    ["ends", {}, withdrawn],
  ]);

// biome-ignore format: a table
gateTable("a disruption of format 1", towards({ operation: "rebuild" }), deletion, [
  ["takes the operation that is due", sofar({ provisional: true }), notes({ operation: "rebuild", provisional: undefined })],
]);

const permitted = sofar({ consent: { permittedAt: now } });
const invalid = { ...broken, class: "InvalidSpec" };
const refused = { record: { failure: { fault: invalid, attempts: 1, retryAt: now + minute } } };
const ignored = (message) =>
  becomes(
    "InService",
    { system: { replace: undefined } },
    { event: "RequestIgnored", message, record: { failure: undefined } },
  );
const request = [because("Request", { verb: "replace" }), running({ replace: { cause: "Request" } })];
const noUserData = { spec: { userData: { secretRef: { name: "boot" } } }, missingSecret: "boot" };
const leaving = (leave) => ({ record: { member: { claim: "web", leave: { cause: "Request", ...leave } } } });

// biome-ignore format: a table
gateTable("a request to replace", towards({}), [deletion, permitted, ...request], [
  ["ends when the provider refuses the successor", refused, ignored(/it broke/)],
  ["or its user data is missing", noUserData, ignored(/boot is missing/)],
  ["and with it a member's order", [refused, leaving({ makesRoom: true })], { record: { member: { claim: "web", leave: undefined } } }],
  ["but not once that member has a successor", [refused, leaving({})], waits("Verifying")],
  ["nor for another failure", failing, waits("Verifying")],
  ["nor while its retry runs", [refused, { record: { failure: { retryAt: undefined } } }], acts({ kind: "verify" })],
  ["nor for the failure of the install that it ends", [refused, { from: { kind: "Installing" } }], waits("Verifying")],
  ["nor once it has begun", [refused, sofar({ startedAt: now })], waits("Verifying")],
  ["and a replacement for another cause goes on trying", [refused, because("Outdated")], waits("Verifying")],
  ["so does a reboot", [refused, doing("reboot")], waits("Rebooting")],
]);

const locked = { server: { protection: "it is locked" } };
const shown = (phase) => ({ status: { phase } });

// biome-ignore format: a table
gateTable("while a disruption waits", towards({}), [wipe, locked], [
  ["a host in service shows as Provisioned", shown("Wiping"), waits("Protected", { phase: "Provisioned" })],
  ["another keeps its phase", [foreign, shown("Inspected")], waits("Protected", { phase: "Inspected" })],
  ...["Enrolling", "Available"].map((phase) => [`but not ${phase}`, [foreign, shown(phase)], waits("Protected", { phase: "Pending" })]),
  ["a clean machine stays Available before its service", [clean, shows("clean"), doing("service")], waits("WaitingForOthers", { phase: "Available" })],
  ["a missing secret comes first", { missingSecret: "bmc" }, waits("SecretMissing")],
  ["but not before a drain", [{ missingSecret: "bmc" }, doing("drain")], becomes("InService")],
  ["nor before the machine is unenrolled", [{ missingSecret: "bmc" }, foreign, doing("unenrol")], acts({ kind: "cleared" })],
]);

const stopped = [{ server: { power: "off" }, node: {}, checked: { preflight: now } }, doing("resize")];
const windowed = [
  because("Outdated"),
  doing("reboot"),
  { spec: { windows: [{ schedule: "0 14 * * *", duration: "1h" }] } },
];
const opening = { at: now + 120 * minute };

// biome-ignore format: a table
gateTable("while an update waits", towards({}), deletion, [
  ["a server that was stopped for it is started again", stopped, acts({ kind: "powerOn" })],
  ["not for another operation", [...stopped, doing("reboot")], waits("WaitingForOthers")],
  ["for its window, the host is Ready", windowed, waits("WaitingForWindow", { severity: "ready", until: opening.at })],
  ["and is kept in step", [...windowed, { server: { power: "off" } }], acts({ kind: "powerOn" }, { nextWindow: opening, until: opening.at })],
  ["unless it is to go", [...windowed, { server: { power: "off" }, wanted: { state: "Absent" }, diff: { power: true } }], waits("WaitingForWindow")],
]);
