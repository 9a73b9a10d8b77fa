import {
  approved,
  because,
  deletion,
  doing,
  endsHold,
  foreign,
  gateTable,
  heldFor,
  holds,
  passes,
  running,
  sofar,
  waits,
  wipe,
} from "../../test/gate.ts";
import { ago, now } from "../../test/situation.ts";
import { minute } from "../duration.ts";
import { approval } from "./approval.ts";
import { approveHold } from "./hold.ts";

const until = (overwriteUntil) => ({ spec: { overwriteUntil } });

// biome-ignore format: a table
gateTable("a machine that nothing vouches for", approval, [wipe, foreign, { risk: "unknown" }], [
  ["is held", {}, holds("UnknownMachine", /would be wiped.*set .adopt. on its Host/)],
  ["is held even for an inspection", doing("inspect"), holds("UnknownMachine")],
  ["tells a Host that has adopted before how to adopt again", { spec: { adopt: {} } }, holds("UnknownMachine", /add it again/)],
  ["goes once that is approved", approved("UnknownMachine"), passes],
  ["does not go on another approval", approved("MassChange"), holds("UnknownMachine")],
  ["is unenrolled unasked", doing("unenrol"), passes],
  ["goes until the end of the Host's overwriteUntil day", until("2027-01-15"), passes],
  ["goes under its provider's", { hostProvider: { overwriteUntil: "2027-01-15" } }, passes],
  ["is held the day after", until("2027-01-14"), holds("UnknownMachine")],
  ["goes at the very time that is given", until("2027-01-15T12:00:00Z"), passes],
  ["is held a second later", until("2027-01-15T11:59:59Z"), holds("UnknownMachine")],
]);

// biome-ignore format: a table
gateTable("a system in doubt", approval, [wipe, { risk: "unknown" }], [
  ["is held whatever overwriteUntil says", until("2030-01-01"), holds("UnknownMachine", /no longer shows/)],
  ["says when no pool claims it", running({ unclaimed: true }), holds("UnknownMachine", /no pool claims/)],
  ["may be rebooted", doing("reboot"), passes],
]);

const unconfirmed = running({ unconfirmedSince: now });
const oldHash = running({ installed: { hash: "salt0000.0123456789abcdef", fields: undefined } });
const order = (leave) => ({ record: { member: { leave } } });

// biome-ignore format: a table
gateTable("a record that may be a backup", approval, deletion, [
  ["is no concern as a rule", {}, passes],
  ["holds a system that nothing confirms", unconfirmed, holds("Retained", /Nothing confirms.*hostwright forget/)],
  ["holds it even on request", [unconfirmed, because("Request")], holds("Retained")],
  ["lets it be rebooted", [unconfirmed, doing("reboot")], passes],
  ["lets it go if it holds no data", [unconfirmed, { risk: "none" }], passes],
  ["holds a host whose hook may be lost", { record: { hook: { value: "lost", at: 1 } } }, holds("Retained", /had a hook/)],
  ["leaves a hook that is set to its own gate", { record: { hook: { value: "set", at: 1 } } }, passes],
  ["holds a replacement for a hash of format 1", [oldHash, because("Outdated")], holds("Retained", /earlier release/)],
  ["holds a roll for it", [oldHash, because("Roll")], holds("Retained")],
  ["does not hold a removal for it", oldHash, passes],
  ["does not hold a roll for a present hash", because("Roll"), passes],
  ["holds an order that its pool doubts", order({ unconfirmed: true }), holds("Retained", /did not remember/)],
  ["holds such an order to replace", running({ replace: { unconfirmed: true } }), holds("Retained")],
  ["lets a sure order go", order({}), passes],
  ["lets a person's request go in spite of the doubt", [order({ unconfirmed: true }), because("Request")], passes],
  ["has nothing to doubt of a machine without a system", [foreign, { record: { member: {} } }], passes],
]);

const policy = (value) => ({ record: { removal: { value, at: 1 } } });
const byName = [wipe, { providerCan: { marksByName: true } }, because("HostRemoved")];

