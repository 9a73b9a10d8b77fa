import { conformance, IronicSimulator } from "@hostwright/testkit";
import { test } from "vitest";
import { ironic } from "./index.ts";

const checks = conformance({ provider: ironic, simulator: (options) => new IronicSimulator(options) });

for (const { name, run } of checks) test(name, run);
