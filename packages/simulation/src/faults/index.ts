export type { Planner } from "./play.ts";
export { simulate, type Wiring } from "./run.ts";
