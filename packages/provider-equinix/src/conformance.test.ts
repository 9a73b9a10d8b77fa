import { conformance } from "@hostwright/testkit";
import { test } from "vitest";
import { checkedSimulator } from "../test/set-up.ts";
import { equinix } from "./provider.ts";

for (const { name, run } of conformance({ provider: equinix, simulator: checkedSimulator })) test(name, run);
