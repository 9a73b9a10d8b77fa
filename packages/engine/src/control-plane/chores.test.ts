import { ok } from "@hostwright/errors";
import { expect, test, vi } from "vitest";
import { ChoreRunner } from "./chores.ts";

test("the cluster's client is told which manifests came from secrets", async () => {
  const api = { applyManifests: vi.fn(async () => ok(undefined)), writeSettings: async () => ok(undefined) };
  const spec = { manifests: [{ inline: "a" }, { secretRef: { name: "token" } }] };
  await new ChoreRunner().run(api, { kind: "manifests", files: ["a", "b"] }, spec, () => 0);
  expect(api.applyManifests).toHaveBeenCalledWith(["a", "b"], [false, true]);
});
