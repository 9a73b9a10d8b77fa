import {
  acts,
  approved,
  because,
  deletion,
  doing,
  endsHold,
  foreign,
  gateTable,
  heldFor,
  holds,
  lastMoment,
  passes,
  running,
  sofar,
  waits,
} from "../../test/gate.ts";
import { ago, failed, knownNode, now } from "../../test/situation.ts";
import { minute, second } from "../duration.ts";
import {
  founds,
  isOutOfEtcd,
  isOverruled,
  leaveEtcd,
  memberTurn,
  needsMemberTurn,
  precedesCluster,
  quorum,
  upgradeOrder,
} from "./quorum.ts";

const release = (version) => ({ version, settings: "s" });
const both = (version) => ({ ControlPlane: release(version), Worker: release(version) });
const view = (controlPlane) => ({ controlPlane });
/** The members web-1, web-2 and so on, each as it differs from one that is well. Null leaves one out. */
const etcd = (...members) =>
  view({
    etcd: {
      members: members.flatMap((it, at) =>
        it ? { id: `${at + 1}`, name: `web-${at + 1}`, answers: true, ...it } : [],
      ),
    },
  });
const sight = (kind) => view({ etcd: { kind, message: `It is ${kind}.` } });
const dead = { answers: false, down: true, problem: "it is dead" };
const worker = { spec: { node: { role: "Worker" } } };
const reboot = doing("reboot");
const sent = sofar({ sentAt: now });

const usual = [
  deletion,
  { node: {}, spec: { node: { role: "ControlPlane" } }, supplies: { needsVersion: true } },
  view({
    etcd: { kind: "known", at: now, leaderId: "2" },
    goal: both("v1.34.0"),
    offer: both("v1.34.0"),
    joining: [],
    departing: [],
  }),
  etcd({}, {}, {}),
];
const awaits = (message) => waits("WaitingForEtcd", { message });
const young = (ms = 0) => running({ startedAt: ago(ms) });

// biome-ignore format: a table
gateTable("the quorum", quorum, usual, [
  ["spares one of three", {}, passes],
  ["spares one of three for a reboot", reboot, passes],
  ["spares one of two that leaves", etcd({}, {}), passes],
  ["does not spare one of two for a reboot", [etcd({}, {}), reboot], holds("EtcdMember", /no quorum without it/)],
  ["does not spare the last", etcd({}), holds("EtcdMember", /last member/)],
  ["does once that is approved", [etcd({}), approved("EtcdMember")], passes],
  ["keeps the last until others have joined", [etcd({}), view({ joining: ["web-2"] })], awaits(/until web-2/)],
  ["and until workers have left", [etcd({}), view({ departing: ["db"] })], awaits(/until db/)],
  ["its reboot does not wait for those", [etcd({}), view({ departing: ["db"] }), reboot], holds("EtcdMember")],
  ["waits while another is down", etcd({}, dead, {}), awaits(/web-2 is down/)],
  ["waits while another is unwell", etcd({}, {}, { problem: "no API" }), awaits(/web-3: no API/)],
  ["lets one go that is unwell itself", etcd({ problem: "no API" }, {}, { problem: "no API" }), passes],
  ["waits while another is stopping", etcd({}, {}, { stopping: true }), awaits(/web-3 is going down/)],
  ["not if it is stopping itself", etcd({ stopping: true }, {}, { stopping: true }), passes],
  ["spares a member that is down", etcd(dead, {}, {}), passes],
  ["also beside one that has stopped", etcd(dead, { answers: false, stopping: true }, {}), passes],
  ["waits to see whether a silent one is", etcd({ answers: false }, {}, {}), awaits(/whether web-1 is down/)],
  ["not if it has left", [etcd({ answers: false }, {}, {}), sofar({ leftEtcd: true })], passes],
  ["spares a learner", etcd({ learner: true }, dead, {}), passes],
  ["spares a host that is no member", [etcd(null, dead, {}), young()], passes],
  ["waits for one that may be joining a single member", [etcd(null, {}), young(20 * minute - 1)], awaits(/about to join/)],
  ["not after its timeout", [etcd(null, {}), young(20 * minute)], passes],
  ["nor if its start is unknown", etcd(null, {}), passes],
  ["nor if it has left", [etcd(null, {}), young(), sofar({ leftEtcd: true })], passes],
  ["nor if it is off", [etcd(null, {}), young(), { server: { power: "off" } }], passes],
  ["waits for etcd's first answer", sight("unseen"), awaits(/unseen/)],
  ["holds while etcd is lost", sight("lost"), holds("EtcdMember", /lost/)],
  ["lets a reboot that was sent finish", [sight("lost"), reboot, sent], passes],
  ["does not let one begin", [sight("lost"), reboot], holds("EtcdMember")],
  ["judges it again while the member answers", [etcd({}, {}), reboot, sent], holds("EtcdMember")],
  ["lets a delete finish whose member has left", [sight("lost"), sent, sofar({ leftEtcd: true })], passes],
  ["but no other", [sight("lost"), sent], holds("EtcdMember")],
  ["ends its hold with the cause", heldFor("EtcdMember"), endsHold],
  ["not before etcd has answered", [sight("unseen"), heldFor("EtcdMember")], awaits(/unseen/)],
]);

