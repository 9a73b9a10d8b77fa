import { conformance } from "@hostwright/testkit";
import { expect, test } from "vitest";
import { checkedSimulator, openApi, setUp } from "../test/set-up.ts";
import { equinix } from "./provider.ts";

for (const { name, run } of conformance({ provider: equinix, simulator: checkedSimulator })) test(name, run);

test.skipIf(!openApi)("the vendor's document refuses an action that it does not list", async () => {
  const { simulator } = await setUp();
  const url = "http://127.0.0.1:0/metal/v1/devices/1/actions";
  expect(() => simulator.handle({ method: "POST", url, headers: {}, body: '{"type":"poweroff"}' })).toThrow(
    "request/type must be",
  );
});
