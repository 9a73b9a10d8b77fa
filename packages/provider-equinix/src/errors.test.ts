import { faultClasses } from "@hostwright/errors";
import fc from "fast-check";
import { expect, test } from "vitest";
import { classify } from "./errors.ts";

const calls = {
  list: { operation: "list devices", method: "GET", path: "/projects/1/devices" },
  read: { operation: "read device", method: "GET", path: "/devices/1" },
  create: { operation: "create device", method: "POST", path: "/projects/1/devices" },
};
const reply = (status, json, headers = { "x-request-id": "1" }) => ({
  status,
  headers,
  body: JSON.stringify(json),
  json,
});

test.each([
  ["read", 401, "Invalid authentication token", "Credentials"],
  ["list", 403, "You are not authorized to view this project", "Credentials"],
  ["list", 404, "Not found", "Credentials"],
  ["list", 403, "Rate limit exceeded", "RateLimited"],
  ["create", 403, "You may not use this plan", "Conflict"],
  ["create", 422, "There are no available servers", "Capacity"],
  ["create", 422, "Project quota reached", "Quota"],
  ["create", 422, "xx is not a valid metro", "InvalidSpec"],
  ["create", 500, "Rate limit store is locked", "OutcomeUnknown"],
  ["read", 503, "Oh snap", "Transient"],
])("%s: %i %s is %s", (call, status, words, faultClass) => {
  for (const json of [{ errors: [words] }, { error: words }]) {
    expect(classify(calls[call], reply(status, json))).toMatchObject({ class: faultClass, message: words });
  }
});

test.each([403, 404])("a %i without Equinix's request id is a stranger's", (status) => {
  expect(classify(calls.read, reply(status, { error: "Not found" }, {}))).toBeUndefined();
});

test("the table never throws, and only a 404 says that a device is missing", () => {
  const any = fc.jsonValue({ maxDepth: 2 });
  const words = fc.oneof(any, fc.constantFrom("Not found", "locked", "available servers", "while it is provisioning"));
  const json = fc.oneof(
    any,
    fc.record({ error: words, errors: fc.oneof(words, fc.array(words)) }, { requiredKeys: [] }),
  );
  fc.assert(
    fc.property(
      fc.constantFrom(...Object.values(calls)),
      fc.integer({ min: 300, max: 599 }),
      json,
      (call, status, body) => {
        const verdict = classify(call, reply(status, body));
        if (verdict) expect(faultClasses).toContain(verdict.class);
        if (verdict?.code === "not_found") expect(status).toBe(404);
      },
    ),
    { numRuns: 1000 },
  );
});
