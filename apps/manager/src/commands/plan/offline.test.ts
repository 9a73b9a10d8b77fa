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
const observing = resource("HostProvider", "cloud", { ...accounts[0].spec, mode: "Observe" });
const withAccounts = (resources) =>
  resources.some(({ kind }) => kind === "HostProvider") ? resources : [...accounts, ...resources];

async function plan(base, revision) {
  const made = await planOffline(
    withAccounts(base),
    withAccounts(revision),
    byType(builtInProviders()),
    Date.UTC(2027, 0),
  );
  expect(made.errors).toEqual([]);
  return made.items;
}

const deleting = { deletionPolicy: "Delete" };
const absent = { state: "Absent" };
const racked = (name, spec, labels = { rack: "a" }) => {
  const made = resource("Host", name, { ...metal({ state: "Available", ...spec }, `52:54:00:00:00:0${name}`).spec });
  return { ...made, metadata: { name, labels } };
};
const metalPool = (replicas) =>
  resource("HostPool", "workers", {
    replicas,
    hostSelector: { matchLabels: { rack: "a" } },
    template: { spec: { provider: "metal", userData: { inline: "@@hostwright.vars.ip@@" }, ironic: {} } },
  });
const rack = (ip = "10.0.0.1") => ["1", "2"].map((name) => racked(name, { vars: { ip } }));
const available = { state: "Available" };
const overwriting = { overwriteUntil: "2027-01-02" };
const rackWith = (spec) => resource("HostProvider", "metal", { ...accounts[1].spec, ...spec });
const repair = { after: "5m" };
const spreadOver = (...locations) => pool({ replicas: 1, spread: { locations } });
const relabelled = [rack()[0], racked("2", { vars: { ip: "a" } }, { rack: "b" })];
const replacing = { updatePolicy: "Replace" };
const newImage = { image: "debian-13" };

test.each([
  ["nothing", [host()], [host()], []],
  ["a removal", [host()], [], ["orphan"]],
  ["a removal with Delete", [host({ deletionPolicy: "Delete" })], [], ["delete"]],
  ["an adoption", [], [host({ adopt: { serverId: 7 } })], ["adopt"]],
  ["an adoption that switches off", [], [host({ adopt: { serverId: 7 }, powered: false })], ["adopt powered"]],
  ["a rename", [host()], [host({ previousName: "web" }, {}, "www")], ["update mark.host", "record"]],
  ["power", [host()], [host({ powered: false })], ["update powered"]],
  ["a policy", [host()], [host({ deletionPolicy: "Delete" })], ["record deletionPolicy"]],
  ["an image", [host()], [host({}, newImage)], ["drift image"]],
  ["an image with Replace", [host(replacing)], [host(replacing, newImage)], ["replace image"]],
  ["a size with Replace", [host(replacing)], [host(replacing, { serverType: "cx33" })], ["update serverType"]],
  ["state Absent", [host()], [host({ state: "Absent" })], ["delete"]],
  ["state Absent while paused", [host()], [host({ state: "Absent", paused: true })], ["record paused", "blocked"]],
  ["state Available", [metal()], [metal({ state: "Available" })], ["wipe"]],
  ["another MAC", [metal()], [metal({}, "52:54:00:00:00:02")], ["blocked"]],
  ["a MAC's spelling", [metal({}, "52:54:00:00:00:0a")], [metal({}, "52:54:00:00:00:0A")], ["record ironic.bootMac"]],
  [
    "a pool's growth and image",
    [pool({ replicas: 5 })],
    [pool({ replicas: 7 }, newImage)],
    ["replace x5 image", "create x2 serverType image location"],
  ],
  ["a pool's shrinking past the guard", [pool({ replicas: 9 })], [pool({ replicas: 5 })], ["held delete x4"]],
  [
    "an OnDelete pool's image",
    [pool({ replicas: 2, strategy: "OnDelete" })],
    [pool({ replicas: 2, strategy: "OnDelete" }, newImage)],
    ["drift x2 image"],
  ],
  [
    "the shrinking of a pool that is larger than maxCreate, beside an adopted server",
    [host({ adopt: { serverId: 7 } }), pool({ replicas: 22 })],
    [host({ adopt: { serverId: 7 } }), pool({ replicas: 20 })],
    ["delete x2"],
  ],
  ["a pool's removal", [pool({ replicas: 2 })], [], ["orphan x2"]],
  [
    "a default that is written out",
    [pool({ replicas: 2 })],
    [pool({ replicas: 2 }, { publicIPv6: true })],
    ["record template.spec.hetznerCloud.publicIPv6"],
  ],
  ["a pool that is scaled to nothing", [pool({ replicas: 3 })], [pool({ replicas: 0 })], ["delete x3"]],
  [
    "growth past the guard",
    [pool({ replicas: 3 })],
    [pool({ replicas: 30 })],
    ["held create x27 serverType image location"],
  ],
  ["an Absent Host that stays paused", [host({ ...absent, paused: true })], [host({ ...absent, paused: true })], []],
  ["unpausing an Absent Host", [host({ ...absent, paused: true })], [host(absent)], ["delete", "record paused"]],
  ["lifting Observe", [observing, host(absent)], [accounts[0], host(absent)], ["delete", "record mode"]],
  [
    "unpausing an Available Host",
    [metal({ ...available, paused: true })],
    [metal(available)],
    ["may wipe", "record paused"],
  ],
  [
    "lifting Observe from an Available Host",
    [rackWith({ mode: "Observe" }), metal(available)],
    [rackWith({}), metal(available)],
    ["may wipe", "record mode"],
  ],
  [
    "unpausing a Host that is to be off",
    [host({ powered: false, paused: true })],
    [host({ powered: false })],
    ["update powered", "record paused"],
  ],
  ["a Host's overwriteUntil", [metal()], [metal(overwriting)], ["may wipe", "record overwriteUntil"]],
  [
    "a rack's overwriteUntil that had passed",
    [rackWith({ overwriteUntil: "2026-01-01" }), metal(available)],
    [rackWith(overwriting), metal(available)],
    ["may wipe", "record overwriteUntil"],
  ],
  ["an overwriteUntil in the past", [metal()], [metal({ overwriteUntil: "2026-01-01" })], ["record overwriteUntil"]],
  ["switching repair on", [pool({ replicas: 2 })], [pool({ replicas: 2, repair })], ["may replace"]],
  ["switching repair off", [pool({ replicas: 2, repair })], [pool({ replicas: 2 })], ["record repair.after"]],
  ["a location that is dropped", [spreadOver("fsn1", "nbg1")], [spreadOver("fsn1")], ["may replace"]],
  [
    "shrinking a pool with a relabelled member",
    [metalPool(2), ...relabelled],
    [metalPool(1), ...relabelled],
    ["may wipe"],
  ],
  ["a switch to Replace", [host()], [host(replacing)], ["may replace", "record updatePolicy"]],
  [
    "a switch to RollingUpdate",
    [pool({ replicas: 2, strategy: "OnDelete" })],
    [pool({ replicas: 2 })],
    ["may replace", "record strategy"],
  ],
  ["replicas for a pool that had none", [pool({})], [pool({ replicas: 1 })], ["may delete"]],
  ["removing a pool of unknown size", [pool(deleting)], [], ["delete"]],
  [
    "a reverted rename",
    [host({ ...deleting, previousName: "web" }, {}, "www")],
    [host(deleting)],
    ["update mark.host", "record"],
  ],
  ["a provider that goes with its Hosts", [host(deleting)], [accounts[1]], ["orphan", "record"]],
  [
    "another fleet",
    [host()],
    [resource("HostProvider", "cloud", { ...accounts[0].spec, fleet: "test" }), accounts[1], host()],
    ["blocked fleet"],
  ],
  ["a new machine", [], [metal()], ["held create"]],
  ["a physical pool's shrinking", [metalPool(2), ...rack()], [metalPool(0), ...rack()], ["wipe x2"]],
  [
    "the vars of hosts that a pool may hold",
    [metalPool(0), ...rack()],
    [metalPool(0), ...rack("10.0.0.2")],
    ["may replace vars", "may replace vars"],
  ],
  [
    "a relabel",
    [metalPool(1), racked("1", { vars: { ip: "a" } })],
    [metalPool(1), racked("1", { vars: { ip: "a" } }, { rack: "b" })],
    ["record rack"],
  ],
])("offline, %s", async (_name, base, revision, expected) => {
  const brief = (await plan(base, revision)).map(({ held, reason, action, count, changes }) =>
    [
      held && "held",
      reason.startsWith("may destroy") && "may",
      action,
      count && `x${count}`,
      ...changes.map(({ field }) => field),
    ]
      .filter(Boolean)
      .join(" "),
  );
  expect(brief).toEqual(expected);
});

