import { describe, expect, test } from "vitest";
import { now } from "../../test/situation.ts";
import { minute } from "../duration.ts";
import { resize } from "./resize.ts";

const current = { health: "ready", availableAt: 0, selected: true, served: true, domain: "", record: { state: {} } };
const old = { ...current, outdated: true };
const down = { ...current, health: "notReady" };
const south = { ...current, domain: "south" };
const told = (cause, member = current) => ({ ...member, leave: { cause } });
const unfinished = (kind) => ({ ...down, served: false, record: { state: { kind } } });
const beingDeleted = { ...current, record: { state: { kind: "Disrupting", disruption: { sentAt: now } } } };

/** A cloud pool of Nodes that has reached its 3 replicas. Its members are named a, b, c and so on. */
function resized({ members, spec, ...census }) {
  const named = members.map((member, index) => ({ ...member, name: "abcdef"[index] }));
  const { add, growth, remove, keep } = resize({
    spec: { template: { spec: { node: { cluster: "main" } } }, ...spec },
    replicas: 3,
    size: 3,
    active: named.filter(({ leave }) => !leave),
    leaving: named.filter(({ leave }) => leave),
    spare: Infinity,
    proven: named.some(({ outdated, health, availableAt }) => !outdated && health === "ready" && availableAt <= now),
    now,
    ...census,
  });
  const words = ({ cause, exchanged, makesRoom }) => [cause, exchanged && "exchanged", makesRoom && "makesRoom"];
  return {
    add,
    growth,
    remove: remove.map(({ member, order }) => [member.name, ...words(order)].filter(Boolean).join(" ")),
    keep: keep.map(({ name }) => name),
  };
}

function table(title, rows) {
  describe(title, () => {
    for (const [words, census, moves] of rows) {
      test(words, () => expect(resized(census)).toEqual({ add: 0, growth: 0, remove: [], keep: [], ...moves }));
    }
  });
}

// biome-ignore format: a table
table("scaling", [
  ["does nothing at the wanted size", { members: [current, current, current] }, {}],
  ["adds members, which is growth", { members: [current, current, current], replicas: 5 }, { add: 2, growth: 2 }],
  ["makes up for a lost member, which is none", { members: [current, current] }, { add: 1 }],
  ["calls back the up-to-date first",
    { members: [current, told("ScaleDown", old), told("ScaleDown", { ...current, outdated: false })], replicas: 2, size: 1 }, { keep: ["c"] }],
  ["leaves an unhealthy member to repair", { members: [current, down, current] }, {}],
  ["removes the unhealthy first, and then the outdated",
    { members: [current, old, down], replicas: 1, spec: { strategy: "OnDelete" } },
    { remove: ["c ScaleDown", "b ScaleDown"] }],
  ["removes from the fullest location", { members: [current, south, south], replicas: 2 }, { remove: ["b ScaleDown"] }],
  ["removes no serving member in place of one that a person has",
    { members: [current, current, { ...down, handsOff: true }], replicas: 2 }, {}],
  ["removes a marked member before the unhealthy, and a disabled one after the healthy",
    { members: [{ ...down, scaleDown: "disabled" }, current, down, { ...current, scaleDown: "marked" }], replicas: 1 },
    { remove: ["d ScaleDown", "c ScaleDown", "b ScaleDown"] }],
  ["removes a marked member rather than an outdated one, also during a roll",
    { members: [old, old, { ...current, scaleDown: "marked" }], replicas: 2 }, { remove: ["c ScaleDown"] }],
  ["does not call back what the autoscaler chose",
    { members: [current, current, told("Autoscaler")], size: 2 }, { add: 1, growth: 1 }],
  ["calls a member back rather than add one", { members: [current, current, told("ScaleDown")], size: 2 }, { keep: ["c"] }],
  ["fills the gap that a roll leaves with a new member", { members: [current, current, told("ScaleDown")] }, { add: 1 }],
  ["does not call back one whose delete was sent",
    { members: [current, current, told("ScaleDown", beingDeleted)], size: 2 }, { add: 1, growth: 1 }],
]);

