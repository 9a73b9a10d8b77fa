import { expect, test } from "vitest";
import {
  acts,
  deletion,
  doing,
  foreign,
  gateTable,
  passes,
  reviewOf,
  running,
  sofar,
  waits,
  wipe,
} from "../../test/gate.ts";
import { ago, broken, failed, holding, inRescue, merge, now, onMetal } from "../../test/situation.ts";
import { second } from "../duration.ts";
import { working } from "../host/step.ts";
import { passGates } from "./pipeline.ts";
import { nextMove, pursue, send } from "./send.ts";

const permitted = sofar({ consent: { permittedAt: now } });
const locked = { server: { protection: "it is locked" } };
const stale = { readAt: ago(5 * second + 1) };
const obstacle = (action, until = now) => ({ obstacle: { action, message: "It is busy.", until } });
const reads = (message) => acts({ kind: "read", id: "7" }, { message, besideFailure: true });
const sendDelete = (review) => send(review, working("Deleting", "Deleting", "Deleting it."), { kind: "delete" }, {});

// biome-ignore format: a table
gateTable("a request", sendDelete, [deletion, permitted], [
  ["is sent on a read of five seconds ago", { readAt: ago(5 * second) }, acts({ kind: "cleared" }, { writeFirst: true })],
  ["needs a new read after that", stale, reads("Deleting it.")],
  ["keeps its obstacle in view meanwhile", [stale, obstacle("cleared")], reads("It is busy.")],
  ["but not another's", [stale, obstacle("drain")], reads("Deleting it.")],
  ["waits for its back-off before it reads", [stale, { record: failed(1) }], waits("Deleting")],
  ["says when the read has to wait", [stale, obstacle("cleared"), { record: { transientError: failed(1).failure } }], waits("Deleting")],
  ["passes every gate again", locked, waits("Protected")],
]);

const moving = (move, content = "installed") => ({ server: holding(content, { move }) });
const destructive = { destructive: true };
const marks = { onStep: { accepted: { repairs: 1 } }, onDestructiveStep: { before: { repairs: 2 } } };
const towards = (goal) => (review) =>
  pursue(review.context, review.context.wanted.provider, { goal, since: now, review, ...marks });
const steps = (step, more) => acts({ request: { kind: "step", step } }, more);
const noSlot = { grants: { slot: false } };

// biome-ignore format: a table
gateTable("a provider's move towards a wipe", towards("wipe"), [wipe, permitted], [
  ["is none once that is done", { server: holding("clean") }, passes],
  ["is stored first, and is in the history, if it is destructive", {},
    steps("wipe", { phase: "Wiping", inFlight: true, writeFirst: true, readOnly: false, before: { repairs: 2 }, accepted: { repairs: 1 }, happening: { action: "wipe" } })],
  ["passes every gate again then", locked, waits("Protected")],
  ["and needs a fresh read", stale, acts({ kind: "read" })],
  ["is stored first if it is not", moving({ destructive: false }), steps("wipe", { writeFirst: true })],
  ["needs neither otherwise", [locked, stale, moving({ destructive: false })], steps("wipe", { before: {}, happening: undefined })],
  ["is not stored first if it only looks", moving({ destructive: false, readOnly: true }), steps("wipe", { writeFirst: false, readOnly: true })],
  ["waits for room under maxInFlight", noSlot, waits("Queued", { phase: "Provisioned" })],
  ["waits for its back-off before that", [noSlot, { record: failed(1) }], waits("Wiping")],
  ["may be blocked", moving({ kind: "blocked", fault: broken }), waits("OperationFailed", { severity: "blocked" })],
  ["may wait for a listing", moving({ kind: "wait", on: "listing", message: "cleaning", pollMs: 5 }), waits("Wiping", { listingAt: now + 5, until: undefined })],
  ["or for a time", moving({ kind: "wait", message: "cleaning", pollMs: 5 }), waits("Wiping", { until: now + 5, message: "Cleaning." })],
  ["counts the failure that it follows", moving({ after: broken }), { event: "OperationFailed" }],
  ["again after a retry", [moving({ after: broken }), { record: { failure: { fault: broken, attempts: 1 } } }], { record: { failure: { attempts: 2 } } }],
  ["but only once", [moving({ after: broken }), { record: failed(1, now) }], steps("wipe")],
  ["issues no join token", { node: "absent", supplies: { needsJoinToken: true } }, steps("wipe", { before: { joinToken: undefined } })],
]);

const unreached = (content, move) => ({ server: holding(content, { unreachable: true, move }) });
const byName = { providerCan: { marksByName: true } };

