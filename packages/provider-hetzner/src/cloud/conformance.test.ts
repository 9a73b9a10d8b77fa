import { conformance } from "@hostwright/testkit";
import { test } from "vitest";
import { checkedSimulator } from "../../test/cloud.ts";
import { hetznerCloud } from "./provider.ts";

for (const { name, run } of conformance({ provider: hetznerCloud, simulator: checkedSimulator })) test(name, run);
