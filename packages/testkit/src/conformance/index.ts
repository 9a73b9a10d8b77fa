import type { Check } from "../check.ts";
import type { Simulator } from "../simulators/simulator.ts";
import { VirtualClock } from "../virtual-clock.ts";
import { declarationCases } from "./declaration.ts";
import { lifecycleCases } from "./lifecycle.ts";
import { machineCases } from "./machines.ts";
import { commonCases } from "./objects/common.ts";
import { editCases } from "./objects/edits.ts";
import { hostCases } from "./objects/hosts.ts";
import { observationCases } from "./observation.ts";
import { ownershipCases } from "./ownership.ts";
import { replacementCases } from "./replacement.ts";
import { replyCases } from "./replies.ts";
import { type Candidate, type Case, World } from "./world.ts";
import { writeCases } from "./writes.ts";

export type { Candidate };

async function runCase(candidate: Candidate, { run }: Case): Promise<void> {
  const worlds: World[] = [];
  const another = async (): Promise<World> => {
    const world = await World.open(candidate);
    worlds.push(world);
    return world;
  };
  await run(await another(), another);
  for (const world of worlds) await world.close();
}

/** The checks that every provider of this kind must pass. Each runs on a new simulator, in virtual time. */
export function conformance<Sim extends Simulator>(candidate: Candidate<Sim>): Check[] {
  const provider = candidate.provider(candidate.simulator({ clock: new VirtualClock() }));
  return [
    declarationCases,
    lifecycleCases,
    machineCases,
    ownershipCases,
    replacementCases,
    observationCases,
    replyCases,
    writeCases,
    commonCases,
    hostCases,
    editCases,
  ]
    .flat()
    .filter(({ applies }) => applies?.(provider) ?? true)
    .map((found) => ({ name: found.name, run: () => runCase(candidate, found) }));
}