const labelled = { controlPlane: true };
const doubted = view({ founding: { host: "web-1", doubt: "It has had members." } });

// biome-ignore format: a table
gateTable("while etcd is lost, the gate concerns", quorum, [...usual, sight("lost")], [
  ["no worker", worker, passes],
  ["a Node with the label", [worker, { node: labelled }], holds("EtcdMember")],
  ["one that had it when it was last seen", [worker, { node: "unknown" }, running({ node: { ...knownNode, ...labelled } })], holds("EtcdMember")],
  ["no host that was meant as a member and holds nothing", { risk: "none" }, passes],
  ["no machine without a system", foreign, passes],
  ["no cluster that others run", { controlPlane: undefined }, passes],
  ["no host outside a cluster", { node: undefined, spec: { node: undefined } }, passes],
  ["the install of a second founder", [foreign, doing("install"), doubted], holds("SecondFounding")],
  ["but not once it is sent", [foreign, doing("install"), doubted, sent], passes],
  ["nor its wipe", [foreign, doubted], passes],
  ["nor a worker's install", [foreign, doing("install"), doubted, worker], passes],
]);

// biome-ignore format: a table
gateTable("whether a person has overruled the quorum", isOverruled, [...usual, etcd({})], [
  ["by approving the last member's end", approved("EtcdMember"), true],
  ["not by another approval", approved("MassChange"), false],
  ["not by none", sofar({ consent: {} }), false],
  ["not once the cluster can spare it", [approved("EtcdMember"), etcd({}, {}, {})], false],
  ["not for a worker", [approved("EtcdMember"), worker, etcd(null, {})], false],
]);

// biome-ignore format: a table
gateTable("whether etcd says that a host has left", isOutOfEtcd, [...usual, etcd(null, {})], [
  ["when it does not name its Node", {}, true],
  ["not while that Node cannot be seen", { node: "unknown" }, false],
]);

const founding = view({ founding: { host: "web-1" } });

// biome-ignore format: a table
gateTable("whether there is no cluster to ask", (review) => [founds(review), precedesCluster(review)], usual, [
  ["for a founder's install", [doing("install"), sofar({ kubernetes: { founder: true } })], [true, false]],
  ["not for its wipe", founding, [false, false]],
  ["not for another install", [doing("install"), foreign], [false, false]],
  ["not where others run the cluster", [doing("install"), foreign, { controlPlane: undefined }], [false, false]],
  ["for a new machine before the founding", [foreign, view({ unfounded: true })], [false, true]],
  ["not for one that runs a system", view({ unfounded: true }), [false, false]],
]);

const behind = [running({ kubernetes: release("v1.33.0") }), view({ offer: both("v1.33.0") }), because("Outdated")];
const forCluster = waits("WaitingForCluster");
const windowed = view({ nextWindow: { at: now, text: "noon" } });

