import { expect, test } from "vitest";
import { poolLabel } from "./resources.ts";
import { planRevision } from "./revision.ts";

const object = (metadata = {}, spec = {}) => ({ kind: "HostPool", metadata: { name: "a", ...metadata }, spec });
const ours = (labels = [], annotations = []) => ({ labels, annotations });
const rack = { labels: { rack: "1" } };
const going = { deletionTimestamp: "2027-01-01T00:00:00Z" };
const member = { labels: { [poolLabel]: "p" } };

test.each([
  ["is new", object(), undefined, undefined, "put"],
  ["is unchanged", object(rack), object(rack), ours(["rack"]), "nothing"],
  ["has another spec", object({}, { paused: true }), object(), ours(), "put"],
  ["loses a label", object(), object(rack), ours(["rack"]), "put"],
  ["has somebody else's label", object(), object(rack), ours(), "nothing"],
  ["swaps an annotation that is gone", object({ annotations: { b: "" } }), object(), ours([], ["a"]), "put"],
  ["leaves replicas out", object(), object({}, { replicas: 5 }), ours(), "nothing"],
  ["was made by another tool", object(), object(), undefined, "put"],
  ["is back while it is being removed", object(), object(going), ours(), "put"],
  ["has a member's name", object(), object(member), undefined, "refuse"],
  ["is left out", undefined, object(), ours(), "prune"],
  ["is left out, and is another tool's", undefined, object(), undefined, "nothing"],
  ["is left out, and is being removed", undefined, object(going), ours(), "nothing"],
  ["is left out, and has become a member", undefined, object(member), ours(), "nothing"],
])("an object that %s", (_case, wanted, live, applied, expected) => {
  const { puts, prunes, problems } = planRevision(wanted ? [wanted] : [], live ? [live] : [], () => applied);
  const all = [...puts.map(() => "put"), ...prunes.map(() => "prune"), ...problems.map(() => "refuse")];
  expect(all.join() || "nothing").toBe(expected);
});
