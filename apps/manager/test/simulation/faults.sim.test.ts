import { beforeAll, describe, expect, test } from "vitest";
import { bundleSimulation, runSimulation } from "./bundle.mjs";

const allPassed = /^[1-9]\d* passed, 0 failed\n$/m;

// This is a sample. docs/guarantees.md has the commands that play all of it.
describe.concurrent("the simulation finds no fault", () => {
  let program;
  beforeAll(async () => {
    program = await bundleSimulation("sample");
  });

  test.each(["1-60", "61-120"])("in the histories of seeds %s", async (seeds) => {
    expect(await runSimulation(program, "--seeds", seeds, "--no-shrink")).toMatch(allPassed);
  });

  test("with every thirteenth of the single faults", async () => {
    expect(await runSimulation(program, "--faults", "all", "--part", "1/13")).toMatch(allPassed);
  });

  test("in the small worlds, after any one move", async () => {
    expect(await runSimulation(program, "--explore", "1")).toMatch(allPassed);
  });
});
