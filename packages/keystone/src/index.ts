export * from "./cloud.ts";
export * from "./clouds-yaml.ts";
