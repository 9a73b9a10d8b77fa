import { parseArgs } from "node:util";
import * as clusters from "../kubeadm/histories/histories.ts";
import * as clusterFaults from "../kubeadm/histories/single-faults.ts";
import { type VendorType, vendorTypes } from "../vendors.ts";
import { Coverage } from "./coverage.ts";
import { detours, takeDetour } from "./detours.ts";
import { explore, smallWorlds } from "./explore.ts";
import { grammar, historyOf, playHistory } from "./histories.ts";
import { clockTime, logOf, type Played } from "./log.ts";
import type { Planner, Play } from "./play.ts";
import type { Release } from "./release.ts";
import { type AnyHistory, describeHistory, type Grammar, shrink } from "./shrink.ts";
import { faultsOf, playStory, storiesFor } from "./single-faults.ts";

const options = {
  /** Such as 1-10000, one seed, or a list of those with commas. */
  seeds: { type: "string" },
  /** Of those seeds, only the ones whose history, as a failure prints it, matches this pattern. Of worlds and stories, by name. */
  matching: { type: "string", default: "" },
  /** `all`, a provider type, or TYPE/STORY[/BOUNDARY/MISHAP]. */
  faults: { type: "string" },
  /** Seeds of the histories of clusters that Hostwright builds. */
  clusters: { type: "string" },
  /** Their single faults: `all`, or STORY[/BOUNDARY/MISHAP]. */
  "cluster-faults": { type: "string" },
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
  readonly release: Release;
  /** Plays the named scenarios, and gives the promises that each broke. */
  scenarios(seed: number): Promise<Readonly<Record<string, readonly string[]>>>;
  print(line: string): void;
}

/** The histories of one kind. */
interface Histories<H> {
  readonly grammar: Grammar;
  historyOf(seed: number): H;
  playHistory(history: H, seed: number, planner: Planner, release: Release): Promise<Played>;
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

  async seeds<H extends AnyHistory>(flag: string, seeds: readonly number[], kind: Histories<H>): Promise<void> {
    const { grammar, historyOf, playHistory } = kind;
    const pattern = new RegExp(this.flags.matching);
    for (const seed of seeds) {
      let history = historyOf(seed);
      if (this.#hasEnded()) return;
      if (!pattern.test(describeHistory(history, grammar)) || !this.#isOurs()) continue;
      const playOut = (each: H): Promise<Played> => playHistory(each, seed, this.#wiring.planner, this.#wiring.release);
      let play = await playOut(history);
      const check = play.judge.findings[0]?.check;
      if (check && !this.flags["no-shrink"]) {
        history = await shrink(
          history,
          grammar,
          async (each) => (await playOut(each)).judge.findings[0]?.check === check,
        );
        play = await playOut(history);
      }
      this.#tell(`${flag} ${seed}: ${describeHistory(history, grammar)}`, play, seeds.length === 1);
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

  async clusterFaults([story = "", at, mishap]: readonly string[]): Promise<void> {
    const { storyNames, playStory, faultsOf } = clusterFaults;
    for (const name of story === "all" ? storyNames : [story]) {
      const clean = await playStory(name);
      this.#tell(`--cluster-faults ${name}`, clean.play);
      const faults = clean.play.failed ? [] : faultsOf(clean.boundaries);
      for (const fault of faults.filter((each) => !at || (each.at === Number(at) && each.mishap === mishap))) {
        const what = `--cluster-faults '${name}/${fault.at}/${fault.mishap}' (${fault.label})`;
        if (new RegExp(this.flags.matching).test(what) && this.#isOurs())
          this.#tell(what, (await playStory(name, fault)).play, !!at);
      }
    }
  }

  async explore(depth: number): Promise<void> {
    const coverage = new Coverage();
    const tell = (what: string, play: Play, alone?: boolean): void => {
      for (const text of coverage.take(play.world.reports)) play.judge.find("defect", `${text} is not declared`);
      this.#tell(what, play, alone);
    };
    const isChosen = ({ name }: { name: string }): boolean =>
      new RegExp(this.flags.matching).test(name) && this.#isOurs();
    for (const small of smallWorlds) {
      if (!isChosen(small)) continue;
      const states = await explore(small, depth, (history, play) => tell(describeHistory(history, grammar), play));
      this.#wiring.print(`${small.name}: ${states} states`);
    }
    const chosen = detours.filter(isChosen);
    for (const detour of chosen) tell(`the detour "${detour.name}"`, await takeDetour(detour), chosen.length === 1);
    this.#wiring.print(coverage.summary);
    const whole = this.flags.matching === "" && this.flags.part === "1/1" && !this.#hasEnded();
    if (whole)
      this.#count("coverage", coverage.missing.length > 0 ? [`never reached: ${coverage.missing.join(", ")}`] : []);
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

  #tell(what: string, play: Played, alone = false): void {
    const findings = play.judge.findings
      .filter(({ check }) => new RegExp(this.flags.check).test(check))
      .map(({ check, at, message }) => `[${check}] ${message} (${clockTime(at)})`);
    this.#count(what, findings);
    if (this.flags.log && (play.judge.findings.length > 0 || alone))
      for (const line of logOf(play)) this.#wiring.print(`    ${line}`);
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
  const { faults, seeds, explore: depth, scenarios, clusters: clusterSeeds, "cluster-faults": story } = run.flags;
  if (![faults, seeds, depth, scenarios, clusterSeeds, story].some(Boolean))
    throw new Error("give --seeds, --faults, --clusters, --cluster-faults, --explore or --scenarios");
  if (faults) await run.faults(faults.split("/"));
  if (seeds) await run.seeds("--seeds", seedsIn(seeds), { grammar, historyOf, playHistory });
  if (story) await run.clusterFaults(story.split("/"));
  if (clusterSeeds) await run.seeds("--clusters", seedsIn(clusterSeeds), clusters);
  if (depth) await run.explore(Number(depth));
  if (scenarios) await run.scenarios(Number(scenarios));
  wiring.print(`${run.played - run.failed} passed, ${run.failed} failed`);
  return run.failed === 0;
}