// biome-ignore format: a table
table("a roll", [
  ["surges first, which is no growth", { members: [old, old, old] }, { add: 1 }],
  ["surges by maxSurge", { members: [old, old, old], spec: { maxSurge: 2 } }, { add: 2 }],
  ["waits while the new member is not Ready", { members: [old, old, old, down] }, {}],
  ["exchanges a member that is down, though another is in maintenance",
    { members: [{ ...down, outdated: true }, { ...down, handsOff: true }, current, current] }, { remove: ["a Roll exchanged"] }],
  ["exchanges none that serves then", { members: [old, { ...down, handsOff: true }, current, current] }, {}],
  ["takes none that is out for a reboot without room",
    { members: [{ ...down, outdated: true, returning: true }, { ...old, handsOff: true, health: "notReady" }], replicas: 1, size: 1 }, {}],
  ["waits for minReadySeconds", { members: [old, old, old, { ...current, availableAt: now + minute }] }, {}],
  ["exchanges one old member for one that works", { members: [old, old, old, current] },
    { remove: ["a Roll exchanged"] }],
  ["is no exchange in a pool that has no readiness check",
    { members: [old, old, old, current], spec: { template: { spec: {} } } }, { remove: ["a Roll"] }],
  ["surges again only once the old server is gone", { members: [told("Roll", old), old, old, current] }, {}],
  ["does not surge while a new server that a scale-down has dropped is still there",
    { members: [old, told("ScaleDown", { ...down, served: false, record: { state: { kind: "Installing", binding: {} } } })], replicas: 1, size: 1 },
    {}],
  ...["ScaleDown", "Roll"].map((cause) => [`does not surge until the wipe of an install that a ${cause} dropped has begun`,
    { members: [old, told(cause, unfinished("Foreign"))], replicas: 1, size: 1, spare: 1 }, {}]),
  ["surges once it has", { members: [old, told("ScaleDown", unfinished("Wiping"))], replicas: 1, size: 1, spare: 1 }, { add: 1 }],
  ["surges if that machine is stuck",
    { members: [old, told("ScaleDown", { ...unfinished("Foreign"), stalled: true })], replicas: 1, size: 1, spare: 1 }, { add: 1 }],
  ["drops a member that has no server yet, if old ones that are still there take its room",
    { members: [told("Roll", old), told("Roll", old), { ...down, served: false, record: { state: { kind: "Unbound" } } }], replicas: 1, size: 1 },
    { remove: ["c ScaleDown"] }],
  ["drops a member that has no server yet, if it would succeed nobody",
    { members: [old, current, { ...down, served: false, record: { state: { kind: "Unbound" } } }], replicas: 1, size: 1, spec: { maxSurge: 5, template: { spec: {} } } },
    { remove: ["c ScaleDown"] }],
  ["drops a member that has no server yet, if the surge is still taken",
    { members: [told("Roll", old), old, { ...down, served: false, record: { state: { kind: "Unbound" } } }], replicas: 1 },
    { remove: ["c ScaleDown"] }],
  ["gives up a successor that is down and outdated, while its predecessor waits for a turn",
    { members: [told("Roll", { ...old, needsTurn: true, availability: "serving" }), { ...down, outdated: true }], replicas: 1, size: 1 },
    { remove: ["b Roll makesRoom"] }],
  ["takes nobody out while a member cannot be seen",
    { members: [old, old, { ...old, health: "unknown" }, current] }, {}],
  ["makes room first where no host is spare", { members: [old, old, old], spare: 0 }, { remove: ["a Roll makesRoom"] }],
  ["risks one member on a template that has given none that works",
    { members: [old, old, old], spec: { maxSurge: 0, maxUnavailable: 2 } }, { remove: ["a Roll makesRoom"] }],
  ["stops at a first new member that does not come up",
    { members: [old, old, down], spec: { maxSurge: 0, maxUnavailable: 2 } }, {}],
  ["uses all of maxUnavailable once one works",
    { members: [old, old, current], spec: { maxSurge: 0, maxUnavailable: 2 } },
    { remove: ["a Roll exchanged makesRoom", "b Roll exchanged makesRoom"] }],
  ["counts as a scale-down what the pool loses on the way",
    { members: [old, old, current], replicas: 2 }, { remove: ["a ScaleDown"] }],
  ["calls a member back when the template is reverted", { members: [told("Roll"), current, current] }, { keep: ["a"] }],
  ["does not begin under OnDelete", { members: [old, old, old], spec: { strategy: "OnDelete" } }, {}],
  ["surges for a member that a person wants replaced",
    { members: [current, { ...current, requested: true }, current] }, { add: 1 }],
  ["removes that member as a request, which is no exchange",
    { members: [current, { ...current, requested: true }, current, current] }, { remove: ["b Request"] }],
]);
