import { byType } from "@hostwright/core";
import { expect, test } from "vitest";
import { resource } from "../../../test/cloud-site.ts";
import { builtInProviders } from "../../providers.ts";
import { planOffline } from "./offline.ts";

const accounts = [
  resource("HostProvider", "cloud", { type: "hetznerCloud", fleet: "prod", secretRef: { name: "cloud" } }),
  resource("HostProvider", "metal", { type: "ironic", fleet: "prod", secretRef: { name: "metal" } }),
];
const cloud = (block) => ({
  provider: "cloud",
  hetznerCloud: { serverType: "cx23", image: "debian-12", location: "fsn1", ...block },
});
const host = (spec = {}, block = {}, name = "web") => resource("Host", name, { ...cloud(block), ...spec });
const metal = (spec = {}, bootMac = "52:54:00:00:00:01") =>
  resource("Host", "m", { provider: "metal", ironic: { driver: "ipmi", bootMac }, ...spec });
const pool = (spec, block = {}) => resource("HostPool", "workers", { ...spec, template: { spec: cloud(block) } });
const plan = (base, revision) =>
  planOffline([...accounts, ...base], [...accounts, ...revision], byType(builtInProviders())).items;
const replacing = { updatePolicy: "Replace" };
const newImage = { image: "debian-13" };

test.each([
  ["nothing", [host()], [host()], []],
  ["a removal", [host()], [], ["orphan"]],
  ["a removal with Delete", [host({ deletionPolicy: "Delete" })], [], ["delete"]],
  ["an adoption", [], [host({ adopt: { serverId: 7 } })], ["adopt"]],
  ["a rename", [host()], [host({ previousName: "web" }, {}, "www")], ["update previousName"]],
  ["power", [host()], [host({ powered: false })], ["update powered"]],
  ["a policy", [host()], [host({ deletionPolicy: "Delete" })], ["record deletionPolicy"]],
  ["an image", [host()], [host({}, newImage)], ["drift image"]],
  ["an image with Replace", [host(replacing)], [host(replacing, newImage)], ["replace image"]],
  ["a size with Replace", [host(replacing)], [host(replacing, { serverType: "cx33" })], ["update serverType"]],
  ["state Absent", [host()], [host({ state: "Absent" })], ["delete state"]],
  ["state Absent while paused", [host()], [host({ state: "Absent", paused: true })], ["blocked state"]],
  ["state Available", [metal()], [metal({ state: "Available" })], ["wipe state"]],
  ["another MAC", [metal()], [metal({}, "52:54:00:00:00:02")], ["blocked bootMac"]],
  ["a MAC's spelling", [metal({}, "52:54:00:00:00:0a")], [metal({}, "52:54:00:00:00:0A")], []],
  [
    "a pool's growth and image",
    [pool({ replicas: 5 })],
    [pool({ replicas: 7 }, newImage)],
    ["replace x5 image", "create x2 replicas"],
  ],
  ["a pool's shrinking past the guard", [pool({ replicas: 9 })], [pool({ replicas: 5 })], ["held delete x4 replicas"]],
  [
    "an OnDelete pool's image",
    [pool({ replicas: 2, strategy: "OnDelete" })],
    [pool({ replicas: 2, strategy: "OnDelete" }, newImage)],
    ["drift x2 image"],
  ],
  ["a pool's removal", [pool({ replicas: 2 })], [], ["orphan x2"]],
])("offline, %s", (_name, base, revision, expected) => {
  const brief = plan(base, revision).map(({ held, action, count, changes }) =>
    [held && "held", action, count && `x${count}`, ...changes.map(({ field }) => field)].filter(Boolean).join(" "),
  );
  expect(brief).toEqual(expected);
});

test("a wipe names its disks, and inline data is only ever a digest", () => {
  expect(plan([metal()], [metal({ state: "Absent" })])).toMatchObject([{ action: "delete", disks: "every disk" }]);
  const items = plan([host({ userData: { inline: "hunter1" } })], [host({ userData: { inline: "hunter2" } })]);
  expect(items).toMatchObject([{ action: "drift", changes: [{ field: "userData" }] }]);
  expect(JSON.stringify(items)).not.toContain("hunter");
});

test("a change to a host that a pool may hold warns of the roll", () => {
  const template = { spec: { provider: "metal", userData: { inline: "@@hostwright.vars.ip@@" }, ironic: {} } };
  const claiming = resource("HostPool", "workers", { replicas: 1, hostSelector: {}, template });
  const at = (ip) => [claiming, metal({ state: "Available", vars: { ip } })];
  expect(plan(at("10.0.0.1"), at("10.0.0.2"))).toMatchObject([{ action: "replace", changes: [{ field: "vars" }] }]);
});
