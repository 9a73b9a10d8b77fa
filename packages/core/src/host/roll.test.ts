import { expect, test } from "vitest";
import { cancel } from "./roll.ts";

const replacing = (progress) => ({
  state: {
    kind: "Disrupting",
    from: { kind: "InService", binding: {}, system: { replace: { cause: "Request" } } },
    disruption: { operation: "delete", verb: "replace", cause: "Request", since: 1, ...progress },
  },
});

test("a replacement is taken back during its drain", () => {
  const patch = cancel(replacing({ drain: { stage: "pods", since: 1 } }), ["replace"]);
  expect(patch.state.from.system.replace).toBeUndefined();
});

test.each([{ sentAt: 2 }, { leftEtcd: true }])("a replacement is not taken back after %j", (progress) => {
  expect(cancel(replacing(progress), ["replace"])).toBeUndefined();
});

test("a cancel in a record that is a backup overrules no later maintenance in the mark", () => {
  const record = { ...replacing({}), aside: { value: "none", at: 5 } };
  expect(cancel(record, ["replace"]).aside).toEqual({ value: "spared", at: 6 });
});
