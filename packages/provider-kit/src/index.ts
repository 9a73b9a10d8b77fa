export * from "./http.ts";
export * from "./network.ts";
export * from "./outcome.ts";
export * from "./paging.ts";
export * from "./redact.ts";
export * from "./secret.ts";
export * from "./spelling.ts";
