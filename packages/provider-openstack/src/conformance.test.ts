import { conformance, OpenStackSimulator } from "@hostwright/testkit";
import { describe, test } from "vitest";
import { openstack } from "./index.ts";

describe("conformance", () => {
  const checks = conformance({ provider: openstack, simulator: (options) => new OpenStackSimulator(options) });
  for (const { name, run } of checks) test(name, run);
});
