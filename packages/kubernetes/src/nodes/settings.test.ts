import { expect, test } from "vitest";
import { factsOf, settingsPatch } from "./settings.ts";

const none = { labels: {}, annotations: {}, taints: [] };
const taint = { key: "a", effect: "NoExecute" };
const nodeWith = (record, spec = {}) => ({
  metadata: { name: "n", uid: "u", labels: { a: "1" }, annotations: { "hostwright.dev/managed": record } },
  spec: { providerID: "p://1", ...spec },
});

test.each(["{", "null", "[]", '{"version":1,"labels":"a"}'])("the damaged record %s owns nothing", (record) => {
  expect(factsOf(nodeWith(record)).managed).toEqual(none);
  expect(settingsPatch(nodeWith(record), "p://1", none).value.metadata.labels).toEqual({});
});

test.each([
  ["a newer Hostwright", '{"version":2}', none],
  ["Hostwright's own", "", { ...none, annotations: { "hostwright.dev/cordoned": "true" } }],
  ["a:NoExecute is listed twice", "", { ...none, taints: [taint, { ...taint, value: "x" }] }],
])("settings are refused: %s", (words, record, settings) => {
  expect(settingsPatch(nodeWith(record), "p://1", settings).fault.message).toContain(words);
});

const disabled = { "cluster-autoscaler.kubernetes.io/scale-down-disabled": "true" };
test.each([
  [{}, "ToBeDeletedByClusterAutoscaler", "marked"],
  [{ ...disabled, "hostwright.dev/remove-first": "true" }, "a", "marked"],
  [{}, "DeletionCandidateOfClusterAutoscaler", "candidate"],
  [disabled, "DeletionCandidateOfClusterAutoscaler", "disabled"],
  [{ "cluster-autoscaler.kubernetes.io/scale-down-disabled": "false" }, "a", undefined],
])("for a scale-down, a Node with %j and the taint %s is %s", (annotations, key, scaleDown) => {
  expect(factsOf({ metadata: { annotations }, spec: { taints: [{ key }] } }).scaleDown).toBe(scaleDown);
});

test("the order of taints, an empty value and timeAdded are no difference", () => {
  const other = { key: "b", effect: "NoSchedule" };
  const record = '{"version":1,"labels":[],"annotations":[],"taints":["a:NoExecute","b:NoSchedule"]}';
  const node = nodeWith(record, { taints: [other, { ...taint, timeAdded: "2027-01-01T00:00:00Z" }] });
  expect(factsOf(node).managed.taints).toEqual([taint, other]);
  const settings = { ...none, taints: [{ ...taint, value: "" }, other] };
  expect(settingsPatch(node, "p://2", settings)).toEqual({ ok: true, value: undefined });
});
