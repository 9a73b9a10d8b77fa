import { describe, expect, test } from "vitest";
import { decideHost } from "../src/host/decide.ts";
import { consentOf } from "../src/host/state.ts";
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

/**
 * One test for each row of `[words, how the situation differs from the usual one, answer]`.
 *
 * An answer has the `next` state and the summary's `reason`. Unless it names them, there is no `action`, no `request`
 * that the pipeline has cleared, and no `hold`. An `event` or a `severity` is compared only where it is named.
 * A host that has failed gives the class of that fault as its reason until it has recovered.
 */
export function table(title, usual, rows) {
  describe(title, () => {
    for (const [words, differences, { event, severity, ...answer }] of rows) {
      test(words, () => {
        const situation = merge(usual, differences);
        const decision = decide(inputOf(situation), situation);
        expect(answerOf(decision), decision.summary.message).toEqual(answer);
        if (event) expect(decision.events.map(({ reason }) => reason)).toContain(event);
        if (severity) expect(decision.summary.severity).toBe(severity);
      });
    }
  });
}
