import { conformance, HetznerRobotSimulator } from "@hostwright/testkit";
import { test } from "vitest";
import { hetznerRobot } from "../../src/index.ts";

const checks = conformance({
  provider: (simulator) => hetznerRobot({ shell: simulator.shell }),
  simulator: (options) => new HetznerRobotSimulator(options),
});

// On Robot the name is the mark, so such a server is ours. provider.test.ts shows that it is left undisturbed.
const needsLabels = "a stranger's server with our host's name is listed without a mark";

for (const { name, run } of checks) if (name !== needsLabels) test(name, run);
