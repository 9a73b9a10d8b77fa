export * from "./api.ts";
export * from "./connect.ts";
export * from "./list.ts";
export * from "./proxy.ts";
export {
  classOf,
  hasStatus,
  type KubeFailure,
  type KubeResult,
  type Refused,
  resultOf,
  type Unanswered,
} from "./result.ts";
export * from "./signed.ts";
export * from "./watch.ts";
