import { cloud, metal } from "../../../test/providers.ts";
import { ago, atCloud, broken, failed, holding, inRescue, now, onMetal } from "../../../test/situation.ts";
import { table } from "../../../test/table.ts";
import { hour, minute, second } from "../../duration.ts";

const installing = ({ binding, system }) => ({ kind: "Installing", binding, system, since: ago(minute) });
const usualAtCloud = { on: cloud, state: { ...installing(atCloud), created: {} }, server: { state: "building" } };
const late = { since: ago(21 * minute) };
const inError = { state: "failed", fault: broken };

// The provisioningTimeout of a cloud server is 20 minutes.
// biome-ignore format: a table
table("a new cloud server", usualAtCloud, [
  ["is waited for",
    {},
    { next: "Installing", reason: "Building", severity: "working" }],
  ["is reported, and kept, when it takes too long",
    { state: late, record: { wait: { reason: "Building", ...late } } },
    { next: "Installing", reason: "Building", severity: "stalled" }],
  ["is in service once it runs",
    { server: { state: "settled" } },
    { next: "InService", reason: "Provisioned" }],
  ["is deleted with no permit when it is no longer wanted",
    { spec: { state: "Absent" } },
    { next: "Disrupting", request: "delete", reason: "Deleting" }],
  ["is given up, after a back-off, when it fails early",
    { server: inError },
    { next: "Disrupting", reason: "OperationFailed" }],
  ["is deleted with no permit once that back-off is over",
    { server: inError, state: { failedEmpty: true }, record: failed(1, now), checked: { handover: now } },
    { next: "Disrupting", request: "delete", reason: "OperationFailed" }],
  ["is kept when it is first seen failed after the timeout",
    { server: inError, state: late },
    { next: "InService", reason: "ServerFailed" }],
  ["is given up even then, if its provider says that it never booted",
    { server: { ...inError, neverBooted: true }, state: late },
    { next: "Disrupting", reason: "OperationFailed" }],
  ["is kept when it fails early and has joined its cluster",
    { server: inError, node: {} },
    { next: "InService", reason: "ServerFailed" }],
  ["is read by id when the listing lacks it",
    { unlisted: true },
    { next: "Installing", action: "read", reason: "Unlisted" }],
  ["is cleared away for another when it vanishes early",
    { server: undefined },
    { next: "Deleting", action: "sweep", reason: "OperationFailed" }],
  ["is held when it is first missed after the timeout",
    { server: undefined, state: late, guard: "grants" },
    { next: "Vanished", reason: "Vanished", hold: "Vanished" }],
  ["is cleared away even then, if its provider says that it never booted",
    { server: undefined, gone: { neverBooted: true }, state: late },
    { next: "Deleting", action: "sweep", reason: "OperationFailed" }],
]);

// biome-ignore format: a table
table("a cloud server that is being rebuilt", { on: cloud, state: installing(atCloud), server: {} }, [
  ["is not taken for finished while a listing may show the old system",
    { state: { awaitsRebuild: true, since: ago(second) } },
    { next: "Installing", reason: "Rebuilding" }],
  ["gets the new hash on its mark at once",
    { server: { state: "building", mark: { hash: "rebuilding" } } },
    { next: "Installing", action: "mark", reason: "Marking" }],
  ["is in service once it runs again",
    {},
    { next: "InService", reason: "Provisioned" }],
  ["is held when it vanishes, since it ran before",
    { server: undefined, guard: "grants" },
    { next: "Vanished", reason: "Vanished", hold: "Vanished" }],
  ["is kept when it fails, since it ran before",
    { server: inError },
    { next: "InService", reason: "ServerFailed" }],
]);

const usualOnMetal = { on: metal, state: installing(onMetal), server: holding("dirty") };
const deploying = { move: { kind: "wait", message: "deploying", pollMs: second, on: "listing" } };

// biome-ignore format: a table
table("a physical machine that is being installed", usualOnMetal, [
  ["takes its provider's next step",
    {},
    { next: "Installing", request: "step to install", reason: "Provisioning" }],
  ["is read afresh before that step",
    { readAt: ago(minute) },
    { next: "Installing", action: "read", reason: "Provisioning" }],
  ["is waited for while its provider works",
    { server: holding("dirty", deploying) },
    { next: "Installing", reason: "Provisioning" }],
  ["reports a failed step, and backs off",
    { server: holding("dirty", { move: { after: broken } }) },
    { next: "Installing", reason: "OperationFailed", event: "OperationFailed" }],
  ["is left alone while a person has put it aside",
    { server: inRescue },
    { next: "Installing", reason: "SetAside" }],
  ["is in service once the install has finished",
    { server: holding("installed") },
    { next: "InService", reason: "Provisioned" }],
  ["is wiped when it is no longer to run anything",
    { spec: { state: "Available" } },
    { next: "Wiping", request: "step to wipe", reason: "Wiping" }],
  ["goes on while it carries this install's token",
    { server: holding("unknown") },
    { next: "Installing", request: "step to install", reason: "Provisioning" }],
  ["is held when the record may be an old backup of an install that finished",
    { server: holding("unknown"), state: { since: ago(48 * hour) }, confirmed: false },
    { next: "Disrupting", reason: "UnknownMachine", hold: "UnknownMachine" }],
  ["is enrolled again when its provider forgets it",
    { server: undefined },
    { next: "Creating", action: "create", reason: "Enrolling", event: "NodeLost" }],
]);
