// `pnpm test:mutants [PATTERN]`: the simulation has to find every mutant, in a case that the intact source passes.
import { rmSync } from "node:fs";
import { bundleSimulation, runSimulation } from "./bundle.mjs";
import { mutants } from "./mutants.mjs";

const mostHistories = "60";
const pattern = new RegExp(process.argv[2] ?? "");
const waiting = mutants.filter(({ name }) => pattern.test(name));
const total = waiting.length;
const intact = await bundleSimulation("intact");
let killed = 0;

/** Says how the mutant was found, or throws why it was not. */
async function hunt({ edits, args, in: matching, by }, slot) {
  const program = await bundleSimulation(`mutant-${slot}`, edits);
  const search = args ?? ["--seeds", "1-100000", "--matching", matching, "--most", mostHistories];
  const output = await runSimulation(program, ...search, "--check", by, "--failures", "1", "--no-shrink");
  rmSync(program);
  const [, what, finding] = /^FAILED (.*)\n\s*(.*)/m.exec(output) ?? [];
  if (!what) throw new Error(output.trim());
  const seed = /^--seeds (\d+)/.exec(what)?.[1];
  const control = await runSimulation(intact, ...(args ?? ["--seeds", seed]), "--no-shrink");
  if (control.includes("FAILED")) throw new Error(`the intact source fails as well:\n${control}`);
  return `${seed ? `seed ${seed}` : what}: ${finding}`;
}

async function work(slot) {
  for (let mutant = waiting.shift(); mutant; mutant = waiting.shift()) {
    try {
      console.log(`killed    ${mutant.name}, by ${await hunt(mutant, slot)}`);
      killed++;
    } catch (error) {
      console.log(`SURVIVED  ${mutant.name}: ${error.message}`);
    }
  }
}

await Promise.all([1, 2].map(work));
console.log(`${killed} of ${total} mutants killed`);
process.exitCode = total > 0 && killed === total ? 0 : 1;
