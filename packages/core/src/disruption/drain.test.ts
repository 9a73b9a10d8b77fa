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
  notes,
  passes,
  running,
  sofar,
  waits,
} from "../../test/gate.ts";
import { ago, failed, knownNode, now } from "../../test/situation.ts";
import { minute, second } from "../duration.ts";
import { closeStaleNode, drain } from "./drain.ts";

const usual = [deletion, { node: { cordonedByUs: true } }];
const begins = notes({ drain: { stage: "pods", since: now, force: undefined } });
const at = (stage, ms = 0, force = undefined) => sofar({ drain: { stage, since: ago(ms), force } });
const setting = (drain) => ({ spec: { node: { drain } } });
const forcing = setting({ force: true });
const unseen = { node: "unknown" };
const absent = { node: "absent" };
const off = { server: { power: "off" } };
const lost = { controlPlane: { etcd: { kind: "lost" } }, spec: { node: { role: "ControlPlane" } } };
const built = (view) => ({
  supplies: { needsVersion: true },
  controlPlane: { etcd: { kind: "unseen" }, goal: {}, offer: {}, ...view },
});
const founder = [doing("install", { kubernetes: { founder: true } }), built({})];

// biome-ignore format: a table
gateTable("a drain", drain, usual, [
  ["begins before a Node goes", {}, begins],
  ["notes that it begins with force", forcing, notes({ drain: { force: true } })],
  ["is not for a host that is no Node", { node: undefined }, passes],
  ["is not for a Node that has gone", absent, passes],
  ["is for a Node that its Host no longer names", [{ spec: { node: undefined } }, running({ node: knownNode }), at("pods")], acts({ kind: "drain", force: false })],
  ["is made in a cluster that others run", { controlPlane: undefined }, begins],
  ["begins although the cluster cannot be seen", unseen, begins],
  ["is not for a machine that is only unenrolled", doing("unenrol"), passes],
  ["is not for a server that holds nothing", [{ risk: "none" }, unseen], passes],
  ["is for it once it has joined", { risk: "none" }, begins],
  ["comes before a reboot", doing("reboot"), begins],
  ["comes before a reboot of a Node that is down", [doing("reboot"), { node: { ready: false } }], begins],
  ["is not for a server that is off and keeps its disks", [doing("resize"), off], passes],
  ["is for one that is off and loses them", off, begins],
  ["is for the maintenance of one that is off", [doing("drain"), off], begins],
  ["is not for the reboot that repairs a Node", [doing("reboot"), because("Repair"), { node: { ready: false } }], passes],
  ["nor if that Node cannot be seen", [doing("reboot"), because("Repair"), unseen], passes],
  ["is for it if the Node is Ready", [doing("reboot"), because("Repair")], begins],
  ["is not waited for once a person has given up a cluster that does not answer", [unseen, lost, approved("EtcdMember")], passes],
  ["is made if that cluster's API answers", [lost, approved("EtcdMember")], begins],
  ["is not for the founder of a cluster", [unseen, ...founder], passes],
  ["is not for a new machine while there is no cluster", [unseen, foreign, built({ unfounded: true })], passes],
]);

const adopted = running({ origin: "adopted" });
const others = (providerID) => ({ node: { providerID } });

// biome-ignore format: a table
gateTable("a Node that cannot be found", drain, usual, [
  ["is held where its HostCluster is gone", { noCluster: true }, holds("NodeNotFound", /no such HostCluster/)],
  ["is held where its cluster has ended", { controlPlane: { ended: true } }, holds("NodeNotFound", /is being removed/)],
  ["is held for an adopted server", [absent, adopted], holds("NodeNotFound", /may have been adopted/)],
  ["goes once that is approved", [absent, adopted, approved("NodeNotFound")], passes],
  ["is not held if it was seen before", [absent, adopted, running({ node: knownNode })], passes],
  ["is not held if it went during the drain", [absent, adopted, at("pods")], passes],
  ["is not held while the cluster cannot be seen", [unseen, adopted], begins],
  ["is not held for a machine without a system", [absent, foreign], passes],
  ["is held where another system has named it", others("aws://7"), holds("NodeNotFound", /providerID aws/)],
  ["is left alone where it is another server's", others("stub://8"), passes],
  ["is no longer held once it is found", [adopted, heldFor("NodeNotFound")], endsHold],
  ["is no longer held once no drain is needed", [doing("unenrol"), heldFor("NodeNotFound")], endsHold],
]);

const round = (action, more) => acts({ kind: "drain", ...action }, more);
const overdue = { reason: "DrainOverdue", severity: "stalled" };
const inTime = { reason: "Draining", severity: "working" };
const forced = notes({ drain: { stage: "forced", since: now } }, { event: "DrainForced" });
const obstacle = (action) => ({ obstacle: { action, message: "A budget is spent.", until: now } });

