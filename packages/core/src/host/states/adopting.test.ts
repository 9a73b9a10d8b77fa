import { cloud, metal } from "../../../test/providers.ts";
import { ago, atCloud, failed, holding, onMetal, unmarked } from "../../../test/situation.ts";
import { table } from "../../../test/table.ts";
import { minute } from "../../duration.ts";

const adopting = (binding) => ({ kind: "Adopting", binding, since: ago(minute) });
const usualAtCloud = {
  on: cloud,
  state: adopting({ ...atCloud.binding, serverId: undefined }),
  spec: { adopt: { serverId: 7 } },
  server: unmarked,
};

// biome-ignore format: a table
table("a cloud server that is being adopted", usualAtCloud, [
  ["is marked",
    {},
    { next: "Adopting", action: "mark", reason: "Marking" }],
  ["is not marked while its Host is paused",
    { spec: { paused: true } },
    { next: "Adopting", reason: "Paused" }],
  ["is not marked while its provider only observes",
    { hostProvider: { mode: "Observe" } },
    { next: "Adopting", reason: "Observing" }],
  ["is in service once the mark shows",
    { server: atCloud.server },
    { next: "InService", reason: "Provisioned" }],
  ["is taken from a Host of this fleet that no longer exists",
    { server: { mark: { format: 2, fleet: "prod", host: "old-1" } } },
    { next: "Adopting", action: "mark", reason: "Marking" }],
  ["is a Conflict if another fleet has marked it meanwhile",
    { server: { mark: { format: 2, fleet: "staging", host: "web-1" } } },
    { next: "Adopting", reason: "Conflict" }],
  ["is left unmarked when adopt is taken back",
    { spec: { adopt: undefined } },
    { next: "Adopting", reason: "Conflict" }],
  ["is not made anew when it disappears",
    { server: undefined },
    { next: "Adopting", reason: "Conflict" }],
]);

const usualOnMetal = { on: metal, state: adopting(onMetal.binding), spec: { adopt: {} }, server: holding("unknown") };

// biome-ignore format: a table
table("a physical machine that is being adopted", usualOnMetal, [
  ["is brought into service as it is",
    {},
    { next: "Adopting", request: "step to adopt", reason: "Adopting" }],
  ["waits for the secret of its BMC",
    { missingSecret: "bmc" },
    { next: "Adopting", reason: "SecretMissing" }],
  ["waits out the back-off of a failed attempt",
    { record: failed(1) },
    { next: "Adopting", reason: "OperationFailed" }],
  ["is in service once its provider says so",
    { server: holding("installed") },
    { next: "InService", reason: "Provisioned" }],
  ["is an unknown machine again when adopt is taken back",
    { spec: { adopt: undefined } },
    { next: "Disrupting", reason: "UnknownMachine", hold: "UnknownMachine" }],
  ["needs no adopt if it was in service before",
    { spec: { adopt: undefined }, state: { system: onMetal.system } },
    { next: "Adopting", request: "step to adopt", reason: "Adopting" }],
  ["is held if it was in service and turns out to be wiped",
    { state: { system: onMetal.system }, server: holding("clean"), guard: "grants" },
    { next: "Vanished", reason: "Vanished", hold: "Vanished" }],
  ["is not wiped for being Available, since no pool claims what it runs",
    { spec: { state: "Available" }, server: holding("installed") },
    { next: "Disrupting", reason: "UnknownMachine", hold: "UnknownMachine" }],
  ["is enrolled again when its provider forgets it",
    { server: undefined },
    { next: "Creating", action: "create", reason: "Enrolling", event: "NodeLost" }],
]);
