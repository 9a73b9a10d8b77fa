import { startIronic } from "@hostwright/lab/ironic";
import { Rig } from "@hostwright/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { ironic } from "../src/index.ts";
import { realIronic } from "./real-ironic.ts";

describe("Ironic 29", () => realIronic(29));

test("a host lives and goes on stock fake-hardware, whose power is unknown", async () => {
  const stock = ["deploy", "inspect", "power", "raid"].flatMap((kind) => [
    [`enabled_${kind}_interfaces`, "fake"],
    [`default_${kind}_interface`, "fake"],
  ]);
  const lab = await startIronic({ release: 29, settings: { DEFAULT: Object.fromEntries(stock) } });
  onTestFinished(() => lab.stop());
  const rig = await Rig.connect(ironic(), { secret: lab.secret });
  const image = { url: "http://127.0.0.1/first.qcow2", checksum: "5a".repeat(32) };
  const host = rig.host("web", { driver: "fake-hardware", bootMac: "52:54:00:00:00:01", image, inspect: true });
  expect(await rig.provision(host)).toMatchObject({ status: "active", state: "settled" });
  await rig.destroy(host);
  expect(await rig.list()).toEqual([]);
});