// biome-ignore format: a table
gateTable("a round of the drain", drain, usual, [
  ["evicts without force, and soon again", at("pods"), round({ force: false, retryMs: second }, { ...inTime, message: /^Draining Node web-1/ })],
  ["is repeated ever more slowly", at("pods", 40 * second), round({ retryMs: 10 * second })],
  ["is repeated every 20 s at least", at("pods", 5 * minute), round({ retryMs: 20 * second })],
  ["does not wait for the back-off of another failure", [at("pods"), { record: failed(1) }], round({})],
  ["says what is in its way", [at("pods"), obstacle("drain")], round({}, { message: /budget/ })],
  ["stays overdue while it waits for that", [at("pods", 10 * minute), { obstacle: { action: "drain", message: "No.", until: now + 1 } }],
    waits("DrainOverdue", { message: /^No. This has lasted/ })],
  ["says nothing of what is in another's way", [at("pods"), obstacle("read")], round({}, { message: /^Draining/ })],
  ["notes nothing while its stage lasts", [at("pods"), { result: { kind: "pods" } }], round({}, { learnt: {} })],
  ["notes the next stage", [at("pods", minute), { result: { kind: "volumes" } }],
    round({}, { learnt: { state: { disruption: { drain: { stage: "volumes", since: now } } } } })],
  ["gives pods ten minutes", at("pods", 10 * minute - 1), round({}, inTime)],
  ["is overdue then", at("pods", 10 * minute), round({}, overdue)],
  ["gives volumes five minutes", at("volumes", 5 * minute - 1), round({}, inTime)],
  ["is overdue for them then", at("volumes", 5 * minute), round({}, overdue)],
  ["follows the Host's timeout", [at("pods", minute), setting({ timeout: "1m" })], round({}, overdue)],
  ["follows its volumeTimeout", [at("volumes", minute), setting({ volumeTimeout: "1m" })], round({}, overdue)],
  ["waits for a cluster that cannot be seen", [at("pods", minute), unseen],
    waits("Draining", { until: now + 9 * minute, message: /cannot be drained/ })],
  ["goes on waiting for it when overdue", [at("pods", 10 * minute), unseen], waits("DrainOverdue", { until: undefined })],
  ["is forced only at the deadline", [at("pods", minute, true), forcing], round({ force: true })],
  ["is forced then", [at("pods", 10 * minute, true), forcing], forced],
  ["gives pods a last minute if force is new", [at("pods", 10 * minute), forcing],
    notes({ drain: { stage: "pods", since: ago(9 * minute), force: true } })],
  ["gives volumes none", [at("volumes", 10 * minute), forcing], forced],
  ["gives none where no pod can be asked", [at("pods", 10 * minute), forcing, unseen], forced],
]);

const opened = { node: { cordonedByUs: false } };

// biome-ignore format: a table
gateTable("a drain that is done", drain, [...usual, at("drained", 30 * minute)], [
  ["counts", {}, passes],
  ["counts under another's cordon", { node: { cordonedByUs: false, cordonedByOthers: true } }, passes],
  ["begins again once the Node is opened", opened, begins],
  ["begins again once the Node cannot be seen", unseen, begins],
  ["is confirmed before the request", lastMoment, round({ retryMs: second }, inTime)],
  ["counts for ten seconds then", [lastMoment, { checked: { drain: ago(10 * second) } }], passes],
  ["and no longer", [lastMoment, { checked: { drain: ago(10 * second + 1) } }], round({})],
  ["is not taken for done before the Node is cordoned", [at("pods"), opened], round({})],
]);

// biome-ignore format: a table
gateTable("a drain that was forced", drain, [...usual, at("forced"), forcing], [
  ["counts", lastMoment, passes],
  ["counts while the Node cannot be seen", unseen, passes],
  ["begins again once the Node is opened", opened, notes({ drain: { stage: "pods" } })],
  ["begins again once force is taken back", setting({ force: false }), begins],
  ["does not once the request is sent", [setting({ force: false }), sofar({ sentAt: now })], passes],
  ["counts for as long as a drain may take", [at("forced", 10 * minute), lastMoment], passes],
  ["begins again before a later request", [at("forced", 10 * minute + 1), lastMoment], notes({ drain: { stage: "pods" } })],
  ["does not while other gates are shut", at("forced", 11 * minute), passes],
]);

const deletes = acts({ kind: "deleteNode" });

// biome-ignore format: a table
gateTable("the Node of a system that was given up", ({ context }) => closeStaleNode(context, "Wiping"), [...usual, { record: { staleNode: knownNode } }], [
  ["is drained while it is Ready", { record: failed(1) }, round({ force: false, retryMs: 5 * second })],
  ["is deleted once it was just seen empty", { checked: { drain: now } }, deletes],
  ["is deleted at once if it is down", { node: { ready: false } }, deletes],
  ["is deleted at once with force", forcing, deletes],
  ["is forgotten once it has gone", absent, { record: { staleNode: undefined } }],
  ["is not taken for its successor's", { node: { uid: "n2" } }, { record: { staleNode: undefined } }],
  ["delays nothing while the cluster cannot be seen", [unseen, { spec: { state: "Absent" } }], passes],
  ["is nothing to do where there is none", { record: { staleNode: undefined } }, passes],
]);
