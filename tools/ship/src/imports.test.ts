import { expect, test } from "vitest";
import { wrongImports } from "./imports.ts";

test.each([
  ["packages/engine/src/a.ts", 'import { a } from "@hostwright/core";'],
  ["packages/kube-watch/src/a.ts", 'import { ok } from "@hostwright/errors";'],
  ["packages/core/src/host/a.ts", 'import { a } from "../mark.ts";\nimport * as Type from "typebox";'],
  ["apps/manager/src/a.ts", 'await import("@hostwright/provider-ironic");'],
])("%s may say %s", (path, text) => {
  expect(wrongImports(path, text)).toEqual([]);
});

test.each([
  ["packages/engine/src/a.ts", 'import type { A } from "@hostwright/provider-ironic";'],
  ["packages/core/src/a.ts", 'export * from "@hostwright/engine";'],
  ["packages/csr-approver/src/a.ts", 'await import(\n  "@hostwright/core"\n);'],
  ["packages/core/src/a.ts", 'import "../../engine/src/index.ts";'],
  ["packages/core/src/a.ts", 'import { a } from "../test/support.ts";'],
  ["packages/unlisted/src/a.ts", 'import { a } from "@hostwright/core";'],
  ["apps/manager/src/a.ts", 'import { a } from "@hostwright/lab/process";'],
])("%s may not say %s", (path, text) => {
  expect(wrongImports(path, text)).toEqual([expect.stringContaining(path)]);
});
