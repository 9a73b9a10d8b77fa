export type { Chore } from "./chores.ts";
export type { ClusterHost, ControlPlaneInput } from "./input.ts";
export * from "./plan.ts";
export { foundingConfigurations } from "./settings.ts";
export { type Answered, type Answers, following, isSound, membersIn, type Survey } from "./survey.ts";
export { viewOf } from "./view.ts";
