import { metal } from "../../../test/providers.ts";
import { ago, failed, holding, inRescue, onMetal, removed } from "../../../test/situation.ts";
import { table } from "../../../test/table.ts";
import { minute } from "../../duration.ts";

const state = { kind: "Foreign", binding: onMetal.binding, since: ago(minute) };
const usual = { on: metal, state, server: holding("unknown"), guard: "grants" };
const unreachable = holding("unknown", { unreachable: true });
const overwrite = { overwriteUntil: "2027-01-31" };

// biome-ignore format: a table
table("a machine of which nothing says what it holds", usual, [
  ["is not installed until a person approves",
    {},
    { next: "Disrupting", reason: "UnknownMachine", hold: "UnknownMachine" }],
  ["is held although it is switched off",
    { server: { power: "off" } },
    { next: "Disrupting", reason: "UnknownMachine", hold: "UnknownMachine" }],
  ["is not wiped to make it Available",
    { spec: { state: "Available" } },
    { next: "Disrupting", reason: "UnknownMachine", hold: "UnknownMachine" }],
  ["is not wiped to make it Absent",
    { spec: { state: "Absent" } },
    { next: "Disrupting", reason: "UnknownMachine", hold: "UnknownMachine" }],
  ["is not rebooted for inspection",
    { spec: { state: "Inspected" } },
    { next: "Disrupting", reason: "UnknownMachine", hold: "UnknownMachine" }],
  ["is reached first, so that a wrong login shows before anybody is asked",
    { server: unreachable },
    { next: "Foreign", request: "step to verify", reason: "Enrolling" }],
  ["waits for the secret of its BMC",
    { missingSecret: "bmc" },
    { next: "Foreign", reason: "SecretMissing" }],
  ["is installed under its Host's overwriteUntil",
    { spec: overwrite },
    { next: "Disrupting", request: "step to install", reason: "Provisioning" }],
  ["is installed under its HostProvider's overwriteUntil",
    { hostProvider: overwrite },
    { next: "Disrupting", request: "step to install", reason: "Provisioning" }],
  ["is installed on the last day of overwriteUntil",
    { spec: { overwriteUntil: "2027-01-15" } },
    { next: "Disrupting", request: "step to install", reason: "Provisioning" }],
  ["is held on the day after",
    { spec: { overwriteUntil: "2027-01-14" } },
    { next: "Disrupting", reason: "UnknownMachine", hold: "UnknownMachine" }],
  ["does not count against maxDestroy for its first install",
    { spec: overwrite, guard: "refuses" },
    { next: "Disrupting", request: "step to install", reason: "Provisioning" }],
  ["is wiped under overwriteUntil to make it Available",
    { spec: { ...overwrite, state: "Available" } },
    { next: "Disrupting", request: "step to wipe", reason: "Wiping" }],
  ["is left alone, even so, while a person has put it aside",
    { spec: overwrite, server: inRescue },
    { next: "Disrupting", reason: "SetAside" }],
  ["is taken over as it is when its Host adopts",
    { spec: { adopt: {} } },
    { next: "Adopting", request: "step to adopt", reason: "Adopting" }],
  ["is adopted, and not installed, where overwriteUntil covers it too",
    { spec: { adopt: {} }, hostProvider: overwrite },
    { next: "Adopting", request: "step to adopt", reason: "Adopting" }],
  ["is at rest once it is Inspected as wanted",
    { spec: { state: "Inspected" }, state: { binding: { inspection: "done" } } },
    { next: "Foreign", reason: "Inspected" }],
  ["is let go untouched when its Host is removed and it could never be reached",
    { ...removed, server: unreachable, record: failed(5) },
    { next: "Disrupting", request: "step to abandon", reason: "OperationFailed" }],
  ["is enrolled again when its provider forgets it",
    { server: undefined },
    { next: "Creating", action: "create", reason: "Enrolling", event: "NodeLost" }],
]);

// biome-ignore format: a table
table("a foreign machine of which more becomes known", usual, [
  ["is Available once its provider says that it is clean",
    { spec: { state: "Available" }, server: { ...holding("clean"), power: "off" } },
    { next: "Clean", reason: "Available" }],
  ["is wiped, and not offered, while it is dirty",
    { spec: { state: "Available" }, server: holding("dirty") },
    { next: "Wiping", request: "step to wipe", reason: "Wiping" }],
  ["is installed without a question if its disks were given up already",
    { server: holding("dirty") },
    { next: "Installing", request: "step to install", reason: "Provisioning" }],
  ["is in service if it runs this host's system",
    { server: holding("installed") },
    { next: "InService", reason: "Provisioned" }],
]);
