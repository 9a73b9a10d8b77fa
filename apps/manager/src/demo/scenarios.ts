import { messageOf } from "@hostwright/errors";
import type { WorldOptions } from "@hostwright/simulation";
import type { Narrator, Scenario } from "./scenario.ts";
import { blindLookup } from "./scenarios/blind-lookup.ts";
import { earlyCsr } from "./scenarios/early-csr.ts";
import { failedTeardown } from "./scenarios/failed-teardown.ts";
import { stickyFailure } from "./scenarios/sticky-failure.ts";
import { vanishedDevice } from "./scenarios/vanished-device.ts";

export const scenarios: readonly Scenario[] = [vanishedDevice, earlyCsr, stickyFailure, blindLookup, failedTeardown];

const silence: Narrator = { scene() {}, quote() {}, list() {}, outcome() {} };

/** Plays a scenario, and returns the promises that were broken. One that cannot be played to its end breaks one. */
export async function brokenPromises(
  scenario: Scenario,
  options: WorldOptions = {},
  narrator: Narrator = silence,
): Promise<string[]> {
  const broken: string[] = [];
  const outcome: Narrator["outcome"] = (promise, met) => {
    if (!met) broken.push(promise);
    narrator.outcome(promise, met);
  };
  await scenario
    .play(options, { ...narrator, outcome })
    .catch((error: unknown) => outcome(`It plays to its end. It stopped at: ${messageOf(error)}`, false));
  return broken;
}
