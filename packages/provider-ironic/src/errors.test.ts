import { faultClasses } from "@hostwright/errors";
import fc from "fast-check";
import { expect, test } from "vitest";
import { classify } from "./errors.ts";

function verdict(status: number, json: unknown, operation = "deploy node") {
  return classify({ operation, method: "PUT", path: "/" }, { status, headers: {}, body: "", json });
}

const wrapped = (faultstring: unknown) => ({ error_message: JSON.stringify({ faultcode: "Client", faultstring }) });

test.each([
  [409, "Node n is locked by host c1, please retry", "Transient", "NodeLocked"],
  [409, "Node n can not be updated while a state transition is in progress.", "Transient", "NodeBusy"],
  [409, "A port with MAC address aa already exists.", "Conflict", "Duplicate"],
  [404, "Node n could not be found.", "Transient", "NodeNotFound"],
  [404, "Port p could not be found.", "Transient", undefined],
  [400, "Failed to validate deploy or power info for node n", "InvalidSpec", "ValidationFailed"],
  [403, "Access was denied to the following resource: baremetal:node:update", "Conflict", undefined],
  [503, "Requested action cannot be performed due to lack of free conductor workers.", "Transient", "NoWorker"],
  [500, "Timed out waiting for a reply to message ID 1", "OutcomeUnknown", undefined],
])("%i %s", (status, message, faultClass, code) => {
  expect(verdict(status, wrapped(message))).toEqual({ class: faultClass, code, message });
});

test("only a refused listing pauses the account", () => {
  expect(verdict(403, wrapped("Access was denied"), "list nodes")?.class).toBe("Credentials");
});

test("only Ironic's own exception says that a node is missing", () => {
  expect(verdict(404, { error: { message: "Node n could not be found." } })?.code).toBeUndefined();
});

test("any reply gives a verdict or none, and never throws", () => {
  const anything = fc.oneof(fc.jsonValue(), fc.string());
  const bodies = fc.oneof(
    anything,
    anything.map(wrapped),
    fc.record({ error_message: fc.oneof(anything, fc.json()) }),
    fc.record({ error: fc.record({ message: anything }) }),
  );
  fc.assert(
    fc.property(fc.integer({ min: 300, max: 599 }), bodies, (status, json) => {
      const found = verdict(status, json);
      return found === undefined || (faultClasses.includes(found.class) && typeof found.message === "string");
    }),
    { numRuns: 2000 },
  );
});
