import { byType } from "@hostwright/core";
import { expect, test } from "vitest";
import { converge, fleet, pooled } from "../../../../../packages/simulation/test/system/support.ts";
import { planOf } from "../../../test/planning.ts";
import { builtInProviders } from "../../providers.ts";
import { describeRetry } from "../requests/host-requests.ts";
import { planOffline } from "./offline.ts";

const firmware = (version) => [{ component: "bmc", version, url: `http://127.0.0.1/bmc-${version}.bin` }];
const brief = ({ items }) =>
  items.map(({ action, changes, disks }) =>
    [action, ...changes.map(({ field }) => field), ...(disks ? [disks] : [])].join(" "),
  );

function want(world, block) {
  const base = [...world.inventory.values()];
  for (const { kind, metadata, spec } of base)
    if (kind === "Host") world.edit(kind, metadata.name, { ironic: { ...spec.ironic, ...block } });
  return base;
}

test.each([
  ["a host that allows replacement", () => fleet("ironic", 1, { host: { updatePolicy: "Replace" } })],
  ["a pool's member", () => pooled("ironic", 1)],
  ["an Available host", () => fleet("ironic", 1, { host: { state: "Available" } })],
])("both plans show new firmware and settings of %s as an update that erases nothing", async (_, open) => {
  const { world } = await open();
  const base = want(world, { firmware: firmware("2.0"), bios: { Turbo: "Off", Cores: 16 } });
  const offline = await planOffline(base, [...world.inventory.values()], byType(builtInProviders()), world.clock.now());
  expect(brief(offline)).toEqual(["update firmware bios"]);
  for (const stateless of [false, true]) {
    const live = await planOf(world, { stateless });
    expect(brief(live)).toEqual(["update firmware.bmc bios.Turbo"]);
    expect(live.items[0]).toMatchObject({
      reason: expect.stringContaining("keeps its disks"),
      changes: [{ from: "1.0", to: "2.0" }, {}],
    });
  }
  await converge(world);
  expect(brief(await planOf(world))).toEqual([]);
});

test("the live plan restarts nothing for a version that the machine has", async () => {
  const { world } = await fleet("ironic");
  want(world, { firmware: firmware("1.0") });
  expect(brief(await planOf(world))).toEqual([]);
});

test("the live plan and `retry` tell of the restart that follows a failed update", async () => {
  const { world } = await fleet("ironic");
  expect(describeRetry(world.host("web-1"))).not.toContain("restarted");
  want(world, { firmware: [{ ...firmware("2.0")[0], url: "http://127.0.0.1/broken.bin" }] });
  await world.sync();
  expect(brief(await planOf(world))).toEqual(["blocked"]);
  expect(describeRetry(world.host("web-1"))).toContain("restarted");
  want(world, { firmware: firmware("2.0") });
  expect(brief(await planOf(world))).toEqual(["update firmware.bmc"]);
});
