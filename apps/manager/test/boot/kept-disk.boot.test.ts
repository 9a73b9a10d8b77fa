import { expect, test } from "vitest";
import { openSite } from "./site.ts";

// The kept disk is the smaller one, which is where Ironic would put the image.
test("a disk that is kept by its serial outlives a slip, an install and a wipe", async () => {
  const { machine, spec, sync, converge } = await openSite();
  const { hdd, ssd } = machine;
  const before = [hdd.digest(), ssd.digest()];

  spec.ironic.wipe = { keep: [{ serial: "a slip" }] };
  expect((await sync()).output).toMatch(new RegExp(`no disk matches serial a slip.*${ssd.model.serial}`));
  expect([hdd.digest(), ssd.digest()]).toEqual(before);

  spec.ironic.wipe = { keep: [{ serial: ssd.model.serial }] };
  await converge();
  expect([hdd.signatures(), ssd.digest()]).toEqual([["gpt", "vfat", "ext4"], before[1]]);

  spec.state = "Absent";
  await converge();
  expect([hdd.signatures(), ssd.signatures(), ssd.digest()]).toEqual([[], ["gpt", "ext4"], before[1]]);
});
