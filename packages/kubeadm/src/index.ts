export * from "./keys/names.ts";
