export type { EquinixDetails, EquinixShape } from "./devices.ts";
export { equinix } from "./provider.ts";
export type { EquinixSpec } from "./schema.ts";
