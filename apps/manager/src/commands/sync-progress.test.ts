import { expect, test } from "vitest";
import { SyncProgress } from "./sync-progress.ts";

const host = (name, phase, severity, reason, message = "") => ({
  host: { metadata: { name }, status: { phase } },
  summary: { severity, reason, message },
});
const fleetOf = (...hosts) => ({ hosts: () => hosts, others: () => [] });
const building = fleetOf(
  host("a", "Provisioned", "ready", "Provisioned"),
  host("b", "Provisioning", "working", "Building", "It is starting."),
  host("c", "Provisioning", "working", "Building", "It is initializing."),
  host("d", "Pending", "stalled", "Capacity", "No\x1b[2J\nstock."),
);

function shown(output, env = {}) {
  const writes = [];
  const progress = new SyncProgress({ stderr: { ...output, write: (text) => writes.push(text) }, env });
  return { progress, writes };
}

test.each([
  [{}, {}],
  [{ isTTY: true }, { TERM: "dumb" }],
])("a log gets plain lines when something has changed, and once a minute: %j %j", (output, env) => {
  const { progress, writes } = shown(output, env);
  for (let ms = 0; ms <= 75_000; ms += 500) progress.show(building, ms);
  progress.show(fleetOf(host("a", "Provisioned", "ready", "Provisioned")), 80_000);
  progress.clear();
  const lines =
    "1 Provisioned, 2 Provisioning, 1 Pending\n  d: Capacity: No [2J stock.\n  b and 1 more: Building: It is starting.\n";
  expect(writes).toEqual([`10s  ${lines}`, `70s  ${lines}`, "80s  1 Provisioned\n"]);
});

test("a terminal gets lines that fit, and loses exactly those to a warning or to the end", () => {
  const { progress, writes } = shown({ isTTY: true, columns: 20 });
  progress.show(building, 1000);
  progress.write("warning\n");
  progress.show(fleetOf(), 2000);
  progress.clear();
  expect(writes).toEqual([
    "\x1b[?7l1s  1 Provisioned,…\n  d: Capacity: No …\n  b and 1 more: Bu…\n\x1b[?7h",
    "\r\x1b[3A\x1b[J",
    "warning\n",
    "\x1b[?7l2s  No hosts\n\x1b[?7h",
    "\r\x1b[1A\x1b[J",
  ]);
});
