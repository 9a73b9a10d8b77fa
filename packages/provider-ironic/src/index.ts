export { ironic } from "./provider.ts";
export type { IronicSpec } from "./schema.ts";
export type { IronicShape } from "./shape.ts";
