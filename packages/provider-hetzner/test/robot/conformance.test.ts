import { conformance, HetznerRobotSimulator } from "@hostwright/testkit";
import { test } from "vitest";
import { hetznerRobot } from "../../src/index.ts";

const checks = conformance({
  provider: (simulator) => hetznerRobot({ shell: simulator.shell }),
  simulator: (options) => new HetznerRobotSimulator(options),
});

for (const { name, run } of checks) test(name, run);
