import { expect, test } from "vitest";
import { structural } from "./structural.ts";

test.each([
  [{ type: "object", propertyNames: { pattern: "^a" } }, "propertyNames"],
  [{ type: "object", patternProperties: { "^a": { type: "string" } } }, "a pattern for keys"],
  [{ anyOf: [{ type: "object" }, { type: "string" }] }, "a union"],
])("what a CRD cannot check is an error, not a gap (%#)", (field, what) => {
  const schema = { type: "object", properties: { field } };
  expect(() => structural(schema, "Host.spec")).toThrow(`Host.spec.field: a CRD cannot express ${what}`);
});
