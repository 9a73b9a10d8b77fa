// The fault simulation as a program. It is bundled before it runs, which makes it several times faster.
import { parseArgs } from "node:util";
import { brokenPromises, scenarios } from "../../../../apps/manager/src/demo/scenarios.ts";
import { types } from "../system/support.ts";
import { checkSeed, historyOf } from "./histories.ts";
import { casesOf, playStory, stories } from "./single-faults.ts";

const { values } = parseArgs({
  options: {
    /** Such as 1-10000, or one seed. */
    seeds: { type: "string" },
    /** Of those seeds, only the ones whose history is at this type of provider. */
    type: { type: "string" },
    /** `all`, a provider type, or TYPE/STORY[/BOUNDARY/MISHAP]. */
    faults: { type: "string" },
    /** The five named scenarios, under this many seeds. */
    scenarios: { type: "string" },
    /** Such as 1/2: only every second case, starting with the first. */
    part: { type: "string", default: "1/1" },
    /** Stop after this many failures. */
    failures: { type: "string", default: "5" },
    "no-shrink": { type: "boolean" },
    /** Print the manager's log of each failure. */
    log: { type: "boolean" },
  },
});

const [part, parts] = values.part.split("/").map(Number);
let [turn, played, failed] = [0, 0, 0];
const isOurs = () => turn++ % parts === part - 1 && failed < Number(values.failures);

function tell(what, { problems, world } = { problems: [] }) {
  played++;
  if (problems.length === 0) return;
  failed++;
  console.log(`FAILED ${what}\n  ${[...new Set(problems)].slice(0, 4).join("\n  ")}`);
  for (const { kind, about, event, reason, message } of (values.log && world?.reports) || []) {
    if (kind !== "action")
      console.log(`    ${about.metadata.name} ${event?.reason ?? reason}: ${event?.message ?? message}`);
  }
}

async function playFaults(type, story, at, mishap) {
  const clean = await playStory(type, story);
  tell(`--faults ${type}/${story}`, clean);
  for (const single of clean.problems.length > 0 ? [] : casesOf(clean.boundaries)) {
    if ((at !== undefined && (single.at !== Number(at) || single.mishap !== mishap)) || !isOurs()) continue;
    tell(
      `--faults '${type}/${story}/${single.at}/${single.mishap}' (${single.label})`,
      await playStory(type, story, single),
    );
  }
}

if (values.faults) {
  const [type, story, at, mishap] = values.faults.split("/");
  for (const each of type === "all" ? types : [type]) {
    for (const name of story ? [story] : Object.keys(stories)) await playFaults(each, name, at, mishap);
  }
}
if (values.seeds) {
  const [first, last = first] = values.seeds.split("-").map(Number);
  for (let seed = first; seed <= last; seed++) {
    if ((values.type && historyOf(seed).type !== values.type) || !isOurs()) continue;
    const failure = await checkSeed(seed, { shrink: !values["no-shrink"] });
    tell(`--seeds ${seed} ${JSON.stringify(failure?.history)}`, failure);
  }
}
for (let seed = 1; seed <= Number(values.scenarios); seed++) {
  for (const scenario of scenarios)
    tell(`${scenario.name}, seed ${seed}`, { problems: await brokenPromises(scenario, { seed }) });
}
console.log(`${played - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