// biome-ignore format: a table
gateTable("reaching a machine", towards("verify"), [wipe, permitted], [
  ["is part of its enrolment", unreached("unknown"), steps("verify", { phase: "Enrolling", inFlight: true, writeFirst: false, readOnly: false })],
  ["leaves the phase of one that runs a system, and takes no room", [unreached("installed"), noSlot],
    steps("verify", { phase: "Provisioned", inFlight: false, readOnly: false })],
  ["only looks where the mark is a name", [unreached("installed"), byName], steps("verify", { readOnly: true })],
  ["unless it takes a reset", [unreached("installed", destructive), byName], steps("verify", { readOnly: false })],
]);

const oldHash = running({ installed: { hash: "old" } });
const otherHash = /^(?!old)/;
const service = { providerCan: { nextServiceMove: ({ goal }) => ({ kind: "step", step: goal, summary: "" }) } };
const unknown = [{ server: holding("unknown") }, noSlot];

// biome-ignore format: a table
for (const [goal, rows] of Object.entries({
  install: [
    ["has a new hash, and a join token", [oldHash, { grants: { slot: true }, node: "absent", supplies: { needsJoinToken: true } }],
      steps("install", { phase: "Provisioning", mark: { hash: otherHash }, before: { joinToken: { cluster: "main" } } })],
  ],
  adopt: [
    ["keeps the hash of a known system, and takes no room", oldHash, steps("adopt", { phase: "Adopting", mark: { hash: "old" } })],
    ["gives another a hash", foreign, steps("adopt", { mark: { hash: otherHash } })],
  ],
  release: [["takes no room, and makes no hash", foreign, steps("release", { phase: "Deleting", mark: { hash: undefined } })]],
  survey: [
    ["is a move of its own", service, steps("survey", { phase: "Provisioned", reason: "Servicing" })],
    ["is none where the provider has no services", {}, passes],
  ],
  service: [["is a move of its own", service, steps("service")]],
})) gateTable(`the goal ${goal}`, towards(goal), [wipe, permitted, ...unknown], rows);

const told = ({ context }) => nextMove(context, { nextMove: ({ nodeReady }) => nodeReady }, "install", now);

// biome-ignore format: a table
gateTable("whether a provider is told that the Node is Ready", told, wipe, [
  ["when it is", { node: {} }, true],
  ["not when it is down", { node: { ready: false } }, false],
  ["not when it is another's", { node: { providerID: "stub://8" } }, false],
]);

const unreviewed =
  (goal) =>
  ({ context }) =>
    pursue(context, context.wanted.provider, { goal, since: now });
const wiping = merge(
  wipe,
  { state: { kind: "Wiping", binding: onMetal.binding } },
  service,
  unreached("dirty", destructive),
);

// biome-ignore format: a table
gateTable("outside the pipeline, a destructive step", unreviewed("wipe"), wiping, [
  ["is taken on disks that were given up", {}, steps("wipe")],
  ["unless a person has put the machine aside", { server: inRescue }, waits("SetAside")],
  ["waits for room", noSlot, waits("Queued", { phase: "Wiping" })],
]);

const resets = { providerCan: { nextServiceMove: () => ({ kind: "step", summary: "", ...destructive }) } };

test.each([
  ["wipe", { server: holding("installed") }],
  ["verify", {}],
  ["adopt", {}],
  ["survey", resets],
])("outside the pipeline, no destructive step is taken to %s a machine that may hold data", (goal, differences) => {
  expect(() => unreviewed(goal)(reviewOf(merge(wiping, differences)))).toThrow("did not come through the pipeline");
});

const onward = { kind: "wait", summary: { reason: "Deleting" } };
const founder = {
  spec: { node: { role: "ControlPlane" } },
  node: "absent",
  supplies: { needsVersion: true },
  controlPlane: { etcd: { kind: "unseen" }, goal: { Worker: {} }, offer: {}, founding: { host: "web-1" } },
};

// biome-ignore format: a table
gateTable("the pipeline", (review) => passGates(review, () => onward), [deletion, permitted], [
  ["uses the host's turn once every gate is open", {}, waits("Deleting", { needsTurn: true, needsMemberTurn: false })],
  ["asks for it at the later gates", { node: {} }, waits("WaitingForOthers", { needsTurn: true })],
  ["does not at the earlier ones", locked, waits("Protected", { needsTurn: undefined })],
  ["asks for the members' turn to install a founder", [wipe, foreign, doing("install"), founder],
    waits("WaitingForOthers", { needsMemberTurn: true })],
]);
