export * from "./keys/names.ts";
export * from "./keys/read.ts";
export * from "./keys/sign.ts";
export { manifestProblem } from "./remote/manifest-objects.ts";
export * from "./remote/open.ts";
