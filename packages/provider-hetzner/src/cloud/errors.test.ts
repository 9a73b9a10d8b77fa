import { faultClasses } from "@hostwright/errors";
import fc from "fast-check";
import { expect, test } from "vitest";
import { classify } from "./errors.ts";

const calls = {
  list: { operation: "list servers", method: "GET", path: "/servers" },
  create: { operation: "create server", method: "POST", path: "/servers" },
  delete: { operation: "delete server", method: "DELETE", path: "/servers/1" },
};
const reply = (status, json) => ({ status, headers: {}, body: JSON.stringify(json), json });

test.each([
  ["list", 401, "unauthorized", "Credentials"],
  ["list", 403, "forbidden", "Credentials"],
  ["delete", 403, "forbidden", "Conflict"],
  ["create", 403, "maintenance", "Transient"],
  ["create", 403, "resource_limit_exceeded", "Quota"],
  ["create", 422, "placement_error", "Capacity"],
  ["create", 422, "service_error", "OutcomeUnknown"],
  ["create", 503, "unavailable", "OutcomeUnknown"],
  ["list", 504, "timeout", "Transient"],
  ["list", 404, "not_found", "Transient"],
  ["create", 422, "never_heard_of", "InvalidSpec"],
  ["delete", 423, "resource_locked", "Conflict"],
])("%s: %i %s is %s", (call, status, code, faultClass) => {
  expect(classify(calls[call], reply(status, { error: { code, message: "m", details: null } })).class).toBe(faultClass);
});

test("the message names the field at fault", () => {
  const details = { fields: [{ name: "image", messages: ["unknown image"] }] };
  const error = { code: "invalid_input", message: "invalid input", details };
  expect(classify(calls.create, reply(422, { error })).message).toBe("invalid input; image: unknown image");
});

test("the table never throws, and a 5xx never promises that a write changed nothing", () => {
  const any = fc.jsonValue({ maxDepth: 2 });
  const item = fc.oneof(any, fc.record({ name: any, messages: any }));
  const details = fc.oneof(any, fc.record({ fields: fc.array(item), limits: item }));
  const code = fc.oneof(any, fc.constantFrom("locked", "forbidden", "constructor", "__proto__"));
  const json = fc.oneof(any, fc.record({ error: fc.record({ code, message: fc.oneof(fc.string(), any), details }) }));
  fc.assert(
    fc.property(
      fc.constantFrom(...Object.values(calls)),
      fc.integer({ min: 300, max: 599 }),
      json,
      (call, status, body) => {
        const verdict = classify(call, reply(status, body));
        if (!verdict) return;
        expect(faultClasses).toContain(verdict.class);
        if (status >= 500 && call.method !== "GET") expect(verdict.class).toBe("OutcomeUnknown");
      },
    ),
    { numRuns: 1000 },
  );
});
