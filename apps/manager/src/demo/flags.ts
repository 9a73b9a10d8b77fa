import type { Address } from "../cli/flags.ts";

export const scenarioNames = [
  "vanished-device",
  "early-csr",
  "sticky-failure",
  "blind-lookup",
  "failed-teardown",
] as const;

export type ScenarioName = (typeof scenarioNames)[number];

export interface DemoFlags {
  readonly path?: string;
  readonly scenario?: ScenarioName;
  readonly serve?: boolean;
  readonly webAddress?: Address;
}
