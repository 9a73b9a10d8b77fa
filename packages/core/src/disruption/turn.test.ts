import { expect, test } from "vitest";
import { approved, deletion, gateTable, passes, sofar, waits } from "../../test/gate.ts";
import { now } from "../../test/situation.ts";
import { clusterTurns, poolTurns, turn } from "./turn.ts";

// biome-ignore format: a table
test.each([
  ["the first to ask goes", { asking: ["b", "a"] }, ["b"]],
  ["as many go as maxUnavailable allows", { maxUnavailable: 2, asking: ["a", "b", "c"] }, ["a", "b"]],
  ["nobody goes until the last is back", { out: ["a"], asking: ["b"] }, ["a"]],
  ["a turn is kept when maxUnavailable is lowered", { out: ["a", "b"], asking: ["c"] }, ["a", "b"]],
  ["a Node that is down by itself takes the room", { down: ["a"], asking: ["b"] }, []],
  ["that host may go, since it takes no further room", { down: ["a"], asking: ["b", "a"] }, ["a"]],
  ["hosts that are down still go one at a time", { down: ["a", "b"], asking: ["a", "b"] }, ["a"]],
  ["those that are out come in the order of their names", { maxUnavailable: 2, asking: ["b", "a"] }, ["a", "b"]],
  ["a host that is out and down counts once",
    { maxUnavailable: 2, out: ["a"], down: ["a"], asking: ["b"] }, ["a", "b"]],
])("in a cluster, %s", (_words, { down, ...facts }, granted) => {
  expect(clusterTurns({ maxUnavailable: 1, out: [], down: new Set(down), ...facts })).toEqual(granted);
});

const well = { a: "serving", b: "serving", c: "serving" };
const unseen = { a: "unknown", b: "unknown", c: "unknown" };

// Each row gives the members, those that ask, and how many have to go on serving.
// biome-ignore format: a table
test.each([
  ["the first to ask goes", well, ["b", "a"], 2, ["b"]],
  ["members go down to the floor", well, ["a", "b", "c"], 1, ["a", "b"]],
  ["nobody goes when all are needed", well, ["a"], 3, []],
  ["a surged member makes room", { ...well, d: "serving" }, ["a", "b"], 3, ["a"]],
  ["a member that is out takes the room", { ...well, c: "out" }, ["a"], 2, []],
  ["that member may go, since it takes no further room", { ...well, c: "out" }, ["a", "c"], 2, ["c"]],
  ["a member that is off is not counted on, and may go", { ...well, c: "off" }, ["a", "c"], 2, ["c"]],
  ["a serving member does not count on one that cannot be seen", { ...well, c: "unknown" }, ["a"], 2, []],
  ["one that cannot be seen counts on no member that is out", { ...unseen, c: "out" }, ["a"], 2, []],
  ["members that cannot be seen go one at a time", unseen, ["a", "b", "c"], 2, ["a"]],
])("in a pool, %s", (_words, members, names, floor, granted) => {
  const asking = names.map((name) => ({ name, availability: members[name], floor }));
  expect(poolTurns(Object.values(members), asking)).toEqual(granted);
});

const noRoom = (message) => waits("WaitingForOthers", { message });
const member = { pool: {}, grants: { poolTurn: false } };
const whileOut = { pool: {}, grants: { poolTurn: "whileOut" } };
const noClusterRoom = { grants: { clusterRoom: false } };
const installing = { from: { kind: "Installing" } };
const lost = { controlPlane: { etcd: { kind: "lost" } }, node: { controlPlane: true } };

// biome-ignore format: a table
gateTable("a host's turn", turn, [deletion, { node: {} }], [
  ["is waited for in its cluster", {}, noRoom(/cluster main, which counts/)],
  ["also before that has a status", { clusterStatus: undefined }, noRoom(/cluster main/)],
  ["comes after those that are out", { outOfCluster: ["web-2"] }, noRoom(/web-2 must be back/)],
  ["is in the cluster's status", { outOfCluster: ["web-1"] }, passes],
  ["is spent once the host is back", [{ outOfCluster: ["web-1"] }, noClusterRoom], noRoom(/cluster main, which counts/)],
  ["and lasts until then", [{ outOfCluster: ["web-1"], node: { ready: false } }, noClusterRoom], passes],
  ["is waited for while the cluster cannot be seen", { node: "unknown" }, noRoom(/cluster main/)],
  ["is not needed without a Node", { node: "absent" }, passes],
  ["nor where the Node is another's", { node: { providerID: "stub://8" } }, passes],
  ["nor outside a cluster", { node: undefined }, passes],
  ["nor where the HostCluster is gone", { noCluster: true }, passes],
  ["is a member's pool's to give", [member, { outOfCluster: ["web-1"] }], noRoom(/pool web/)],
  ["is not the cluster's then", { pool: {} }, passes],
  ["counts while the member is out, if it was given for that", [whileOut, { node: { ready: false } }], passes],
  ["lapses once that member serves", whileOut, noRoom(/pool web/)],
  ["is the cluster's once the pool is gone", { pool: {}, wanted: { poolRemoved: true } }, noRoom(/cluster main/)],
  ["is waited for by a member that is no Node", [member, { node: undefined }], noRoom(/pool web/)],
  ["but not before it has served", [member, { node: undefined }, installing], passes],
  ["unless it has joined", [member, installing], noRoom(/pool web/)],
  ["is not asked for once the request is sent", sofar({ sentAt: now }), passes],
  ["nor once it has left etcd", sofar({ leftEtcd: true }), passes],
  ["nor once a person has given up its cluster", [lost, approved("EtcdMember")], passes],
]);
