import { describeTransition, hostLeaps, hostTransitions, isDeclared } from "@hostwright/core";
import type { Report } from "@hostwright/engine";

const states = Object.keys(hostTransitions);
const steps = Object.entries(hostTransitions).flatMap(([from, next]) => next.map((to) => `${from} > ${to}`));
const leaps = Object.keys(hostLeaps).map((leap) => `the leap "${leap}"`);

/** Which of the states and transitions that core declares have been reached. */
export class Coverage {
  readonly #seen = new Set<string>();

  /** Takes in what the managers of one run have reported, and gives the transitions that are not declared. */
  take(reports: readonly Report[]): string[] {
    const taken = reports.flatMap((report) => (report.kind === "transition" ? [report.transition] : []));
    for (const { from, to, leap } of taken) {
      for (const reached of [from, to, leap ? `the leap "${leap}"` : `${from} > ${to}`]) this.#seen.add(reached);
    }
    return [...new Set(taken.filter((each) => !isDeclared(each)).map(describeTransition))];
  }

  get missing(): string[] {
    return [...states, ...steps, ...leaps].filter((each) => !this.#seen.has(each));
  }

  get summary(): string {
    const share = (all: string[]): string => `${all.filter((each) => this.#seen.has(each)).length} of ${all.length}`;
    return `Hosts have reached ${share(states)} states, ${share(steps)} transitions and ${share(leaps)} leaps.`;
  }
}
