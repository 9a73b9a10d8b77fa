import { because, deletion, doing, gateTable, notes, passes, running, sofar, waits } from "../../test/gate.ts";
import { ago, knownNode, now } from "../../test/situation.ts";
import { hour, minute } from "../duration.ts";
import { maintenanceWindow, shutWindow, windowForOrder } from "./window.ts";

// It is noon.
const daily = (schedule, duration = "1h") => [{ schedule: `${schedule} * * *`, duration }];
const usual = [deletion, because("Outdated"), { spec: { windows: daily("0 14") } }];
const shut = waits("WaitingForWindow", {
  severity: "ready",
  until: now + 2 * hour,
  nextWindow: { at: now + 2 * hour },
});
const permitted = (ms) => sofar({ consent: { permittedAt: ago(ms), approved: ["Retained"] } });
const waited = (reason) => ({ record: { wait: { reason } } });
const shown = { status: { conditions: [{ type: "Ready", message: "No room." }] } };

// biome-ignore format: a table
gateTable("outside its window", maintenanceWindow, usual, [
  ...["Outdated", "Roll", "Service", "InPlaceChange"].map((cause) => [`${cause} waits`, because(cause), shut]),
  ...["Request", "Repair", "WantedAbsent"].map((cause) => [`${cause} does not wait`, because(cause), passes]),
  ["a power-off does not wait", [because("InPlaceChange"), doing("powerOff")], passes],
  ["nor what stops nothing", doing(undefined), passes],
  ["nor an install that never finished", { from: { kind: "Installing" } }, passes],
  ["nor a founder that holds the keys", running({ kubernetes: { founder: true }, node: knownNode }), passes],
  ["nor a machine that a service has left out of service", { server: { service: { stage: "resumable", keys: [] } } }, passes],
  ...Object.entries({ leavingSince: now, drain: {}, leftEtcd: true, sentAt: now, startedAt: now }).map(([field, value]) =>
    [`an update with ${field} is finished`, sofar({ [field]: value }), passes]),
  ["an update goes once it is open", { spec: { windows: daily("0 12") } }, passes],
  ["a window that never comes is reported", { spec: { windows: daily("nonsense") } }, waits("InvalidSpec")],
  ["an update that had no turn says so", [waited("WaitingForOthers"), shown],
    notes({ missed: "No room." }, { event: "WindowMissed", record: { wait: undefined } })],
  ["so does one that a hook kept back", waited("WaitingForHook"), notes({ missed: "" })],
  ["one that waited at an earlier gate missed nothing", waited("AwaitingGuard"), shut],
  ["what it missed stays in view", sofar({ missed: "No room." }), waits("WaitingForWindow", { message: /missed the last one: No room/ })],
  ["a permit is kept for as long as it counts", permitted(hour), waits("WaitingForWindow", { until: now + minute })],
  ["it is given back then", permitted(61 * minute), notes({ consent: { permittedAt: undefined, deferred: true, approved: ["Retained"] } })],
]);

const closedAgo = (minutes, more) => ({ pool: { windows: daily("0 11", `${60 - minutes}m`), ...more } });
const leaves = (leave) => ({ record: { member: { leave } } });
const later = waits("WaitingForWindow", { nextWindow: { at: now + 23 * hour } });

// biome-ignore format: a table
gateTable("after its pool's window, a member that is rolled", maintenanceWindow, [deletion, because("Roll"), leaves({})], [
  ["may go while the window is open", { pool: { windows: daily("0 12") } }, passes],
  ["may go for as long as its successor has to come up", closedAgo(19), passes],
  ["and no longer", closedAgo(21), later],
  ["for minReadySeconds too", closedAgo(21, { minReadySeconds: 120 }), passes],
  ["may do so in place", [closedAgo(19), leaves(undefined), running({ replace: {} })], passes],
  ["may not go to make room", [closedAgo(1), leaves({ makesRoom: true })], later],
  ["may not go without an order", [closedAgo(1), { record: { member: undefined } }], later],
  ["may not go without an order or a system", [closedAgo(1), { record: { member: undefined } }, running(undefined)], later],
  ["may not go for another update", [closedAgo(1), because("Service")], later],
]);

const openUntil = ({ context: { fleet, wanted } }) =>
  windowForOrder(fleet.pools.get("web").spec, wanted.provider, {}, now).until;

// biome-ignore format: a table
gateTable("an order's window", openUntil, deletion, [
  ["is looked at again when it closes", { pool: { windows: daily("0 12") } }, now + hour],
  ["and when the successor's time is up", closedAgo(5), now + 15 * minute],
]);

const forResize = ({ context }) => shutWindow(context, { cause: "Outdated", operation: "resize" })?.kind;

// biome-ignore format: a table
gateTable("an update that is under way", forResize, [...usual, sofar({ startedAt: now })], [
  ["opens no window for another operation", {}, "shut"],
  ["nor for another cause", doing("resize", { cause: "InPlaceChange" }), "shut"],
  ["is finished if format 1 did not name its operation", sofar({ provisional: true }), passes],
]);
