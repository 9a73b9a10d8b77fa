import { minute, second } from "@hostwright/core";
import { fault } from "@hostwright/errors";
import { VirtualClock } from "@hostwright/testkit";
import { expect, test } from "vitest";
import { createLog } from "./log.ts";
import { OutageLog } from "./outage-log.ts";

function logged() {
  const [clock, lines] = [new VirtualClock(), []];
  const log = createLog({ write: (line) => lines.push(JSON.parse(line)) }, {}, "info");
  return {
    clock,
    outages: new OutageLog(log, clock),
    said: () => lines.map(({ level, reason }) => `${level} ${reason}`),
  };
}

const down = fault("Transient", "list servers", "connection refused");
const once = ["warn Outage", "info OutageOver"];

test("a provider that fails every now and then for an hour is warned of twice", async () => {
  const { clock, outages, said } = logged();
  for (let round = 0; round < 60; round++) {
    outages.take({ kind: "reply", provider: "cloud", fault: down });
    outages.take({ kind: "reply", provider: "cloud", fault: down });
    outages.take({ kind: "reply", provider: "cloud" });
    await clock.advance(minute);
  }
  await clock.advance(5 * minute);
  expect(said()).toEqual([...once, ...once]);
});

test("one failure is no outage, and a host is heard of afterwards only if it has changed meanwhile", () => {
  const { outages, said } = logged();
  const state = (name, was, reason) => {
    const about = { kind: "Host", metadata: { name }, spec: { provider: "cloud" } };
    outages.take({ kind: "state", about, was, reason, message: "" });
  };
  outages.take({ kind: "reply", provider: "cloud", fault: down });
  state("old", "Provisioned", "Transient");
  state("new", "Building", "Transient");
  state("old", "Transient", "Provisioned");
  state("new", "Transient", "Provisioned");
  expect(said()).toEqual(["info Provisioned"]);
});

test("the many watches of the store make one outage, which lasts until the store is current", async () => {
  const { clock, outages, said } = logged();
  let current = false;
  outages.follow({ isCurrent: () => current });
  for (const kind of ["Hosts", "Secrets", "Leases"]) outages.storeFailed(`cannot watch ${kind}`);
  await clock.advance(minute);
  expect(said()).toEqual(["warn Outage"]);
  current = true;
  await clock.advance(5 * second);
  expect(said()).toEqual(once);
});

test("a cluster that was watched and is not any more is an outage, and one that never was is not", async () => {
  const { clock, outages, said } = logged();
  const about = { kind: "HostCluster", metadata: { name: "main" } };
  const reasons = ["Unreachable", "Watched", "Unreachable", "Watched"];
  for (const [at, reason] of reasons.entries())
    outages.take({ kind: "state", about, was: reasons[at - 1], reason, message: "" });
  await clock.advance(minute);
  expect(said()).toEqual(["info Unreachable", "info Watched", ...once]);
});
