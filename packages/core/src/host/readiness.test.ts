import { expect, test } from "vitest";
import { metal } from "../../test/providers.ts";
import { ago, inputOf, inRescue, merge, onMetal } from "../../test/situation.ts";
import { minute } from "../duration.ts";
import { decideHost } from "./decide.ts";
import { availabilityOf } from "./readiness.ts";

const restarted = { kind: "InService", ...onMetal, outage: { cause: "Request", since: ago(minute) } };
const due = { kind: "Disrupting", from: restarted, disruption: { operation: "wipe" } };
const usual = { on: metal, state: { kind: "InService", binding: onMetal.binding, system: onMetal.system }, server: {} };

test.each([
  ["is out as a rule", restarted, {}, "out"],
  ["may serve, and so needs room to go down again", due, {}, "unknown"],
  ["needs none while its provider is at work on it", due, { server: { state: "busy" } }, "out"],
  ["needs none while it is set aside", due, { server: inRescue }, "out"],
  ["needs none while its Node says that it is down", due, { node: { ready: false } }, "out"],
])("a host that has just been restarted %s", (_, state, differences, availability) => {
  const { context } = decideHost(inputOf(merge(usual, differences)));
  const record = { ...context.record, state };
  expect(availabilityOf(record, { ...context, record })).toBe(availability);
});
