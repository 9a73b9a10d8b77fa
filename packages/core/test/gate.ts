import { describe, expect, test } from "vitest";
import { hour } from "../src/duration.ts";
import { suppliesOf } from "../src/host/boot-data.ts";
import { seeNode } from "../src/host/node.ts";
import { amend } from "../src/host/record.ts";
import { diffServer } from "../src/host/server-diff.ts";
import { consentOf } from "../src/host/state.ts";
import { want } from "../src/host/wanted.ts";
import { cloud, metal } from "./providers.ts";
import { ago, atCloud, inputOf, merge, onMetal } from "./situation.ts";

const inService = ({ binding, system }) => ({ kind: "InService", binding, system });

/** A cloud server in service is about to be deleted, because its state is Absent. */
export const deletion = {
  on: cloud,
  server: {},
  from: inService(atCloud),
  disruption: { operation: "delete", verb: "delete", cause: "WantedAbsent", since: ago(hour) },
};

/** The same for the wipe of a physical machine. */
export const wipe = { ...merge(deletion, { from: inService(onMetal), disruption: { operation: "wipe" } }), on: metal };

// How a situation differs.
export const doing = (operation, more) => ({ disruption: { operation, ...more } });
export const because = (cause, more) => ({ disruption: { cause, ...more } });
export const sofar = (disruption) => ({ disruption });
export const running = (system) => ({ from: { system } });
export const foreign = { from: { kind: "Foreign", system: undefined } };
export const heldFor = (reason) => sofar({ consent: { hold: { id: "h1", reason, message: "" } } });
export const approved = (...reasons) => sofar({ consent: { approved: reasons } });
export const lastMoment = { atLastMoment: true };

// What a gate answers.
export const passes = undefined;
export const holds = (hold, message) => ({ kind: "note", hold, ...(message && { message }) });
export const endsHold = { kind: "note", hold: undefined };
export const notes = (disruption, more) => ({ kind: "note", disruption, ...more });
export const waits = (reason, more) => ({ kind: "wait", reason, ...more });
export const acts = (action, more) => ({ kind: "act", action, ...more });

/**
 * What the gates look at, made without the steps that lead there, so that one gate can be asked alone. Beside what
 * `inputOf` takes, a situation has `from`, `disruption`, `risk` and `atLastMoment`, and may have:
 *
 * - `controlPlane`, its cluster's view, and `clusterStatus`; `noCluster`; `balancers`; `otherHosts`, by name.
 * - `status` and `metadata`, the Host's, `obstacle` and `now`.
 * - `wanted`, `found`, `supplies` and `diff`, which are laid over what follows from the rest.
 */
export function reviewOf(situation, checks = {}) {
  const { from, disruption, risk = "ours", atLastMoment = false, controlPlane, obstacle, status } = situation;
  const input = inputOf({ state: { kind: "Disrupting", from, disruption }, ...situation });
  const { host, record, fleet, secrets } = input;
  Object.assign(host, { status, metadata: { ...host.metadata, ...situation.metadata } });
  if ("clusterStatus" in situation) fleet.clusters.get("main").status = situation.clusterStatus;
  if (situation.noCluster) fleet.clusters.clear();
  for (const balancer of situation.balancers ?? []) fleet.objects.set(balancer.metadata.name, balancer);
  for (const name of situation.otherHosts ?? []) fleet.hosts.set(name, { metadata: { name }, spec: {} });
  const wanted = { ...want(host, record, fleet, []), ...situation.wanted };
  const { view } = input.account;
  const { item: server, readAt } = view.items.get("7") ?? {};
  const content = server?.details.content ?? "installed";
  const found = server && { server, readAt, mark: server.mark, content, ...situation.found };
  const context = {
    ...{ ...input, wanted, view, found, checks, obstacle, secretsDigest: "", now: situation.now ?? input.now },
    supplies: { ...suppliesOf(wanted, secrets), ...situation.supplies },
    node: seeNode(input, wanted, server),
    findControlPlane: "controlPlane" in situation ? () => controlPlane : undefined,
  };
  const diff = found && { ...diffServer(context), ...situation.diff };
  return { context, from, disruption, diff, risk, phase: "Provisioned", atLastMoment };
}

/** Asks again for as long as `checked` says when the check that the gate wants has passed. */
function ask(gate, situation, checks = {}) {
  const review = reviewOf(situation, checks);
  const step = gate(review);
  const { kind, key } = step?.attempt?.check ?? {};
  const at = checks[kind] ? undefined : situation.checked?.[kind];
  return at === undefined ? outline(step, review, situation) : ask(gate, situation, { ...checks, [kind]: { key, at } });
}

/** A step with its summary and its attempt laid flat. `learnt` is what an action makes of the situation's `result`. */
function outline(step, { context }, { result }) {
  if (step?.kind === "note") {
    const record = amend(context.record, step.patch);
    const { state } = record;
    const { reason: event, message, happening } = step.event ?? {};
    const hold = consentOf(state)?.hold?.reason;
    return { kind: "note", record, state, disruption: state.disruption, hold, event, message, happening };
  }
  if (!step?.summary) return step;
  const learnt = result && step.attempt?.action.onResult(result);
  return { ...step, ...step.summary, ...step.attempt, learnt };
}

/** Only what the answer names is compared. A pattern stands for a text that matches it, and `{}` for an empty object. */
function named(actual, answer) {
  if (answer instanceof RegExp) return typeof actual === "string" && answer.test(actual) ? answer : actual;
  const keys = answer?.constructor === Object && typeof actual === "object" ? Object.keys(answer) : [];
  return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, named(actual[key], answer[key])])) : actual;
}

/** One test for each row of `[words, how the situation differs from the usual one, answer]`. Lists are merged. */
export function answerTable(title, answerTo, usual, rows) {
  describe(title, () => {
    for (const [words, differences, answer] of rows) {
      test(words, () => expect(named(answerTo(merge(...[usual, differences].flat())), answer)).toEqual(answer));
    }
  });
}

export function gateTable(title, gate, usual, rows) {
  answerTable(title, (situation) => ask(gate, situation), usual, rows);
}
