import { describe, expect, test } from "vitest";
import { cloud } from "../../test/providers.ts";
import { ago, merge, now } from "../../test/situation.ts";
import { minute, second } from "../duration.ts";
import { fleetOf } from "../fleet.ts";
import { markKeysOf } from "../host/observe.ts";
import { finalizer } from "../resources.ts";
import { decideObject } from "./decide.ts";

const kindProvider = { diff: (_subject, { details }) => details.changes ?? [] };
const providers = new Map([
  ["cloud", { ...cloud, objects: { HostFirewall: kindProvider, HostLoadBalancer: kindProvider } }],
]);
const mark = { format: 2, fleet: "prod", host: "web", token: "t1" };
const ssh = { direction: "in", protocol: "tcp", port: "22", cidr: "192.0.2.0/24" };
const present = { kind: "Present", provider: "main", id: "7", token: "t1", usable: true };
const deleted = { value: "host", at: 1 };

const usual = {
  kind: "HostFirewall",
  spec: { provider: "main", rules: [{ ...ssh, cidr: undefined, cidrs: [ssh.cidr] }] },
  record: { format: 2, state: present },
  object: { id: "7", name: "web", mark, state: "settled", usedBy: [], rules: [ssh], details: {} },
  readAt: now,
};

function viewOf(objects, { readAt, listedAt = now, unlisted }) {
  const idsBy = (keysOf) =>
    new Map(
      objects.flatMap(keysOf).map((key) => [key, objects.filter((it) => keysOf(it).includes(key)).map(({ id }) => id)]),
    );
  return {
    listedAt,
    items: new Map(objects.map((item) => [item.id, { item, readAt }])),
    marked: idsBy((it) => (it.mark ? markKeysOf(it.mark) : [])),
    named: idsBy(({ name }) => [name]),
    gone: new Map(unlisted || objects.length > 0 ? [] : [["7", { kind: "gone" }]]),
  };
}

function decide(situation) {
  const { kind, spec, metadata, record, object, twin, hostProvider, users = [], removal = "proceed" } = situation;
  const resource = { kind, metadata: { name: "web", generation: 1, ...metadata }, spec, status: { id: "7", record } };
  const account = merge(
    { kind: "HostProvider", metadata: { name: "main" }, spec: { type: "cloud", fleet: "prod" } },
    hostProvider ?? {},
  );
  const objects = [object, twin && merge(object, twin)].filter(Boolean);
  const decision = decideObject({
    ...{ resource, record, users, removal, hosts: [], atomicApply: true, now, entropy: "0123456789abcdef" },
    fleet: fleetOf([account, resource], providers),
    servers: { kind: "known", view: viewOf([], situation) },
    objects: { kind: "known", view: viewOf(objects, situation) },
  });
  const { action } = decision.attempt ?? {};
  return {
    next: decision.record.state.kind,
    reason: decision.summary.reason,
    action: action?.edits?.map((edit) => edit.kind).join() ?? action?.kind,
    hold: decision.status.hold?.reason,
  };
}

function table(title, base, rows) {
  describe(title, () => {
    test.each(rows)("%s", (_words, differences, answer) => {
      expect(decide(merge(merge(usual, base), differences))).toEqual(answer);
    });
  });
}

const anew = (state) => ({ record: { state: { id: undefined, usable: undefined, ...state } } });

table("an object that the provider lacks", { object: undefined, ...anew({ kind: "Unbound", token: undefined }) }, [
  ["is created", {}, { next: "Creating", reason: "Creating", action: "create" }],
  ["is not created while it is paused", { spec: { paused: true } }, { next: "Creating", reason: "Paused" }],
  [
    "is not created from a bad spec",
    { spec: { rules: [{ ...ssh, cidrs: ["10.0.0.1/8"] }] } },
    { next: "Unbound", reason: "InvalidSpec" },
  ],
  [
    "is looked for while a create may have gone through",
    anew({ kind: "Creating", token: "t1", sentAt: ago(minute) }),
    { next: "Creating", reason: "LookingForServer" },
  ],
  [
    "is created again once a listing would have shown it",
    anew({ kind: "Creating", token: "t1", sentAt: ago(2 * minute) }),
    { next: "Creating", reason: "Creating", action: "create" },
  ],
  [
    "is read by id if it was there before",
    { record: { state: present }, unlisted: true },
    { next: "Present", reason: "Unlisted", action: "read" },
  ],
  [
    "is made anew once that agrees",
    { record: { state: present } },
    { next: "Creating", reason: "Creating", action: "create" },
  ],
  [
    "is held first if it is a load balancer",
    { kind: "HostLoadBalancer", spec: { ports: [{ port: 1 }] }, record: { state: present } },
    { next: "Vanished", reason: "Vanished", hold: "Vanished" },
  ],
]);

