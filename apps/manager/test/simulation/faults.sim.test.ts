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

  test.each([
    ["1/13", "^(?!build|tear-down|.*balancer)"],
    ["1/43", "build|tear-down|balancer"],
  ])("with %s of the single faults of the stories %s", async (part, stories) => {
    expect(await runSimulation(program, "--faults", "all", "--part", part, "--matching", stories)).toMatch(allPassed);
  });

  test("in upgrades from format 1 that have shown faults", async () => {
    expect(await runSimulation(program, "--seeds", "2278,2418,5278,10938,11638", "--no-shrink")).toMatch(allPassed);
  });

  test("in the histories of clusters", async () => {
    expect(await runSimulation(program, "--clusters", "1-8", "--no-shrink")).toMatch(allPassed);
  });

  test("with some of the single faults of clusters", async () => {
    expect(await runSimulation(program, "--cluster-faults", "all", "--part", "1/397")).toMatch(allPassed);
  });

  test("in the small worlds, after any one move", async () => {
    expect(await runSimulation(program, "--explore", "1")).toMatch(allPassed);
  });

  test("but fails where a state or a transition is never reached", async () => {
    expect(await runSimulation(program, "--explore", "0")).toMatch(/^FAILED coverage\n.*never reached: Released,/m);
  });
});
