export * from "./account-pin.ts";
export * from "./checks.ts";
export * from "./conditions.ts";
export * from "./contract/clock.ts";
export * from "./contract/cluster.ts";
export * from "./contract/provider.ts";
export * from "./contract/secrets.ts";
export * from "./contract/server.ts";
export * from "./contract/session.ts";
export * from "./contract/store.ts";
export * from "./contract/transport.ts";
export * from "./digest.ts";
export * from "./draft.ts";
export * from "./duration.ts";
export * from "./guard.ts";
export { presentMark } from "./host/acting.ts";
export * from "./host/boot-data.ts";
export * from "./host/conclude.ts";
export * from "./host/decide.ts";
export * from "./host/fingerprint.ts";
export * from "./host/observe.ts";
export * from "./host/record.ts";
export * from "./host/report.ts";
export { inputsDigest } from "./host/setbacks.ts";
export { afterDrainRound } from "./host/take-out.ts";
export type {
  Action,
  Attempt,
  Circumstances,
  ClusterAction,
  Grants,
  HostEvent,
  ProviderAction,
  Purpose,
  Standing,
  Turn,
} from "./host/turn.ts";
export * from "./host/wanted.ts";
export * from "./labels.ts";
export * from "./local-store.ts";
export * from "./mark.ts";
export * from "./placeholders.ts";
export * from "./pool/plan.ts";
export type { PoolAction, PoolCase } from "./pool/pool-case.ts";
export * from "./resources.ts";
export * from "./revision.ts";
export * from "./schema/common.ts";
export * from "./schema/host.ts";
export * from "./schema/host-cluster.ts";
export * from "./schema/host-pool.ts";
export * from "./schema/host-provider.ts";
export * from "./schema/spec-schemas.ts";
export * from "./status.ts";
export * from "./subject.ts";