// biome-ignore format: a table
gateTable("an upgrade", upgradeOrder, [...usual, ...behind, worker], [
  ["of a worker waits for the control plane", {}, forCluster],
  ["so does its roll", because("Roll"), forCluster],
  ["its repair does not", because("Repair"), passes],
  ["nor what was sent", sent, passes],
  ["nor a worker that has the version", running({ kubernetes: release("v1.34.0") }), passes],
  ["nor one in a cluster that others run", { controlPlane: undefined }, passes],
  ["nor one whose Host names no cluster", { spec: { node: undefined } }, passes],
  ["goes once the version is offered", view({ offer: both("v1.34.0") }), passes],
  ["waits for it whatever etcd says of the worker", etcd(null, {}), forCluster],
  ["needs a person if the control plane does", view({ held: "It skips a version." }), waits("UpgradeHeld")],
  ["leaves the worker Ready while that waits for a window", windowed, waits("WaitingForWindow", { severity: "ready", nextWindow: { at: now } })],
]);

// biome-ignore format: a table
gateTable("the upgrade of a member", upgradeOrder, [...usual, ...behind], [
  ["waits for the stored configuration", windowed, forCluster],
  ["does not if the member is unwell", etcd({ problem: "no API" }, {}, {}), passes],
  ["nor if it is no member", etcd(null, {}, {}), passes],
]);

const turnOf = (host) => ({ clusterStatus: { controlPlane: { turn: { host } } } });

// biome-ignore format: a table
gateTable("the members' turn", memberTurn, usual, [
  ["is waited for", turnOf("web-2"), waits("WaitingForOthers")],
  ["is in the cluster's status", turnOf("web-1"), passes],
  ["is not needed by one that is down", etcd(dead, {}, {}), passes],
  ["nor by one that is no member", etcd(null, {}, {}), passes],
  ["nor by a machine without a system", foreign, passes],
]);

// biome-ignore format: a table
gateTable("whether a host asks for the members' turn", needsMemberTurn, [...usual, { outOfCluster: ["web-1"] }], [
  ["once it has its other turn", {}, true],
  ["not before", { outOfCluster: [] }, false],
  ["not when it is down", etcd(dead, {}, {}), false],
  ["not when it is no member", etcd(null, {}, {}), false],
  ["not without a system", foreign, false],
]);

const removes = (through) =>
  acts(
    { kind: "removeMember", id: "1", through },
    { writeFirst: true, before: { state: { disruption: { leftEtcd: true } } } },
  );
const leads = view({ etcd: { leaderId: "1" } });
const old = view({ etcd: { at: ago(7 * second) } });

// biome-ignore format: a table
gateTable("a member", leaveEtcd, [...usual, lastMoment, { record: failed(1) }], [
  ["is removed, and that is stored first", {}, removes("web-2")],
  ["is removed only at the last moment", { atLastMoment: false }, passes],
  ["is removed only on fresh answers", old, waits("AskingEtcd")],
  ["is removed through the one with the newest certificates", etcd({}, { validUntil: 2 }, { validUntil: 3 }, { validUntil: 1 }), removes("web-3")],
  ["never through itself, a learner or a silent one", etcd({ validUntil: 9 }, { learner: true }, { answers: false }, {}), removes("web-4")],
  ["hands over the lead first", leads, acts({ kind: "moveLeader", from: "web-1", toId: "2" })],
  ["cannot if it is down", [leads, etcd(dead, {}, {})], removes("web-2")],
  ["hands it over before a reboot too", [leads, reboot], acts({ kind: "moveLeader" })],
  ["keeps it for a drain", [leads, doing("drain")], passes],
  ["stays a member through a reboot", reboot, passes],
  ["stays if it is the last", etcd({}), passes],
  ["cannot leave an etcd that is lost", sight("lost"), passes],
  ["is removed again if etcd still has it", sofar({ leftEtcd: true }), removes("web-2")],
  ["needs no fresh answers once it has left", [etcd(null, {}, {}), old, sofar({ leftEtcd: true })], passes],
  ["needs them to know that it never joined", [etcd(null, {}, {}), old], waits("AskingEtcd")],
  ["has nothing to leave then", etcd(null, {}, {}), passes],
]);
