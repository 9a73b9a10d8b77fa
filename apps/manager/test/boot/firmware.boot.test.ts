import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openSite } from "./site.ts";

test("firmware arrives by cleaning, a failed update keeps its power, and a wrong pair is flashed once", async () => {
  const { rack, machine, spec, sync, converge } = await openSite();
  const { firmware, events } = machine;
  const state = async () => (await rack.request("GET /v1/nodes/db")).provision_state;
  const first = rack.publishFirmware("bmc", "2.0");
  Object.assign(spec.ironic, { firmware: [first], bios: { BootDelay: 5 } });
  await converge();
  expect([firmware.versions.bmc, firmware.settings.BootDelay, firmware.flashes.length]).toEqual(["2.0", 5, 1]);

  spec.ironic.firmware = [{ ...first, version: "3.0", url: rack.images.raw.url.replace("os.raw", "blank") }];
  expect((await sync()).output).toMatch(/The image is not signed.*may still be writing firmware/s);
  events.length = 0;
  spec.powered = false;
  await sync();
  expect([await state(), machine.isOn, events]).toEqual(["service failed", true, []]);

  spec.powered = undefined;
  spec.ironic.firmware = [first];
  await converge();
  expect([await state(), events.at(-1), firmware.flashes.length]).toEqual(["active", "disk", 2]);

  spec.ironic.firmware = [{ ...rack.publishFirmware("bmc", "2.5"), version: "3.0" }];
  expect((await sync()).output).toContain("firmware.bmc is 2.5, not 3.0");
  rmSync(join(rack.dir, "state"), { recursive: true });
  expect((await sync()).output).toContain("firmware.bmc is 2.5, not 3.0");
  expect([await state(), firmware.flashes.length]).toEqual(["active", 3]);
});
