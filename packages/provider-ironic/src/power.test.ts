import { ok } from "@hostwright/errors";
import { expect, test } from "vitest";
import { Power } from "./power.ts";

test("a machine is not called off during its reboot, and is once it has been torn down", async () => {
  const power = new Power({ setPower: async () => ok(true) }, { now: () => 0 });
  const server = { id: "7", status: "active", power: "off", details: { driver: "ipmi" } };
  await power.reboot({ server });
  expect(power.show(server).power).toBe("unknown");
  expect(power.show({ ...server, status: "available" }).power).toBe("off");
});
