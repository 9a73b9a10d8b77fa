import { cloud, metal } from "../../../test/providers.ts";
import { atCloud, held, holding, onMetal } from "../../../test/situation.ts";
import { table } from "../../../test/table.ts";

const vanished = ({ binding, system }) => ({ kind: "Vanished", binding, system });
const recreates = { onVanished: "Recreate" };
const replaced = { system: { replace: { cause: "Vanished" } } };
const makingRoom = { member: { leave: { cause: "Request", makesRoom: true } } };

// biome-ignore format: a table
table("a cloud server that has vanished", { on: cloud, state: vanished(atCloud), guard: "grants" }, [
  ["is held, since a new one would be empty",
    {},
    { next: "Vanished", reason: "Vanished", hold: "Vanished" }],
  ["is held although its Host says updatePolicy Replace",
    { spec: { updatePolicy: "Replace" } },
    { next: "Vanished", reason: "Vanished", hold: "Vanished" }],
  ["is cleared away for another once a person approves",
    { state: { consent: { approved: ["Vanished"] } } },
    { next: "Deleting", action: "sweep", reason: "Sweeping" }],
  ["is cleared away for another when its Host says Recreate",
    { spec: recreates },
    { next: "Deleting", action: "sweep", reason: "Sweeping" }],
  ["waits until the guard has counted it",
    { spec: recreates, guard: undefined },
    { next: "Vanished", reason: "AwaitingGuard" }],
  ["is held in spite of Recreate when too many have vanished",
    { spec: recreates, guard: "refuses" },
    { next: "Vanished", reason: "MassChange", hold: "MassChange" }],
  ["is not made anew while it is paused",
    { spec: { ...recreates, paused: true } },
    { next: "Vanished", reason: "Paused" }],
  ["waits for its pool's word if it is a member",
    { pool: {} },
    { next: "Vanished", reason: "Vanished" }],
  ["needs no approval once its pool replaces it",
    { pool: {}, state: replaced },
    { next: "Deleting", action: "sweep", reason: "Sweeping" }],
  ["is held as a member too when too many have vanished",
    { pool: {}, state: replaced, guard: "refuses" },
    { next: "Vanished", reason: "MassChange", hold: "MassChange" }],
  ["is held as well if it was about to make room for its successor",
    { pool: {}, record: makingRoom, guard: "refuses" },
    { next: "Vanished", reason: "MassChange", hold: "MassChange" }],
  ["makes that room once the guard has counted it",
    { pool: {}, record: makingRoom },
    { next: "Deleting", action: "sweep", reason: "Sweeping" }],
  ["is given up with no approval when it is wanted Absent",
    { spec: { state: "Absent" }, guard: "refuses" },
    { next: "Deleting", action: "sweep", reason: "Sweeping" }],
  ["is in service again, and no longer held, when it comes back",
    { state: held("Vanished"), server: {} },
    { next: "InService", reason: "Provisioned" }],
]);

const usualOnMetal = { on: metal, state: vanished(onMetal), server: holding("clean"), guard: "grants" };

// biome-ignore format: a table
table("a physical machine whose system has vanished", usualOnMetal, [
  ["is held",
    {},
    { next: "Vanished", reason: "Vanished", hold: "Vanished" }],
  ["is installed when its Host says Recreate",
    { spec: recreates },
    { next: "Installing", request: "step to install", reason: "Provisioning" }],
  ["is waited for while somebody else works on it",
    { spec: recreates, server: { ...holding("dirty"), state: "busy" } },
    { next: "Vanished", reason: "Busy" }],
  ["is held in spite of Recreate when something unknown is on it",
    { spec: recreates, server: holding("unknown") },
    { next: "Disrupting", reason: "UnknownMachine", hold: "UnknownMachine" }],
  ["is Available when that is wanted",
    { spec: { state: "Available" }, server: { power: "off" } },
    { next: "Clean", reason: "Available" }],
  ["is in service again when its system is back",
    { server: holding("installed") },
    { next: "InService", reason: "Provisioned" }],
  ["is enrolled again when its provider forgets it",
    { server: undefined },
    { next: "Creating", action: "create", reason: "Enrolling", event: "NodeLost" }],
]);
