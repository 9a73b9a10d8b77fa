import { beforeAll, describe, expect, test } from "vitest";
import { bundleSimulation, runSimulation } from "./bundle.mjs";

const allPassed = /^[1-9]\d* passed, 0 failed\n$/m;

// This is a sample. docs/guarantees.md has the commands that play all of it.
describe.concurrent("the simulation finds no fault", () => {
  let program;
  beforeAll(async () => {
    program = await bundleSimulation("sample");
  });

  test.each(["16-40"])("in the histories of seeds %s", async (seeds) => {
    expect(await runSimulation(program, "--seeds", seeds, "--no-shrink")).toMatch(allPassed);
  });
});