const open = { ...ssh, port: "3306" };

table("an object that the provider has", {}, [
  ["is at rest", {}, { next: "Present", reason: "Provisioned" }],
  [
    "is found by its mark after the state was lost",
    anew({ kind: "Unbound", token: undefined }),
    { next: "Present", reason: "Provisioned" },
  ],
  ["is a Conflict when two carry the mark", { twin: { id: "8" } }, { next: "Present", reason: "Conflict" }],
  [
    "is a Conflict when its mark was taken off",
    { object: { mark: undefined } },
    { next: "Present", reason: "Conflict" },
  ],
  [
    "is marked when it is adopted",
    { ...anew({ kind: "Unbound" }), spec: { adopt: { id: 7 } }, object: { mark: undefined } },
    { next: "Present", reason: "Marking", action: "mark" },
  ],
  [
    "is never adopted from another tool",
    { ...anew({ kind: "Unbound" }), spec: { adopt: { id: 7 } }, object: { mark: undefined, ownedBy: "a controller" } },
    { next: "Unbound", reason: "Conflict" },
  ],
  [
    "has its rules put back",
    { object: { rules: [open] } },
    { next: "Present", reason: "Updating", action: "openRule,closeRule" },
  ],
  [
    "keeps other rules if it was adopted",
    { object: { rules: [ssh, open], mark: { origin: "adopted" } } },
    { next: "Present", reason: "Provisioned" },
  ],
  [
    "is not changed for drift",
    { object: { details: { changes: [{ field: "zone", effect: "drift" }] } } },
    { next: "Present", reason: "Provisioned" },
  ],
  [
    "is not changed under Observe",
    { object: { rules: [] }, hostProvider: { spec: { mode: "Observe" } } },
    { next: "Present", reason: "Observing" },
  ],
]);

const removed = {
  spec: { deletionPolicy: "Delete" },
  metadata: { deletionTimestamp: "2027-01-01T00:00:00Z", finalizers: [finalizer] },
  record: { removal: deleted },
  object: { mark: { removal: "host.1" } },
};

table("an object that is removed with Delete", removed, [
  ["is deleted", {}, { next: "Present", reason: "Deleting", action: "delete" }],
  ["is read afresh first", { readAt: ago(6 * second) }, { next: "Present", reason: "Deleting", action: "read" }],
  ["waits until removals have stopped", { removal: "settling" }, { next: "Present", reason: "Settling" }],
  [
    "is let go in a terminating namespace",
    { removal: "retain" },
    { next: "Present", reason: "Reconciling", action: "finalizer" },
  ],
  [
    "is kept while a Host names it",
    { users: [{ kind: "Host", metadata: { name: "db" } }] },
    { next: "Present", reason: "InUse" },
  ],
  [
    "is kept while the provider shows a user",
    { object: { usedBy: [{ what: "server 1" }] } },
    { next: "Present", reason: "InUse" },
  ],
  ["is kept while it is protected", { object: { protection: "it is on" } }, { next: "Present", reason: "Protected" }],
  [
    "is held when its mark has a later Retain",
    { object: { mark: { removal: "none.2" } } },
    { next: "Present", reason: "Retained", hold: "Retained" },
  ],
  [
    "has its parts swept once it is gone",
    { object: undefined },
    { next: "Deleting", reason: "Sweeping", action: "sweep" },
  ],
  [
    "keeps its parts once a person has let go of it",
    { object: undefined, record: { forgottenAt: ago(minute), state: { kind: "Deleting" } } },
    { next: "Deleting", reason: "Reconciling", action: "finalizer" },
  ],
]);
