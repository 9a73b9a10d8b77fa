import { faultClasses } from "@hostwright/errors";
import fc from "fast-check";
import { expect, test } from "vitest";
import { classifyGlance, classifyNeutron, classifyNova, serverFault } from "./errors.ts";

const list = { operation: "list servers", method: "GET", path: "/servers/detail" };
const read = { operation: "read server", method: "GET", path: "/servers/abc" };
const create = { operation: "create server", method: "POST", path: "/servers" };
const remove = { operation: "delete server", method: "DELETE", path: "/servers/abc" };
const reply = (status, json) => ({ status, json, headers: {}, body: JSON.stringify(json) });

test.each([
  [list, 403, { forbidden: { message: "Policy doesn't allow it." } }, "Credentials"],
  [remove, 403, { forbidden: { message: "Policy doesn't allow it." } }, "Conflict"],
  [create, 403, { forbidden: { message: "Only volume-backed servers are allowed." } }, "InvalidSpec"],
  [create, 403, { forbidden: { message: "Maximum number of ports exceeded" } }, "Quota"],
  [create, 413, { overLimit: { message: "Slow down.", retryAfter: "5" } }, "RateLimited"],
  [list, 400, { badRequest: { message: "marker [x] not found" } }, "Transient"],
  [list, 500, { computeFault: { message: "Unexpected API Error." } }, "Transient"],
  [create, 500, { computeFault: { message: "Unexpected API Error." } }, "OutcomeUnknown"],
  [read, 404, { message: "Not here.", code: "404 Not Found", title: "Not Found" }, undefined],
])("Nova, case %#", (call, status, json, expected) => {
  expect(classifyNova(call, reply(status, json))?.class).toBe(expected);
});

test.each([
  ["No valid host was found. There are not enough hosts available.", false, "Capacity"],
  ["Exceeded maximum number of retries. Exhausted all hosts available", false, "Capacity"],
  ["Quota exceeded for cores, ram: Requested 4", false, "Quota"],
  ["Build of instance x aborted: VolumeSizeExceedsAvailableQuota", false, "Quota"],
  ["No valid host was found.", true, "OperationFailed"],
  [undefined, false, "OperationFailed"],
])("the fault %j of a server that has run: %s, is %s", (message, everRan, expected) => {
  expect(serverFault(message, everRan).class).toBe(expected);
});

test("any reply is classified or left to the kit, and a write's 5xx never promises that nothing happened", () => {
  const keys = fc.constantFrom("itemNotFound", "computeFault", "overLimit", "NeutronError", "message", "title", "type");
  const inner = fc.dictionary(keys, fc.oneof(fc.string(), fc.jsonValue()));
  const bodies = fc.oneof(fc.constant(undefined), fc.jsonValue(), inner, fc.dictionary(keys, inner));
  const statuses = fc.oneof(fc.constantFrom(400, 403, 404, 406, 409, 413), fc.integer({ min: 300, max: 599 }));
  fc.assert(
    fc.property(fc.constantFrom(list, read, create, remove), statuses, bodies, (call, status, json) => {
      for (const classify of [classifyNova, classifyNeutron, classifyGlance]) {
        const verdict = classify(call, reply(status, json));
        if (verdict === undefined) continue;
        expect(faultClasses).toContain(verdict.class);
        expect(verdict.message).toBeTypeOf("string");
        if (status >= 500 && call.method !== "GET") expect(verdict.class).toBe("OutcomeUnknown");
      }
    }),
    { numRuns: 500 },
  );
});
