import { cloud, metal } from "../../../test/providers.ts";
import { ago, atCloud, failed, holding, onMetal, removed, unmarked } from "../../../test/situation.ts";
import { table } from "../../../test/table.ts";
import { hour, minute, second } from "../../duration.ts";

const unlocated = { serverId: undefined };
const creating = { kind: "Creating", binding: { ...atCloud.binding, ...unlocated } };
const sent = (ms) => ({ sent: { at: ago(ms) } });

// A request may take 30 seconds, and a listing may miss a new server for a minute more.
// biome-ignore format: a table
table("a cloud server that is being created", { on: cloud, state: creating }, [
  ["is asked for",
    {},
    { next: "Creating", action: "create", reason: "Creating" }],
  ["waits for room under maxInFlight",
    { grants: { slot: false } },
    { next: "Creating", reason: "Queued" }],
  ["waits while there is no stock",
    { soldOut: ["small in north"] },
    { next: "Creating", reason: "Capacity" }],
  ["waits out the back-off of a refused request",
    { record: failed(1) },
    { next: "Creating", reason: "OperationFailed" }],
  ["waits for the secret with its user data",
    { spec: { userData: { secretRef: { name: "boot" } } }, missingSecret: "boot" },
    { next: "Creating", reason: "BootDataUnavailable" }],
  ["waits for the cluster that has to issue its join token",
    { spec: { node: { join: "kubeadm" } }, node: "unknown" },
    { next: "Creating", reason: "WaitingForCluster" }],
  ["is a Conflict while another machine's Node has its name",
    { node: { providerID: "stub://8" } },
    { next: "Creating", reason: "Conflict" }],
  ["is not asked for again while a listing could still miss it",
    { state: sent(89 * second) },
    { next: "Creating", reason: "LookingForServer" }],
  ["is not asked for again on the word of an old listing",
    { state: sent(hour), listedAt: ago(hour - second) },
    { next: "Creating", reason: "LookingForServer" }],
  ["is asked for again once a listing would have shown it",
    { state: sent(91 * second) },
    { next: "Creating", action: "create", reason: "Creating" }],
  ["is not asked for again after a manager whose clock is ahead, although ours was stepped long ago",
    { state: { sent: { at: ago(-hour - minute) } }, clockStep: { aheadMs: hour, at: ago(5 * hour) } },
    { next: "Creating", reason: "LookingForServer" }],
  ["may hold data if it is found failed long after its create, just as the clock is set",
    { state: sent(hour), server: { state: "failed" }, clockStep: { aheadMs: 5 * second, at: ago(second) } },
    { next: "InService", reason: "ServerFailed" }],
  ["is known by its token when the answer was lost",
    { state: sent(minute), server: { state: "building" } },
    { next: "Installing", reason: "Building" }],
  ["is in service if it already runs when it is first seen",
    { state: sent(minute), server: {} },
    { next: "InService", reason: "Provisioned" }],
  ["is a Conflict when it was made twice",
    { state: sent(minute), server: {}, others: [{ id: "8" }] },
    { next: "Creating", reason: "Conflict" }],
  ["is not mistaken for an unmarked server of its name",
    { state: sent(minute), server: unmarked },
    { next: "Creating", reason: "Conflict" }],
  ["is given up when it is not wanted and was never asked for",
    { spec: { state: "Absent" } },
    { next: "Unbound", reason: "Absent" }],
  ["is still looked for when its Host is removed after the request",
    { ...removed, state: sent(minute) },
    { next: "Creating", reason: "LookingForServer" }],
  ["is given up once a listing would have shown it",
    { spec: { state: "Absent" }, state: sent(91 * second) },
    { next: "Unbound", reason: "Absent" }],
]);

const enrolling = { kind: "Creating", binding: { ...onMetal.binding, ...unlocated } };

// biome-ignore format: a table
table("a physical machine that is being enrolled", { on: metal, state: enrolling }, [
  ["is asked for",
    {},
    { next: "Creating", action: "create", reason: "Enrolling" }],
  ["waits for the secret of its BMC",
    { missingSecret: "bmc" },
    { next: "Creating", reason: "SecretMissing" }],
  ["is not asked for again before the request's deadline",
    { state: sent(29 * second) },
    { next: "Creating", reason: "LookingForServer" }],
  ["is an unknown machine once it is listed",
    { state: sent(second), server: holding("unknown") },
    { next: "Disrupting", reason: "UnknownMachine", hold: "UnknownMachine" }],
  ["is adopted, and not installed, if it was in service",
    { state: { ...sent(second), system: onMetal.system }, server: holding("unknown") },
    { next: "Adopting", request: "step to adopt", reason: "Adopting" }],
  ["is installed without a question if it was known to be empty",
    { state: { ...sent(second), wasEmpty: true }, server: holding("unknown") },
    { next: "Disrupting", request: "step to install", reason: "Provisioning" }],
  ["is enrolled although it is wanted Absent, if it has a system to wipe",
    { spec: { state: "Absent" }, state: { system: onMetal.system } },
    { next: "Creating", action: "create", reason: "Enrolling" }],
]);
