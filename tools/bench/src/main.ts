import { parseArgs } from "node:util";
import { commandRows, startUpRows } from "./commands.ts";
import { criticalPathRows } from "./critical-path.ts";
import { csrRows } from "./csr.ts";
import { hetznerRows } from "./hetzner.ts";
import { historyRows } from "./history.ts";
import { ironicRows } from "./ironic.ts";
import { type Benchmark, medianRows, tableLine } from "./row.ts";
import { embeddedRows, kubernetesRows } from "./scale.ts";
import { soakRows } from "./soak/soak.ts";

const benchmarks: Readonly<Record<string, Benchmark>> = {
  ironic: ironicRows,
  hetzner: hetznerRows,
  kubernetes: kubernetesRows,
  embedded: embeddedRows,
  "critical-path": criticalPathRows,
  "start-up": startUpRows,
  commands: commandRows,
  history: historyRows,
  csr: csrRows,
  soak: soakRows,
};

/** A virtual clock gives the same figures each time, and the soak takes an hour. */
const runOnce = ["critical-path", "soak"];

const { values, positionals } = parseArgs({ options: { runs: { type: "string" } }, allowPositionals: true });
const runs = Number(values.runs ?? 3);
if (!Number.isInteger(runs) || runs < 1) throw new Error(`--runs takes a whole number above 0, not "${values.runs}"`);

const names = positionals.length > 0 ? positionals : Object.keys(benchmarks).filter((it) => it !== "soak");
const chosen = names.map((name) => {
  const benchmark = benchmarks[name];
  if (!benchmark) throw new Error(`there is no benchmark "${name}"; there are ${Object.keys(benchmarks).join(", ")}`);
  return { benchmark, times: runOnce.includes(name) ? 1 : runs };
});

console.log("| Measure | Result | Target |\n|---|---|---|");
for (const { benchmark, times } of chosen) {
  for (const row of await medianRows(benchmark, times)) console.log(tableLine(row));
}
