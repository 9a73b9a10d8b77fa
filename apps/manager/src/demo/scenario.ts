import type { WorldOptions } from "@hostwright/simulation";
import type { ScenarioName } from "./flags.ts";

/** Hears a scenario as it is played. */
export interface Narrator {
  /** What is done to the fleet. */
  scene(text: string): void;
  /** The manager's own words about an object, this long after the start. */
  quote(elapsedMs: number, subject: string, reason: string, message: string): void;
  /** Lines to show as they are. */
  list(lines: readonly string[]): void;
  /** A promise of Hostwright's, and whether it was kept. */
  outcome(promise: string, met: boolean): void;
}

export interface Scenario {
  readonly name: ScenarioName;
  /** What went wrong in another tool, and where that is told. */
  readonly origin: string;
  play(options: WorldOptions, narrator: Narrator): Promise<void>;
}
