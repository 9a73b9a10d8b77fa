// `pnpm test:mutants [PATTERN] [--workers N] [--remember]`: the simulation has to find every mutant, in a case that the
// intact source passes. `--remember` notes the seeds that did, which later runs try first.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { bundleSimulation, runSimulation } from "./bundle.mjs";
import { mutants } from "./mutants.mjs";
import { releasedFaults } from "./old-faults.mjs";

const options = { workers: { type: "string", default: "2" }, remember: { type: "boolean" } };
const { values: flags, positionals } = parseArgs({ options, allowPositionals: true });
const mostHistories = "60";
const notes = new URL("last-found.json", import.meta.url);
const lastFound = JSON.parse(readFileSync(notes, "utf8"));
const chosen = mutants.filter(({ name }) => new RegExp(positionals[0] ?? "").test(name));
const waiting = [...chosen];
const intact = await bundleSimulation("intact");
/** By name, the seed that killed each mutant. It is undefined for one that a scenario killed. */
const killed = new Map();

/** Says how the mutant was found, or throws why it was not. */
async function hunt({ name, edits, args, in: matching, by }, slot) {
  const program = await bundleSimulation(`mutant-${slot}`, edits);
  const seeds = [lastFound[name], "1-100000"].filter(Boolean).join();
  const search = args ?? ["--seeds", seeds, "--matching", matching, "--most", mostHistories];
  const output = await runSimulation(program, ...search, "--check", by, "--failures", "1", "--no-shrink");
  rmSync(program);
  const [, what, finding] = /^FAILED (.*)\n\s*(.*)/m.exec(output) ?? [];
  if (!what) throw new Error(output.trim());
  const single = /^(--\S*faults) '(.*)' \(/.exec(what)?.slice(1);
  const control = args ? await runSimulation(intact, ...(single ?? args), "--no-shrink") : "";
  if (control.includes("FAILED")) throw new Error(`the intact source fails as well:\n${control}`);
  const seed = /^--seeds (\d+)/.exec(what)?.[1];
  killed.set(name, seed);
  if (seed) lastFound[name] = Number(seed);
  if (flags.remember)
    writeFileSync(
      notes,
      `${JSON.stringify(
        lastFound,
        mutants.map((it) => it.name),
        2,
      )}\n`,
    );
  return `${seed ? `seed ${seed}` : what}: ${finding}`;
}

async function work(slot) {
  for (let mutant = waiting.shift(); mutant; mutant = waiting.shift()) {
    try {
      console.log(`killed    ${mutant.name}, by ${await hunt(mutant, slot)}`);
    } catch (error) {
      console.log(`SURVIVED  ${mutant.name}: ${error.message}`);
    }
  }
}

/** A seed that fails anyway has killed nothing. */
async function intactPasses() {
  const seeds = [...new Set(killed.values())].filter(Boolean);
  if (seeds.length === 0) return true;
  const output = await runSimulation(intact, "--seeds", seeds.join(), "--no-shrink");
  const passes = output.includes(`${seeds.length} passed, 0 failed`);
  if (!passes) console.log(`The intact source fails as well:\n${output}`);
  return passes;
}

/** Each that has a mutant has to be found by a random history, and not by a scenario that was written for it. */
function releasedFaultsAreFound() {
  const faults = Object.entries(releasedFaults);
  const missed = faults.filter(([, mutant]) => mutant && !killed.get(mutant));
  for (const [fault, mutant] of missed) console.log(`NOT FOUND ${fault} (${mutant})`);
  const found = faults.filter(([, mutant]) => killed.get(mutant));
  console.log(`${found.length} of the ${faults.length} faults of commit 2855e2b found by random histories`);
  return missed.length === 0;
}

await Promise.all(Array.from({ length: Number(flags.workers) }, (_, slot) => work(slot)));
const sound = await intactPasses();
const whole = chosen.length < mutants.length || releasedFaultsAreFound();
console.log(`${killed.size} of ${chosen.length} mutants killed`);
process.exitCode = chosen.length > 0 && killed.size === chosen.length && sound && whole ? 0 : 1;
