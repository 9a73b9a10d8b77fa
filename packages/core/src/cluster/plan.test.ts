import { expect, test } from "vitest";
import { recordFormat } from "../status.ts";
import { removedFrom } from "./plan.ts";

const names = (count) => Array.from({ length: count }, (_, index) => `web-${index}`);
const going = (name) => ({
  metadata: { name, deletionTimestamp: "2027-01-01T00:00:00Z" },
  spec: {},
  status: { record: { format: recordFormat, state: { kind: "Unbound" }, wasNode: true } },
});
const after = (removed, hosts) => removedFrom({ status: { removed } }, hosts);

test("a cluster's list of removed hosts comes to rest, however many wait to go", () => {
  const hosts = names(250).map(going);
  const removed = after(undefined, hosts);
  expect(after(removed, hosts)).toEqual(removed);
});

test("it keeps the last 200 of those that have gone", () => {
  expect(after(names(200), [going("new")])).toEqual([...names(200).slice(1), "new"]);
});