// biome-ignore format: a table
gateTable("a removal", approval, deletion, [
  ...[
    ["HostRemoved", "host", passes], ["HostRemoved", "both", passes],
    ["HostRemoved", "pool", holds("Retained")], ["HostRemoved", "none", holds("Retained")],
    ["PoolRemoved", "pool", passes], ["PoolRemoved", "both", passes],
    ["PoolRemoved", "host", holds("Retained")], ["PoolRemoved", "none", holds("Retained")],
    ["WantedAbsent", "none", passes],
  ].map(([cause, value, answer]) => [`${cause}, where the newest policy is "${value}"`, [because(cause), policy(value)], answer]),
  ["goes for a Host without labels", [because("HostRemoved"), { metadata: { labels: undefined } }], passes],
  ["goes where no policy was ever noted", because("HostRemoved"), passes],
  ["of a cloud member's Host follows no policy", [because("HostRemoved"), policy("none"), { pool: {} }], passes],
  ["is held where the mark is only a name", byName, holds("Retained", /cannot confirm/)],
  ["goes there if the machine holds no data", [...byName, { risk: "none" }], passes],
]);

const rebuildSent = (ms) => doing("rebuild", { sentAt: ago(ms) });
const rebuilding = running({ installed: { hash: "rebuilding" } });

// biome-ignore format: a table
gateTable("a server that may be in use by now", approval, deletion, [
  ["is rebuilt again within five minutes", rebuildSent(5 * minute), passes],
  ["is held later", rebuildSent(5 * minute + 1), holds("MayHoldData", /earlier rebuild/)],
  ["is deleted again at any time", sofar({ sentAt: ago(6 * minute) }), passes],
  ["is held when its mark tells of a rebuild", [rebuilding, because("Outdated")], holds("MayHoldData")],
  ["goes then if it is unwanted", rebuilding, passes],
  ["goes when it has no system", [foreign, because("Outdated")], passes],
  ["goes when it has no hash", [running({ installed: undefined }), because("Outdated")], passes],
  ["is held long after its install failed", because("FailedInstall"), holds("MayHoldData", /failed a while ago/)],
  ["goes just after that", [because("FailedInstall"), { risk: "none" }], passes],
]);

const message =
  "Server 7 would be deleted, because its state is Absent. Nothing confirms that it still runs the system that Hostwright knows of. To keep it, run `hostwright forget web-1`.";
const raised = { id: "h1", reason: "Retained", message };

// biome-ignore format: a table
gateTable("a hold", approval, deletion, [
  ["has an id of its own, and an entry in the history", unconfirmed,
    { disruption: { consent: { hold: { id: "0123456789" } } }, happening: { action: "hold", serverId: "7" } }],
  ["stays as it is while its question does", [unconfirmed, sofar({ consent: { hold: raised } })], waits("Retained", { severity: "blocked" })],
  ["is raised anew when its words change", [unconfirmed, heldFor("Retained")], holds("Retained")],
  ["is raised anew for another reason", [unconfirmed, sofar({ consent: { hold: { ...raised, reason: "MassChange" } } })], holds("Retained")],
  ...["UnknownMachine", "Retained", "MayHoldData"].map((reason) => [`for ${reason} ends with its cause`, heldFor(reason), endsHold]),
  ["of another gate stays", heldFor("MassChange"), passes],
  ["that is approved does not answer the next question", [unconfirmed, approved("Retained"), because("FailedInstall")], holds("MayHoldData")],
]);

// biome-ignore format: a table
gateTable("an approval", ({ context }) => approveHold(context.record.state, "Retained", "h1:ann").disruption.consent, deletion, [
  ["ends the hold", heldFor("Retained"), { hold: undefined, approved: ["Retained"], approval: "h1:ann" }],
  ["is the first where there is no consent", {}, { approved: ["Retained"] }],
  ["joins earlier ones", approved("MassChange"), { approved: ["MassChange", "Retained"] }],
]);
