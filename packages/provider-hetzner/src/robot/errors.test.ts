import { faultClasses } from "@hostwright/errors";
import fc from "fast-check";
import { expect, test } from "vitest";
import { classify } from "./errors.ts";

const call = (method) => ({ operation: "test", method, path: "/" });
const reply = (status, json) => ({ status, headers: {}, body: "", json });

const methods = fc.constantFrom("GET", "POST", "DELETE");
const statuses = fc.oneof(fc.constantFrom(400, 401, 403, 404, 409, 500, 503), fc.integer({ min: 300, max: 599 }));
const codes = fc.oneof(fc.constantFrom("RATE_LIMIT_EXCEEDED", "SERVER_NOT_FOUND", "constructor"), fc.string());
const anything = fc.jsonValue({ maxDepth: 2 });
const errors = fc.record({ code: codes, message: anything, interval: anything, missing: anything, invalid: anything });
const bodies = fc.oneof(anything, fc.record({ error: anything }), fc.record({ error: errors }));

test.each([
  ["GET", 403, "RATE_LIMIT_EXCEEDED", "RateLimited"],
  ["POST", 400, "INVALID_INPUT", "InvalidSpec"],
  ["POST", 403, "FORBIDDEN", "Conflict"],
  ["POST", 409, "RESET_MANUAL_ACTIVE", "Conflict"],
  ["POST", 500, "RESET_FAILED", "OperationFailed"],
  ["POST", 500, "INTERNAL_ERROR", "OutcomeUnknown"],
  ["GET", 500, "INTERNAL_ERROR", "Transient"],
  ["POST", 503, "MAINTENANCE", "Transient"],
])("%s answered %i %s is %s", (method, status, code, expected) => {
  expect(classify(call(method), reply(status, { error: { code, message: "m" } })).class).toBe(expected);
});

test("invalid input names its fields", () => {
  const error = { code: "INVALID_INPUT", message: "invalid input", missing: null, invalid: ["os", "type"] };
  expect(classify(call("POST"), reply(400, { error })).message).toBe("invalid input; invalid: os, type");
});

test("whatever the reply holds, a 401 and only a 401 pauses the account", () => {
  fc.assert(
    fc.property(methods, statuses, bodies, (method, status, body) => {
      expect(classify(call(method), reply(status, body))?.class === "Credentials").toBe(status === 401);
    }),
    { numRuns: 1000 },
  );
});

test("each of Robot's errors has a class, a bounded wait, and no promise that it cannot keep", () => {
  fc.assert(
    fc.property(methods, statuses, errors, (method, status, error) => {
      const verdict = classify(call(method), reply(status, { error }));
      expect(faultClasses).toContain(verdict.class);
      expect(verdict.retryAfterMs ?? 0).toBeLessThanOrEqual(3_600_000);
      if (method === "GET") expect(verdict.class).not.toBe("OutcomeUnknown");
      if (error.code === "RATE_LIMIT_EXCEEDED" && status !== 401) expect(verdict.class).toBe("RateLimited");
      else if (method !== "GET" && status >= 500 && status !== 503) expect(verdict.class).not.toBe("Transient");
    }),
    { numRuns: 1000 },
  );
});
