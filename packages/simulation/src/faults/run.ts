import { parseArgs } from "node:util";
import { type VendorType, vendorTypes } from "../vendors.ts";
import { Coverage } from "./coverage.ts";
import { explore, smallWorlds } from "./explore.ts";
import { describeHistory, type History, historyOf, playHistory, shrink } from "./histories.ts";
import { clockTime, logOf } from "./log.ts";
import type { Planner, Play } from "./play.ts";
import { faultsOf, playStory, storiesFor } from "./single-faults.ts";

const options = {
  /** Such as 1-10000, one seed, or a list of those with commas. */
  seeds: { type: "string" },
  /** Of those seeds, only the ones whose history, as a failure prints it, matches this pattern. Of worlds and stories, by name. */
  matching: { type: "string", default: "" },
  /** `all`, a provider type, or TYPE/STORY[/BOUNDARY/MISHAP]. */
  faults: { type: "string" },
  /** Explores the small worlds to this many moves. */
  explore: { type: "string" },
  /** The five named scenarios, under this many seeds. */
  scenarios: { type: "string" },
  /** Such as 1/2: only every second case, starting with the first. */
  part: { type: "string", default: "1/1" },
  /** Stop after this many failures. */
  failures: { type: "string", default: "5" },
  /** Stop after this many cases. */
  most: { type: "string" },
  /** Count only the failures of the checks whose name matches this pattern. */
  check: { type: "string", default: "" },
  "no-shrink": { type: "boolean" },
  /** Print what happened in each failure, or in the one case that is asked for. */
  log: { type: "boolean" },
} as const;

/** What the simulation needs of the manager, which it may not import. */
export interface Wiring {
  readonly planner: Planner;
  /** Plays the named scenarios, and gives the promises that each broke. */
  scenarios(seed: number): Promise<Readonly<Record<string, readonly string[]>>>;
  print(line: string): void;
}

function seedsIn(ranges: string): number[] {
  return ranges.split(",").flatMap((range) => {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(range) ?? [];
    if (first === undefined) throw new Error(`--seeds takes a seed or a range such as 1-100, not "${range}"`);
    return Array.from({ length: Number(last) - Number(first) + 1 }, (_, index) => Number(first) + index);
  });
}

function typesIn(written: string): VendorType[] {
  const types = vendorTypes.filter((type) => written === "all" || written === type);
  if (types.length === 0)
    throw new Error(`there is no provider type "${written}": choose from ${vendorTypes.join(", ")}`);
  return types;
}

class Run {
  played = 0;
  failed = 0;
  readonly flags;
  readonly #wiring: Wiring;
  #turn = 0;

  constructor(args: readonly string[], wiring: Wiring) {
    this.flags = parseArgs({ args: [...args], options }).values;
    this.#wiring = wiring;
  }

  async seeds(seeds: readonly number[]): Promise<void> {
    const pattern = new RegExp(this.flags.matching);
    for (const seed of seeds) {
      let history = historyOf(seed);
      if (this.#hasEnded()) return;
      if (!pattern.test(describeHistory(history)) || !this.#isOurs()) continue;
      const playOut = (each: History): Promise<Play> => playHistory(each, seed, this.#wiring.planner);
      let play = await playOut(history);
      const check = play.judge.findings[0]?.check;
      if (check && !this.flags["no-shrink"]) {
        history = await shrink(history, async (each) => (await playOut(each)).judge.findings[0]?.check === check);
        play = await playOut(history);
      }
      this.#tell(`--seeds ${seed}: ${describeHistory(history)}`, play, seeds.length === 1);
    }
  }

  async faults([written = "", story, at, mishap]: readonly string[]): Promise<void> {
    for (const type of typesIn(written)) {
      for (const name of story
        ? [story]
        : storiesFor(type).filter((each) => new RegExp(this.flags.matching).test(each))) {
        const clean = await playStory(type, name);
        this.#tell(`--faults ${type}/${name}`, clean.play);
        const faults = clean.play.failed ? [] : faultsOf(clean.boundaries);
        for (const fault of faults.filter((each) => !at || (each.at === Number(at) && each.mishap === mishap))) {
          if (!this.#isOurs()) continue;
          const { play } = await playStory(type, name, fault);
          this.#tell(`--faults '${type}/${name}/${fault.at}/${fault.mishap}' (${fault.label})`, play, !!at);
        }
      }
    }
  }

  async explore(depth: number): Promise<void> {
    const coverage = new Coverage();
    for (const small of smallWorlds.filter(({ name }) => new RegExp(this.flags.matching).test(name))) {
      if (!this.#isOurs()) continue;
      const states = await explore(small, depth, coverage, (history, play) =>
        this.#tell(describeHistory(history), play),
      );
      this.#wiring.print(`${small.name}: ${states} states`);
    }
    this.#wiring.print(`Transitions of a host: ${coverage.transitions.join(", ")}`);
    const whole = this.flags.matching === "" && this.flags.part === "1/1";
    if (whole)
      this.#count(
        "coverage",
        coverage.missing.map((what) => `${what} is never reached`),
      );
  }

  async scenarios(seeds: number): Promise<void> {
    for (let seed = 1; seed <= seeds; seed++) {
      const outcomes = Object.entries(await this.#wiring.scenarios(seed));
      for (const [name, broken] of outcomes) this.#count(`${name}, seed ${seed}`, broken);
    }
  }

  #isOurs(): boolean {
    const [part = 1, parts = 1] = this.flags.part.split("/").map(Number);
    return this.#turn++ % parts === part - 1 && !this.#hasEnded();
  }

  #hasEnded(): boolean {
    return this.failed >= Number(this.flags.failures) || this.played >= Number(this.flags.most ?? Infinity);
  }

  #tell(what: string, play: Play, alone = false): void {
    const findings = play.judge.findings
      .filter(({ check }) => new RegExp(this.flags.check).test(check))
      .map(({ check, at, message }) => `[${check}] ${message} (${clockTime(at)})`);
    this.#count(what, findings);
    if (this.flags.log && (play.failed || alone)) for (const line of logOf(play)) this.#wiring.print(`    ${line}`);
  }

  #count(what: string, problems: readonly string[]): void {
    this.played++;
    if (problems.length === 0) return;
    this.failed++;
    this.#wiring.print([`FAILED ${what}`, ...problems.slice(0, 3)].join("\n  "));
  }
}

/** The program behind `pnpm simulate`. Says whether all that it played has passed. */
export async function simulate(args: readonly string[], wiring: Wiring): Promise<boolean> {
  const run = new Run(args, wiring);
  const { faults, seeds, explore: depth, scenarios } = run.flags;
  if (!faults && !seeds && !depth && !scenarios) throw new Error("give --seeds, --faults, --explore or --scenarios");
  if (faults) await run.faults(faults.split("/"));
  if (seeds) await run.seeds(seedsIn(seeds));
  if (depth) await run.explore(Number(depth));
  if (scenarios) await run.scenarios(Number(scenarios));
  wiring.print(`${run.played - run.failed} passed, ${run.failed} failed`);
  return run.failed === 0;
}
