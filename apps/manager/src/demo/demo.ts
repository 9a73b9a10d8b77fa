import { existsSync } from "node:fs";
import type { App, Handler } from "../cli/app.ts";
import { plural, printable } from "../cli/style.ts";
import { type Loaded, loadOnce, problemsOf } from "../runtime/source.ts";
import { consoleNarrator } from "./console-narrator.ts";
import type { DemoFlags } from "./flags.ts";
import { brokenPromises, scenarios } from "./scenarios.ts";

const usualAddress = { host: "127.0.0.1", port: 9465 };

async function load(app: App, location: string, { path }: DemoFlags): Promise<Loaded> {
  if (location !== "-" && !existsSync(location)) {
    throw new Error(
      `there is no folder or file ${printable(location)}. The demo uses no network, so clone a Git repository first.`,
    );
  }
  const inventory = await loadOnce(app, { path }, location);
  if (inventory.kind !== "loaded") throw new Error(problemsOf(inventory).join("\n"));
  return inventory;
}

export const demo: Handler<DemoFlags, [string | undefined]> = async (app, flags, location) => {
  const startedAt = performance.now();
  const narrator = consoleNarrator(app.terminal);
  if (location !== undefined) {
    const { resources } = await load(app, location, flags);
    narrator.heading(location, `The main job: make the fleet match these ${plural(resources.length, "object")}.`);
    await (await import("./main-job.ts")).playMainJob(resources, narrator);
  }
  const chosen = scenarios.filter(({ name }) => name === (flags.scenario ?? name));
  for (const scenario of chosen) {
    narrator.heading(scenario.name, `What went wrong elsewhere: ${scenario.origin}`);
    await brokenPromises(scenario, {}, narrator);
  }

  const { kept, broken } = narrator.tally;
  const took = ((performance.now() - startedAt) / 1000).toFixed(1);
  narrator.heading(
    broken === 0
      ? `All ${kept} outcomes are as promised.`
      : `${broken} of ${kept + broken} outcomes are not as promised.`,
    `That was the real engine and providers against simulated vendors, on a clock that skips the waits. It took ${took}s.`,
  );
  if (flags.serve) await (await import("./serve.ts")).serveLiveFleet(flags.webAddress ?? usualAddress, narrator);
  return broken === 0 ? 0 : 1;
};
