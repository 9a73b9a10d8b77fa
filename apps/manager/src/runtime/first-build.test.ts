import { sourceAnnotation } from "@hostwright/core";
import { expect, test } from "vitest";
import { holdOnFirstBuild } from "./first-build.ts";

const object = (kind, spec, name = "a", labels?) => ({
  kind,
  metadata: { name, labels, annotations: { [sourceAnnotation]: "a.yaml" } },
  spec,
});
const host = (spec = {}, ...rest) => object("Host", spec, ...rest);
const pool = (spec) => object("HostPool", spec);

test.each([
  ["a Delete Host goes", host({ deletionPolicy: "Delete" }), undefined, true],
  ["a Retain Host goes", host(), undefined, false],
  ["a Delete Host is renamed", host({ deletionPolicy: "Delete" }), host({ previousName: "a" }, "b"), false],
  ["a Host becomes Absent", host(), host({ state: "Absent" }), true],
  ["a Host drifts", host(), host({ vars: { a: "b" } }), false],
  ["a Host is replaced", host(), host({ vars: { a: "b" }, updatePolicy: "Replace" }), true],
  ["a machine leaves its pool", host({ state: "Available" }, "a", { a: "b" }), host({ state: "Available" }), true],
  ["a pool grows", pool({ replicas: 1 }), pool({ replicas: 2 }), false],
  ["a pool gets a size", pool({}), pool({ replicas: 2 }), true],
  ["a pool grows and rolls", pool({ replicas: 1, template: 1 }), pool({ replicas: 2, template: 2 }), true],
  ["a provider leaves Observe", object("HostProvider", { mode: "Observe" }), object("HostProvider", {}), true],
])("a first build in which %s", (_what, before, after, held) => {
  expect(holdOnFirstBuild([before], after ? [after] : []) !== undefined).toBe(held);
});
