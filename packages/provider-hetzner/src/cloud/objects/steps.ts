import type { ObjectChange } from "@hostwright/core";

/** A difference, with the action that ends it. So `diff` and `update` cannot disagree. */
export interface Step extends ObjectChange {
  readonly verb: string;
  readonly json?: object;
}

export function changesIn(steps: Iterable<Step>): ObjectChange[] {
  return [...steps].map(({ field, from, to, effect }) => ({ field, from, to, effect }));
}

export function nextStep(steps: Iterable<Step>): Step | undefined {
  return [...steps].find(({ effect }) => effect === "inPlace");
}
