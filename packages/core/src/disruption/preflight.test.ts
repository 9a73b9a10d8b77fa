import { acts, deletion, doing, gateTable, lastMoment, passes, sofar, waits, wipe } from "../../test/gate.ts";
import { ago, broken, holding, knownNode, now } from "../../test/situation.ts";
import { minute } from "../duration.ts";
import { preflight } from "./preflight.ts";

const replacing = sofar({ verb: "replace" });
const verifies = (by) => acts({ kind: "verify", by });
const verified = (ms = 0) => ({ checked: { preflight: ago(ms) } });
const leaving = (leave) => ({ record: { member: { leave } } });
const makingRoom = leaving({ makesRoom: true });
const noUserData = { spec: { userData: { secretRef: { name: "boot" } } }, missingSecret: "boot" };
const soldOut = { soldOut: ["small in north"] };
const sent = sofar({ sentAt: now });

// biome-ignore format: a table
gateTable("before a cloud server goes", preflight, deletion, [
  ["nothing is checked without a successor", {}, passes],
  ["nor for a member that only leaves", leaving({}), passes],
  ["nor for one that stays", { record: { member: {} } }, passes],
  ["the provider is asked before a replacement", replacing, verifies("delete")],
  ["and before a rebuild", [replacing, doing("rebuild")], verifies("rebuild")],
  ["and before a member makes room", makingRoom, verifies("delete")],
  ["but not if that member goes for another purpose", [makingRoom, sofar({ verb: "update" })], passes],
  ["nothing is checked before a reboot", [replacing, doing("reboot")], passes],
  ["nor for a server that holds nothing", [replacing, { risk: "none" }], passes],
  ["the successor needs its user data", [replacing, noUserData], waits("BootDataUnavailable")],
  ["and stock", [replacing, soldOut], waits("Capacity", { severity: "stalled", until: now + minute })],
  ["which a fallback may have", [replacing, soldOut, { providerCan: { placements: () => ["small in north", "other"] } }], verifies("delete")],
  ["the stock is asked for again when its pause is over", [replacing, soldOut, { now: now + minute }], verifies("delete")],
  ["a rebuild needs no stock", [replacing, doing("rebuild"), soldOut], verifies("rebuild")],
  ["a resize is checked, and needs no user data", [doing("resize"), noUserData], verifies("resize")],
  ["it is not checked again once it has begun", [doing("resize"), sent], passes],
  ["an old word opens the first gates", [replacing, verified(60 * minute)], passes],
  ["it counts for half a minute at the last", [makingRoom, verified(minute / 2), lastMoment], passes],
  ["and no longer", [makingRoom, verified(minute / 2 + 1), lastMoment], verifies("delete")],
  ["a rebuild needs no stock, so its word counts for five", [replacing, doing("rebuild"), verified(5 * minute), lastMoment], passes],
  ["and not beyond", [replacing, doing("rebuild"), verified(5 * minute + 1), lastMoment], verifies("rebuild")],
  ["what the successor inherits is read last", [replacing, verified(), lastMoment, { result: { ip: 1 } }],
    acts({ kind: "handover" }, { learnt: { state: { disruption: { handover: { ip: 1 } } } } })],
  ["and once", [replacing, verified(), lastMoment, { checked: { handover: now } }], passes],
  ["not after the request", [replacing, verified(), lastMoment, sent], passes],
  ["and not for a rebuild", [replacing, doing("rebuild"), verified(), lastMoment], passes],
]);

const misfit = { server: holding("installed", { misfit: broken }) };
const noRoom = { providerCan: { preflight: (_machine, goal) => (goal === "install" ? broken : undefined) } };
const install = doing("install", { verb: "create" });

// biome-ignore format: a table
gateTable("before a machine is overwritten", preflight, wipe, [
  ["a wipe needs no word of the provider's", {}, passes],
  ["its disks have to match", misfit, waits("OperationFailed", { severity: "blocked" })],
  ["they need not for a reboot", [misfit, doing("reboot")], passes],
  ["a provider may have no such check", [install, { providerCan: { preflight: undefined } }], passes],
  ["an install has to fit", [install, noRoom], waits("OperationFailed")],
  ["so does the one that follows a wipe", [replacing, noRoom], waits("OperationFailed")],
  ["and that of a member's successor", [makingRoom, sofar({ verb: "wipe" }), noRoom], waits("OperationFailed")],
  ["none has to where none follows", noRoom, passes],
  ["the provider is asked before a reinstall", replacing, verifies("rebuild")],
  ["which needs its user data", [replacing, noUserData], waits("BootDataUnavailable")],
  ["an install needs it too", [install, noUserData], waits("BootDataUnavailable")],
  ["the old Node is deleted before it", [install, { node: {}, record: { staleNode: knownNode } }], acts({ kind: "deleteNode" })],
  ["its name has to be free", [install, { node: { providerID: "stub://8" } }], waits("Conflict")],
  ["nothing else is asked of it", install, passes],
]);
