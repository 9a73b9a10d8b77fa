import { doing, gateTable, passes, sofar, waits, wipe } from "../../test/gate.ts";
import { now } from "../../test/situation.ts";
import { second } from "../duration.ts";
import { otherServices, serviceTurnOf, stoppedByFailure } from "./service-turn.ts";

const other = (stage, { keys = ["bmc", "bios"], mark, ...more } = {}) => ({
  others: [{ id: "8", name: "web-2", mark: { host: "web-2", ...mark }, service: stage && { stage, keys }, ...more }],
});
const usual = [wipe, doing("service"), { otherHosts: ["web-2"], diff: { service: [{ key: "bios" }] } }];
const stops = waits("RolloutStopped", { message: /failed on web-2/ });

// biome-ignore format: a table
gateTable("a change", ({ context }) => stoppedByFailure(context, "Provisioned", ["bios"]), usual, [
  ["stops once it has failed on another host", other("failed"), stops],
  ["stops although that host is quarantined", other("failed", { mark: { aside: "quarantined.1.forgotten" } }), stops],
  ["goes on while it is under way there", other("underWay"), passes],
  ["goes on if another change failed", other("failed", { keys: ["bmc"] }), passes],
  ["goes on beside a host that has no service", other(undefined), passes],
  ["is not stopped by its own failure", { server: { service: { stage: "failed", keys: ["bios"] } } }, passes],
  ["nor by another fleet's", other("failed", { mark: { fleet: "test" } }), passes],
  ["nor by a removed host's", [other("failed"), { otherHosts: [] }], passes],
  ["nor by one in maintenance", other("failed", { mark: { aside: "maintenance.1" } }), passes],
  ["nor by one that is forgotten", other("failed", { mark: { aside: "forgotten.1" } }), passes],
]);

const turn = { grants: { serviceTurn: true } };
const busy = other("underWay", { state: "busy" });
const after = waits("WaitingForOthers", { until: now + 10 * second, message: /until web-2 has/ });
const asks = waits("WaitingForOthers", { serviceTurn: "asks", message: /another host/ });

// biome-ignore format: a table
gateTable("a service", otherServices, usual, [
  ["asks for the provider's turn", {}, asks],
  ["goes with it", turn, passes],
  ["needs none once it is sent", sofar({ sentAt: now }), passes],
  ["is the only operation that does", doing("reboot"), passes],
  ["waits for another that is under way", [turn, busy], after],
  ["does not wait for one that has failed", [turn, other("failed")], passes],
  ["goes beside another where a cluster limits them", [busy, { node: {} }], passes],
  ["also while that cluster cannot be seen", [busy, { node: "unknown" }], passes],
  ["or where a pool does", [busy, { wanted: { pool: "web" } }], passes],
  ["but not for a clean machine", [busy, { wanted: { pool: "web" }, from: { kind: "Clean" } }], after],
  ["waits there for the same change whose result nobody has noted", [other("underWay"), { node: {} }], after],
  ["but not for another change", [other("underWay", { keys: ["bmc"] }), { node: {} }], passes],
  ["nor for one that is judged", [other("resumable"), { node: {} }], passes],
]);

const turnOf = ({ context: { record, host } }) => serviceTurnOf(record, { serviceTurn: "asks" }, host.status);
const state = (kind, more) => ({ state: { kind, binding: {}, ...more } });
const cleaning = state("Wiping", { forService: true });
const servicing = state("InService", { system: {}, outage: { servicing: true } });
const is = (severity) => ({ status: { severity } });

// biome-ignore format: a table
gateTable("the provider's turn", turnOf, [...usual, is("working")], [
  ["is only asked for before the request", {}, "asks"],
  ["is kept once that is sent", sofar({ sentAt: now }), "has"],
  ["is not kept for another request", doing("reboot", { sentAt: now }), "asks"],
  ["is kept while the provider services the system", servicing, "has"],
  ["is given up when that stalls", [servicing, is("stalled")], "asks"],
  ["is given up after it", state("InService", { system: {} }), "asks"],
  ["is kept while a clean machine is serviced", cleaning, "has"],
  ["also when that is tried again", [cleaning, is("stalled")], "has"],
  ["but not when it needs a person", [cleaning, is("blocked")], "asks"],
  ["is not kept for a wipe", state("Wiping"), "asks"],
]);
