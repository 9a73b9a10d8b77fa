import { expect, test } from "vitest";
import { mayHaveNode, planLeftNodes } from "./left-nodes.ts";

const known = { name: "web-1", uid: "u1" };
const unseen = { name: "web-1", serverId: "7" };
const present = (more) => ({
  kind: "present",
  node: { name: "web-1", uid: "u1", providerID: "stub://7", ready: false, ...more },
});

// biome-ignore format: a table
test.each([
  ["is taken over while the cluster cannot be seen", { leaving: [known], seen: { kind: "unknown" } }, [known], 0],
  ["only once", { had: [known], leaving: [known], seen: { kind: "unknown" } }, [known], 0],
  ["is its host's to delete otherwise", { leaving: [known], seen: present() }, [], 0],
  ["is deleted, and kept in mind until that shows", { had: [known], seen: present() }, [known], 1],
  ["is not deleted while it says Ready", { had: [known], seen: present({ ready: true }) }, [known], 0],
  ["is forgotten once it is gone", { had: [known], seen: { kind: "absent" } }, [], 0],
  ["is not another of its name", { had: [known], seen: present({ uid: "u2" }) }, [], 0],
  ["is left to a host that has it again", { had: [known], seen: present(), inUse: true }, [], 0],
  ["is known by its server if it was never seen", { had: [unseen], seen: present() }, [unseen], 1],
  ["or by its name if it names no server", { had: [unseen], seen: present({ providerID: undefined }) }, [unseen], 1],
  ["and by no other", { had: [unseen], seen: present({ providerID: "stub://17" }) }, [], 0],
])("a Node that is left behind %s", (_words, { had, leaving = [], seen, inUse = false }, kept, deletions) => {
  const cluster = { status: { leftNodes: had } };
  const plan = planLeftNodes({ cluster, leaving, findNode: () => seen, isInUse: () => inUse });
  expect([plan.kept, plan.toDelete.length]).toEqual([kept, deletions]);
});

const installing = { kind: "Installing", system: {} };

// biome-ignore format: a table
test.each([
  ["has the Node that its record names", { kind: "InService", system: { node: known } }, {}, true],
  ["and no other", { kind: "InService", system: { node: { ...known, uid: "u2" } } }, {}, false],
  ["may have registered under the old Node of its machine", installing, {}, true],
  ["or under one that names no machine", { kind: "Creating" }, { providerID: undefined }, true],
  ["but not under another server's", installing, { providerID: "stub://17" }, false],
  ["nor under another name", installing, { name: "web-2" }, false],
  ["nor while it runs nothing", { kind: "Clean" }, {}, false],
])("a host %s", (_words, state, facts, has) => {
  const host = { metadata: { name: "web-1" }, status: { serverId: "7" } };
  expect(mayHaveNode(host, { state }, present(facts).node)).toBe(has);
});
