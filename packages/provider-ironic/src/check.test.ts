import { expect, test } from "vitest";
import { check, normalize } from "./check.ts";
import type { IronicSpec } from "./schema.ts";

const base = { driver: "redfish", bootMac: "52:54:00:00:00:0a" };

function paths(spec: Partial<IronicSpec>, installs = false, common = {}) {
  const problems = check(normalize({ ...base, ...spec }), { installs, common: { provider: "p", ...common } });
  return problems.map(({ path }) => path.join("."));
}

test.each([
  ["redfish_address", "https://elsewhere.example"],
  ["ipmi_password", "secret"],
  ["ipmi_port", 624],
  ["drac_protocol", "http"],
  ["redfish_verify_ca", false],
  ["redfish_system_id", "https://elsewhere.example/Systems/1"],
  ["redfish_system_id", "//elsewhere.example/Systems/1"],
  ["deploy_kernel", { nested: true }],
])("driverInfo cannot have %s: %o", (key, value) => {
  expect(paths({ driverInfo: { [key]: value } })).toEqual([`driverInfo.${key}`]);
});

test.each<[Partial<IronicSpec>, string[]]>([
  [{ driverInfo: { redfish_system_id: "/redfish/v1/Systems/System.Embedded.1", fast_track: true } }, []],
  [{ ports: [{ mac: "52-54-00-00-00-0A" }] }, ["ports.0.mac"]],
  [{ rootDevice: {} }, ["rootDevice"]],
  [{ firmware: Array(2).fill({ component: "bmc", version: "1", url: "http://a/b" }) }, ["firmware.1.component"]],
  [{ bios: { Turbo: false } }, ["bios.Turbo"]],
  [{ raid: { volumes: [{ level: 1 }, { level: 10 }] } }, ["raid.volumes.1.level"]],
  [{ raid: { volumes: [] }, wipe: { keep: [{ wwn: "0x1" }] } }, ["raid"]],
  [{ rootDevice: { wwn: "0x1" }, wipe: { keep: [{}, { wwn: "0x1" }] } }, ["wipe.keep.0", "wipe.keep.1"]],
])("%j", (spec, expected) => expect(paths(spec)).toEqual(expected));

test("an install needs an image, and network data is JSON", () => {
  expect([paths({}, true), paths({}, false, { networkData: { inline: "version: 2" } })]).toEqual([[""], [""]]);
  expect(paths({}, false, { networkData: { inline: "links: []" } })).toEqual([]);
});