test.each([
  ["a pool", [], pool({ replicas: 1 }), true],
  ["an empty pool", [], pool({ replicas: 0 }), true],
  ["a Host with Replace", [], host(replacing), true],
  ["an Absent Host", [], host(absent), true],
  ["a Host that only drifts", [], host(), false],
  ["a renamed Host", [host(replacing)], host({ ...replacing, previousName: "web" }, {}, "www"), false],
  ["a pool that grows", [pool({ replicas: 1 })], pool({ replicas: 2 }), false],
])("whether %s may destroy what a removal left running", async (_name, base, added, may) => {
  const items = await plan(base, [added]);
  expect(items.some(({ reason }) => reason.includes("may destroy what an earlier"))).toBe(may);
});

test("a wipe names its disks, and inline data is only ever a digest", async () => {
  expect(await plan([metal()], [metal(absent)])).toMatchObject([{ action: "delete", disks: "every disk" }]);
  expect(await plan([metalPool(2), ...rack()], [metalPool(1), ...rack()])).toMatchObject([{ disks: "every disk" }]);
  const items = await plan([host({ userData: { inline: "hunter1" } })], [host({ userData: { inline: "hunter2" } })]);
  expect(items).toMatchObject([{ action: "drift", changes: [{ field: "userData" }] }]);
  expect(JSON.stringify(items)).not.toMatch(/hunter|supposed/);
});

test("Nodes, join tokens and secrets are supposed to be in order", async () => {
  const cluster = resource("HostCluster", "main", { secretRef: { name: "main" } });
  const workers = (labels) => {
    const spec = {
      ...cloud(),
      node: { cluster: "main", join: "kubeadm", labels },
      userData: { secretRef: { name: "data" } },
    };
    return resource("HostPool", "workers", { replicas: 4, template: { spec } });
  };
  expect(await plan([cluster, workers({})], [cluster, workers({ a: "b" })])).toMatchObject([
    { action: "update", count: 4 },
  ]);
});

test("a physical machine is a Node only once it is installed", async () => {
  const cluster = resource("HostCluster", "main", { secretRef: { name: "main" } });
  const node = { node: { cluster: "main" } };
  expect(await plan([cluster, metal(node)], [cluster, metal({ ...node, ...absent })])).toMatchObject([
    { action: "delete" },
  ]);
});

test("a machine that is restarted for inspection is shown", async () => {
  const items = await plan([], [metal({ state: "Inspected", ...overwriting })]);
  expect(items).toMatchObject([{ action: "inspect", name: "m" }]);
});
