export * from "./fault.ts";
export * from "./retry.ts";
