import {
  approved,
  because,
  deletion,
  doing,
  endsHold,
  foreign,
  gateTable,
  heldFor,
  holds,
  lastMoment,
  notes,
  passes,
  running,
  sofar,
  waits,
} from "../../test/gate.ts";
import { ago, now } from "../../test/situation.ts";
import { hour, minute } from "../duration.ts";
import { guard } from "./guard.ts";

const key = (cause = "WantedAbsent") => `delete/${cause}/${ago(hour)}`;
const asks = (more) => waits("AwaitingGuard", { needsPermit: { budget: "destroy", ...more } });
const answer = (granted, more) => ({ grants: { permit: { key: key(), granted, at: now, ...more } } });
const permitted = (ms) => sofar({ consent: { permittedAt: ago(ms) } });
const exchanged = { cause: "Roll", exchanged: true };

// biome-ignore format: a table
gateTable("maxDestroy", guard, deletion, [
  ["counts a delete", {}, asks({ key: key(), approved: false, ahead: false, countedAt: undefined })],
  ["does not count a reboot", doing("reboot"), passes],
  ["does not count a server without data", { risk: "none" }, passes],
  ["ends the hold of what no longer counts", [{ risk: "none" }, heldFor("MassChange")], endsHold],
  ["does not count the autoscaler's removals", because("Autoscaler"), passes],
  ["does not count a first install", [foreign, doing("install", { verb: "create" })], passes],
  ["counts the removal of an unknown machine", foreign, asks()],
  ["counts a replacement", sofar({ verb: "replace" }), asks()],
  ["counts a clean machine that is in doubt", { from: { kind: "Clean", system: undefined }, record: { member: {} } }, asks()],
  ["does not count a member that is exchanged", [because("Roll"), { record: { member: { leave: exchanged } } }], passes],
  ["nor one that is exchanged in place", [because("Roll"), running({ replace: exchanged })], passes],
  ["counts it if it goes for another cause", { record: { member: { leave: exchanged } } }, asks()],
  ["counts a roll without a proven successor", [because("Roll"), running({ replace: { cause: "Roll" } })], asks()],
  ["notes its permit", answer(true), notes({ consent: { permittedAt: now } })],
  ["takes no permit that was for something else", answer(true, { key: "other" }), asks()],
  ["holds what it refuses", answer(false), holds("MassChange", /maxDestroy/)],
  ["goes on holding it without asking again", heldFor("MassChange"), holds("MassChange")],
  ["asks in spite of another hold", heldFor("Retained"), asks()],
  ["counts what is approved, and does not hold it", [approved("Retained"), answer(false)], asks({ approved: true })],
  ["lets an old permit through the first gates", permitted(hour), passes],
  ["lets a permit be used for a minute", [permitted(minute), lastMoment], passes],
  ["counts it anew after that", [permitted(minute + 1), lastMoment], asks({ countedAt: ago(minute + 1) })],
  ["does not take the old answer for a new one", [permitted(hour), lastMoment, answer(true, { at: ago(hour) })], asks()],
]);

const shut = { spec: { windows: [{ schedule: "0 2 * * *", duration: "1h" }] } };
const deferred = sofar({ consent: { deferred: true } });
const ahead = `${key("Outdated")}/ahead`;

// biome-ignore format: a table
gateTable("an update that waits for its window", guard, [deletion, because("Outdated"), shut], [
  ["is judged ahead", {}, asks({ key: ahead, ahead: true })],
  ["takes no place in the count", answer(true, { key: ahead }), notes({ consent: { deferred: true, permittedAt: undefined } })],
  ["is judged ahead only once", deferred, passes],
  ["stays held", [deferred, heldFor("MassChange")], holds("MassChange")],
  ["is counted once the window is open", [deferred, { spec: { windows: undefined } }], asks({ ahead: false })],
]);
