import { commandRows, startUpRows } from "./commands.ts";
import { csrRows } from "./csr.ts";
import { hetznerRows } from "./hetzner.ts";
import { historyRows } from "./history.ts";
import { ironicRows } from "./ironic.ts";
import { type Benchmark, round } from "./row.ts";
import { embeddedRows, kubernetesRows } from "./scale.ts";
import { soakRows } from "./soak/soak.ts";

const benchmarks: Readonly<Record<string, Benchmark>> = {
  ironic: ironicRows,
  hetzner: hetznerRows,
  kubernetes: kubernetesRows,
  embedded: embeddedRows,
  "start-up": startUpRows,
  commands: commandRows,
  history: historyRows,
  csr: csrRows,
  soak: soakRows,
};

// The soak takes an hour, so it runs only when it is named.
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks).filter((it) => it !== "soak");
const chosen = names.map((name) => {
  const benchmark = benchmarks[name];
  if (!benchmark) throw new Error(`there is no benchmark "${name}"; there are ${Object.keys(benchmarks).join(", ")}`);
  return benchmark;
});

console.log("| Measure | Result | Target |\n|---|---|---|");
for (const benchmark of chosen) {
  for await (const { measure, value, unit, limit, detail } of benchmark()) {
    const target = limit === undefined ? "" : `at most ${round(limit)}${value > limit ? ": **missed**" : ""}`;
    console.log(`| ${measure} | ${`${round(value)} ${unit}`.trim()}${detail ? ` (${detail})` : ""} | ${target} |`);
  }
}
