import { expect, test } from "vitest";
import { answerTable } from "../../test/gate.ts";
import { ago, merge, now } from "../../test/situation.ts";
import { minute, second } from "../duration.ts";
import { poolLabel } from "../resources.ts";
import { deleteObject, failedAtBirth } from "./objects.ts";

const gone = { deletionTimestamp: "2027-01-01T00:00:00Z" };
const usual = {
  resource: { kind: "HostLoadBalancer", metadata: { name: "api", ...gone }, spec: { provider: "main" } },
  record: { state: { kind: "Present", provider: "main", id: "7", token: "t1" } },
  found: {
    object: { id: "7", state: "settled", usedBy: [], mark: { format: 2, fleet: "prod", host: "api" } },
    readAt: now,
  },
  wanted: { subject: { fleet: "prod", name: "api" }, removing: true },
  ...{ removal: "proceed", users: [], hosts: [], now, entropy: "0123456789abcdef" },
};

function contextOf(situation) {
  const pools = [
    ["old", { metadata: gone }],
    ["web", { metadata: {} }],
  ];
  const fleet = { pools: new Map(pools), objects: new Map(), hostProviders: new Map(), providers: new Map() };
  return { ...situation, fleet };
}

function ask(situation) {
  const step = deleteObject(contextOf(situation));
  return { ...step, ...step.summary, ...step.attempt, hold: step.patch?.state.consent?.hold?.reason };
}

const object = (more) => ({ found: { object: more } });
const state = (more) => ({ record: { state: more } });
const host = (name, metadata, status) => ({ kind: "Host", metadata: { name, ...metadata }, status });
const deletes = (more) => ({ action: { kind: "delete" }, ...more });
const ends = (reason, more) => ({ kind: "end", reason, attempt: undefined, ...more });
const deleting = state({ kind: "Deleting" });
const settling = { removal: "settling" };
const targets = (count, ...hosts) => [
  object({ targets: Array(count).fill({}) }),
  { hosts, resource: { status: { targets: [{ host: "a" }, { host: "b" }] } } },
];
const used = object({ usedBy: [{ what: "server 1" }] });
const waited = (reason, ms) => ({ record: { wait: { reason, since: ago(ms) } } });
const retained = object({ mark: { removal: "none.2" } });
const held = (reason) => state({ consent: { hold: { reason } } });
const stillborn = [object({ state: "failed" }), state({ madeAt: ago(minute) }), { wanted: { removing: false } }];
const message =
  "Load balancer 7 would be deleted, and its mark says that Retain was applied later, so the state may be an old backup. To keep it, run `hostwright forget loadbalancer/api`.";
const hold = { reason: "Retained", message };

