import { beforeEach, describe } from "vitest";
import { contractTests } from "../test/contract.ts";
import { objectTests } from "../test/object-contract.ts";
import { serviceTests } from "../test/service-contract.ts";
import { simulatedStage } from "../test/simulated-stage.ts";

describe("against the simulator", () => {
  let stage;

  beforeEach(() => {
    stage = simulatedStage();
    stage.simulator.limitPages(2);
  });

  serviceTests(() => stage);
  objectTests(() => stage);
  contractTests(() => stage);
});
