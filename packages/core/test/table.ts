import { describe, expect, test } from "vitest";
import { decideHost } from "../src/host/decide.ts";
import { amend } from "../src/host/record.ts";
import { consentOf, systemOf } from "../src/host/state.ts";
import { isDeclared, transitionBetween } from "../src/host/transitions.ts";
import { inputOf, merge, now } from "./situation.ts";

/**
 * Decides again for as long as the situation has the answer to what the decision asks: the `guard` "grants" or
 * "refuses", and `checked` says when each check passed.
 */
function decide(input, situation) {
  const decision = decideHost(input);
  const { guard, checked } = situation;
  const { needsPermit, attempt } = decision;
  if (needsPermit && guard && !input.grants.permit) {
    const permit = { key: needsPermit.key, granted: guard === "grants", at: now };
    return decide(merge(input, { grants: { permit } }), situation);
  }
  const { kind, key } = attempt?.check ?? {};
  const at = input.checks[kind] ? undefined : checked?.[kind];
  return at === undefined ? decision : decide(merge(input, { checks: { [kind]: { key, at } } }), situation);
}

function answerOf({ record, attempt, summary }) {
  const { kind, request } = attempt?.action ?? {};
  return {
    next: record.state.kind,
    action: request ? undefined : kind,
    request: request?.step ? `step to ${request.step}` : request?.kind,
    reason: summary.reason,
    hold: consentOf(record.state)?.hold?.reason,
  };
}

/** Those of the decision, and those that its attempt would lead to. */
function transitionsOf({ record, transitions, attempt }) {
  const begun = amend(record, attempt?.before);
  const outcomes = [attempt?.accepted, attempt?.refused].map((patch) => transitionBetween(begun, amend(begun, patch)));
  return [...transitions, transitionBetween(record, begun), ...outcomes].filter(Boolean);
}

/**
 * One test for each row of `[words, how the situation differs from the usual one, answer]`.
 *
 * An answer has the `next` state and the summary's `reason`. Unless it names them, there is no `action`, no `request`
 * that the pipeline has cleared, and no `hold`. An `event`, a `severity` and the fields of the `system` are
 * compared only where they are named.
 * A host that has failed gives the class of that fault as its reason until it has recovered.
 */
export function table(title, usual, rows) {
  describe(title, () => {
    for (const [words, differences, { event, severity, system, ...answer }] of rows) {
      test(words, () => {
        const situation = merge(usual, differences);
        const decision = decide(inputOf(situation), situation);
        expect(answerOf(decision), decision.summary.message).toEqual(answer);
        expect(transitionsOf(decision).filter((each) => !isDeclared(each))).toEqual([]);
        if (event) expect(decision.events.map(({ reason }) => reason)).toContain(event);
        for (const field in system) expect(systemOf(decision.record.state)[field]).toEqual(system[field]);
        if (severity) expect(decision.summary.severity).toBe(severity);
      });
    }
  });
}