// biome-ignore format: a table
answerTable("an object", ask, usual, [
  ["is deleted once that is in the record and the history", state({ madeAt: 1 }),
    deletes({ message: "Deleting load balancer 7.", action: { mark: { host: "api" } }, before: { state: { kind: "Deleting", id: "7", madeAt: undefined } }, happening: { action: "delete" } })],
  ["is in neither a second time", deleting, deletes({ before: undefined, happening: undefined })],
  ["is deleted on a read of five seconds ago", { found: { readAt: ago(5 * second) } }, deletes()],
  ["is read again after that", { found: { readAt: ago(5 * second + 1) } }, { action: { kind: "read" }, message: "Deleting load balancer 7." }],
  ["is kept while it is protected", object({ protection: "it is on" }), ends("Protected")],
  ["waits until removals have stopped", settling, ends("Settling")],
  ["not once it has begun to go", [settling, deleting], deletes()],
  ["nor if no removal is why", [settling, { resource: { metadata: { deletionTimestamp: undefined } } }], deletes()],
  ["is kept for a Host that names it", { users: [host("a", gone), host("b")] }, ends("InUse", { severity: "blocked", message: /by Host.b\./ })],
  ["names five such Hosts", { users: [..."abcde"].map((it) => host(it)) }, ends("InUse", { message: /Host.e\. To keep it, run/ })],
  ["and counts the rest", { users: [..."abcdefg"].map((it) => host(it)) }, ends("InUse", { message: /Host.e and 2 more/ })],
  ["waits for one that is removed", { users: [host("a", gone)] }, ends("WaitingForUsers", { waitsForOthers: true })],
  ["for a member of a pool that is", { users: [host("a", { labels: { [poolLabel]: "old" } })] }, ends("WaitingForUsers")],
  ["also if that is a machine", { users: [host("a", {}, { pool: "old" })] }, ends("WaitingForUsers")],
  ["is kept for a member of a pool that stays", { users: [host("a", {}, { pool: "web" })] }, ends("InUse")],
  ["is held when its mark has a later Retain", retained, { hold: "Retained" }],
  ["stays held", [retained, state({ consent: { hold } })], ends("Retained")],
  ["not for a later Delete", object({ mark: { removal: "host.2" } }), deletes()],
  ["loses a hold that an earlier gate makes moot", [held("Retained"), settling], { kind: "note", patch: { state: { kind: "Present", consent: undefined } } }],
  ["loses none while it is only reported", [held("Vanished"), state({ kind: "Vanished" }), settling], ends("Settling")],
  ["keeps it through a read", [held("InUse"), { found: { readAt: ago(minute) } }], { action: { kind: "read" } }],
  ["is held while it has targets", object({ targets: [{}] }), { hold: "InUse" }],
  ["also if its status names none", [object({ targets: [{}] }), { resource: { status: {} } }], { hold: "InUse" }],
  ["waits for none once it has begun to go", [...targets(1, host("a", gone)), deleting], deletes()],
  ["not once it has begun to go with them", [...targets(1), deleting], deletes()],
  ["waits for targets that are all going", targets(2, host("a", gone), host("b", gone)), ends("WaitingForUsers")],
  ["is held for one that stays", targets(2, host("a", gone), host("b")), { hold: "InUse" }],
  ["whatever other Hosts go", targets(1, host("c", gone)), { hold: "InUse" }],
  ["waits while the provider shows a user", used, ends("InUse", { severity: "working", message: /server 1/ })],
  ["for two minutes", [used, waited("InUse", 2 * minute)], ends("InUse", { severity: "working" })],
  ["needs a person after that", [used, waited("InUse", 2 * minute + 1)], ends("InUse", { severity: "blocked" })],
  ["not after another wait", [used, waited("Settling", 3 * minute)], ends("InUse", { severity: "working" })],
  ["that failed as it was made goes although it is named", [...stillborn, { users: [host("a")] }], deletes({ before: { state: { madeAt: ago(minute) } } })],
  ["but not while it is in use", [...stillborn, used], ends("InUse")],
  ["nor if it is removed", [...stillborn, { users: [host("a")], wanted: { removing: true } }], ends("InUse")],
]);

// biome-ignore format: a table
answerTable("whether an object has failed at birth", failedAtBirth, [usual, ...stillborn], [
  ["within twenty minutes of its create", state({ madeAt: ago(20 * minute - 1) }), true],
  ["not later", state({ madeAt: ago(20 * minute) }), false],
  ["nor because the clock has just been set", [state({ madeAt: ago(20 * minute) }), { clockStep: { aheadMs: 5 * second, at: now } }], false],
  ["not once it has been usable", state({ madeAt: undefined }), false],
  ["not while it works", object({ state: "settled" }), false],
]);

test.each([
  ["has no mark", object({ mark: undefined })],
  ["is another fleet's", object({ mark: { fleet: "test" } })],
  ["is another object's", object({ mark: { host: "web" } })],
])("an object is never deleted if it %s", (_words, differences) => {
  expect(() => ask(merge(usual, differences))).toThrow("does not carry the mark");
});
