// The fault simulation as a program. It is bundled before it runs, which makes it several times faster.
import { byType, checkResource, fleetOf, hour, minute } from "@hostwright/core";
import { ok } from "@hostwright/errors";
import { simulate } from "@hostwright/simulation/faults";
import { planLive } from "../../src/commands/plan/live.ts";
import { planOffline } from "../../src/commands/plan/offline.ts";
import { brokenPromises, scenarios } from "../../src/demo/scenarios.ts";
import { release } from "./release.ts";

/** Plans beside the running manager, on the world's virtual clock. */
async function planner(world, base, revision) {
  const patient = ({ provider }) => ({ ...provider, connect: (to) => world.clock.standStillFor(provider.connect(to)) });
  let drawn = 0;
  const ports = {
    providers: byType([...world.accounts.values()].map(patient)),
    secrets: world.secrets,
    clock: world.clock,
    entropy: () => (++drawn).toString(16).padStart(16, "0"),
    transport: world.network.send,
    openCluster: async () => ok(world.cluster),
  };
  let done = false;
  const planned = planLive(ports, { stored: await world.store.list(), revision, timeoutMs: 5 * minute });
  void planned.catch(() => undefined).then(() => (done = true));
  await world.clock.advance(hour, () => done);
  const live = await planned;
  // Flux applies a revision that refers to a missing object, and `hostwright plan` refuses that as its base.
  const before = fleetOf(base, ports.providers);
  const refused = base.some((resource) => checkResource(resource, before).some(({ missing }) => missing));
  return {
    // A plan that fails because it cannot see some hosts promises nothing.
    "live plan": live.errors.some((error) => error.startsWith("Nothing is known")) ? undefined : live.items,
    "offline plan": refused ? undefined : (await planOffline(base, revision, ports.providers, world.clock.now())).items,
  };
}

async function playScenarios(seed) {
  const broken = {};
  for (const scenario of scenarios) broken[scenario.name] = await brokenPromises(scenario, { seed });
  return broken;
}

const args = process.argv.slice(2);
process.exitCode = (await simulate(args, { planner, release, scenarios: playScenarios, print: console.log })) ? 0 : 1;
