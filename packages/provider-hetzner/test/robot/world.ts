import { HetznerRobotSimulator, Rig, seededRandom, VirtualClock } from "@hostwright/testkit";
import { hetznerRobot } from "../../src/index.ts";

/** One host before the simulator, on a virtual clock. */
export async function world(block = {}, options = {}) {
  const clock = new VirtualClock();
  const simulator = new HetznerRobotSimulator({ clock, random: seededRandom(1) });
  const provider = hetznerRobot({ shell: simulator.shell });
  const rig = await Rig.simulate(provider, simulator, { clock, ...options });
  const host = rig.host("web-1", { ...simulator.hostBlock(1), ...block });
  const machine = simulator.machine(1);
  return {
    clock,
    simulator,
    rig,
    host,
    machine,
    count: (kind) => simulator.deeds.filter((deed) => deed.kind === kind).length,
    resets: () =>
      rig.faults.requests
        .filter(({ method, url }) => method === "POST" && url.includes("/reset/"))
        .map(({ body }) => new URLSearchParams(body).get("type")),
    assess: async () => rig.assess(host, await rig.find(host)),
    failure: async (goal) => (await rig.pursue(host, goal)).faults[0],
    /** Performs the next step, and says whether there was one. The memory is saved unless the manager `dies`. */
    async step(goal, { dies = false } = {}) {
      const server = await rig.find(host);
      const pursuit = { goal, mark: host.mark, startedAt: 0, now: clock.now(), nodeReady: host.nodeReady };
      const move = provider.nextMove({ ...rig.machine(host, server), ...pursuit });
      if (move.kind === "done") return false;
      if (move.kind !== "step") throw new Error(JSON.stringify(move));
      const outcome = await rig.physical.perform(rig.serverTask(host, server), move.step);
      if (!dies) rig.remember(host, outcome);
      if (outcome.kind !== "accepted") await clock.advance(60_000);
      return true;
    },
  };
}
