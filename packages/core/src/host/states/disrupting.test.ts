import { cloud, metal } from "../../../test/providers.ts";
import {
  ago,
  atCloud,
  broken,
  held,
  holding,
  inRescue,
  merge,
  now,
  onMetal,
  removed,
} from "../../../test/situation.ts";
import { table } from "../../../test/table.ts";
import { hour, minute, second } from "../../duration.ts";

const disrupting = ({ binding, system }, operation, verb, cause) => ({
  kind: "Disrupting",
  from: { kind: "InService", binding, system },
  disruption: { operation, verb, cause, since: ago(hour) },
});
const progress = (disruption) => ({ disruption });
const drained = progress({ drain: { stage: "drained", since: ago(minute) } });
const sent = (ms) => progress({ sentAt: ago(ms) });
const hook = (name, value = "") => ({ [`hold.hostwright.dev/${name}`]: value });
const hooked = (annotations) => ({ annotations, server: { mark: { aside: "none.0.set.1" } } });

/** A Node's server is replaced in another location, and every gate is open. */
const open = {
  on: cloud,
  spec: { updatePolicy: "Replace", cloud: { location: "south" } },
  state: merge(disrupting(atCloud, "delete", "replace", "Outdated"), drained),
  server: {},
  node: { cordonedByUs: true },
  guard: "grants",
  checked: { preflight: now, handover: now, drain: now },
  outOfCluster: ["web-1"],
};
const rebuiltPerhaps = {
  from: { system: { installed: { hash: "rebuilding" } } },
  disruption: { operation: "rebuild" },
};

// biome-ignore format: a table
const gates = [
  ["permission: the server is protected at its provider",
    { server: { protection: "it is locked" } },
    { next: "Disrupting", reason: "Protected" }],
  ["approval: an earlier rebuild may have gone through",
    { state: rebuiltPerhaps },
    { next: "Disrupting", reason: "MayHoldData", hold: "MayHoldData" }],
  ["guard: maxDestroy is used up",
    { guard: "refuses" },
    { next: "Disrupting", reason: "MassChange", hold: "MassChange" }],
  ["preflight: the provider has not said that the new server can be made",
    { checked: { preflight: undefined } },
    { next: "Disrupting", action: "verify", reason: "Verifying" }],
  ["turn: another host is out of the cluster",
    { outOfCluster: ["web-2"] },
    { next: "Disrupting", reason: "WaitingForOthers" }],
  ["hooks before the drain: a hook is on the Host",
    hooked(hook("backup")),
    { next: "Disrupting", reason: "WaitingForHook" }],
  ["drain: pods are left",
    { state: progress({ drain: { stage: "pods" } }) },
    { next: "Disrupting", action: "drain", reason: "Draining" }],
  ["hooks after the drain: a hook on the Node says destroy",
    { node: { hooks: hook("storage", "destroy") } },
    { next: "Disrupting", reason: "WaitingForHook" }],
  ["etcd membership: the Node is of the control plane",
    { node: { controlPlane: true } },
    { next: "Disrupting", reason: "EtcdMember", hold: "EtcdMember" }],
  ["fresh read: the server was last read a minute ago",
    { readAt: ago(minute) },
    { next: "Disrupting", action: "read", reason: "Deleting" }],
];

// biome-ignore format: a table
table("with every gate open", open, [
  ["the request is sent",
    {},
    { next: "Disrupting", request: "delete", reason: "Deleting" }],
]);

table("no request is sent while one gate is shut", open, gates);

table(
  "a shut gate comes before all later ones",
  open,
  gates.map(([words, , answer], index) => [words, merge(...gates.slice(index).map(([, shut]) => shut)), answer]),
);

const overdue = progress({ drain: { stage: "pods", since: ago(11 * minute) } });
const approved = (...reasons) => progress({ consent: { approved: reasons } });

// biome-ignore format: a table
table("a replacement", open, [
  ["leaves a server alone that a person has put aside",
    { server: inRescue },
    { next: "Disrupting", reason: "SetAside" }],
  ["does not get past protection by an approval",
    { server: { protection: "it is locked" }, state: approved("MassChange") },
    { next: "Disrupting", reason: "Protected" }],
  ["stops when its HostProvider is being removed",
    { providerRemoved: true },
    { next: "Disrupting", reason: "ProviderRemoved" }],
  ["stops while its Host is paused",
    { spec: { paused: true } },
    { next: "Disrupting", reason: "Paused" }],
  ["waits until the guard has counted it",
    { guard: undefined },
    { next: "Disrupting", reason: "AwaitingGuard" }],
  ["is counted anew when its permit is old",
    { guard: undefined, state: progress({ consent: { permittedAt: ago(hour) } }) },
    { next: "Disrupting", reason: "AwaitingGuard" }],
  ["goes ahead once a person has approved the mass change",
    { state: approved("MassChange") },
    { next: "Disrupting", request: "delete", reason: "Deleting" }],
  ["keeps the server while there is no stock for its successor",
    { soldOut: ["small in south"] },
    { next: "Disrupting", reason: "Capacity" }],
  ["asks the provider again when its word is old",
    { checked: { preflight: ago(hour) } },
    { next: "Disrupting", action: "verify", reason: "Verifying" }],
  ["looks at the Node again when it was seen empty a while ago",
    { checked: { drain: ago(minute) } },
    { next: "Disrupting", action: "drain", reason: "Draining" }],
  ["drains again when somebody has uncordoned the Node",
    { node: { cordonedByUs: false } },
    { next: "Disrupting", action: "drain", reason: "Draining" }],
  ["does not rely on a drain while the cluster cannot be seen",
    { node: "unknown" },
    { next: "Disrupting", reason: "Draining" }],
  ["reports a drain that is overdue, and goes on with it",
    { state: overdue },
    { next: "Disrupting", action: "drain", reason: "DrainOverdue" }],
  ["goes ahead after the deadline when the drain is forced",
    { state: merge(overdue, progress({ drain: { force: true } })), spec: { node: { drain: { force: true } } } },
    { next: "Disrupting", request: "delete", reason: "Deleting", event: "DrainForced" }],
  ["drains in spite of a hook that says destroy",
    { state: progress({ drain: undefined }), ...hooked(hook("storage", "destroy")) },
    { next: "Disrupting", action: "drain", reason: "Draining" }],
  ["takes a lifted etcd hook to mean that the member has left",
    { node: { controlPlane: true }, state: progress({ sawEtcdHook: "Node" }) },
    { next: "Disrupting", request: "delete", reason: "Deleting" }],
  ["does not take another approval for one about etcd",
    { node: { controlPlane: true }, state: approved("MassChange") },
    { next: "Disrupting", reason: "EtcdMember", hold: "EtcdMember" }],
  ["is held when an adopted server's Node cannot be found",
    { node: "absent", state: { from: { system: { origin: "adopted" } }, ...progress({ drain: undefined }) } },
    { next: "Disrupting", reason: "NodeNotFound", hold: "NodeNotFound" }],
  ["ends with its hold, and uncordons, when the change is reverted",
    { spec: { cloud: { location: "north" } }, state: progress(held("MassChange")) },
    { next: "InService", action: "uncordon", reason: "Uncordoning" }],
  ["cannot be called off just after its request was sent",
    { spec: { cloud: { location: "north" } }, state: sent(minute) },
    { next: "Disrupting", reason: "Busy" }],
  ["is over once the server is seen to go",
    { state: sent(second), server: { state: "deleting" } },
    { next: "Deleting", reason: "Deleting" }],
  ["passes no approval on to another operation",
    { spec: { state: "Absent" }, state: approved("MassChange"), guard: "refuses" },
    { next: "Disrupting", reason: "MassChange", hold: "MassChange" }],
]);

const removal = { on: cloud, ...removed, state: disrupting(atCloud, "delete", "delete", "HostRemoved"), server: {} };

// biome-ignore format: a table
table("the removal of a Host with Delete", { ...removal, guard: "grants" }, [
  ["deletes its server",
    {},
    { next: "Disrupting", request: "delete", reason: "Deleting" }],
  ["waits until removals have stopped",
    { grants: { removal: "settling" } },
    { next: "Disrupting", reason: "Settling" }],
  ["is held when the mark says that Retain was applied later",
    { record: { removal: { value: "host", at: 1 } }, server: { mark: { removal: "none.2" } } },
    { next: "Disrupting", reason: "Retained", hold: "Retained" }],
]);

const leaving = (leave) => ({ member: { leave } });
const roll = { on: cloud, pool: {}, state: disrupting(atCloud, "delete", "delete", "Roll"), guard: "refuses" };

// biome-ignore format: a table
table("a member that is rolled while maxDestroy is used up", { ...roll, server: { mark: { pool: "web" } } }, [
  ["is held",
    { record: leaving({ cause: "Roll" }) },
    { next: "Disrupting", reason: "MassChange", hold: "MassChange" }],
  ["goes if it was exchanged for one that works",
    { record: leaving({ cause: "Roll", exchanged: true }) },
    { next: "Disrupting", request: "delete", reason: "Deleting" }],
  ["waits for its pool's turn even then",
    { record: leaving({ cause: "Roll", exchanged: true }), grants: { poolTurn: false } },
    { next: "Disrupting", reason: "WaitingForOthers" }],
]);

const reboot = merge(disrupting(atCloud, "reboot", "update", "Request"), { from: { system: { reboot: "Request" } } });

// biome-ignore format: a table
table("a reboot", { on: cloud, state: reboot, server: {} }, [
  ["needs no permit",
    {},
    { next: "Disrupting", request: "reboot", reason: "Rebooting" }],
  ["waits for its turn in the cluster",
    { node: {} },
    { next: "Disrupting", reason: "WaitingForOthers" }],
  ["drains the Node first",
    { node: {}, outOfCluster: ["web-1"] },
    { next: "Disrupting", action: "drain", reason: "Draining" }],
  ["says that it did nothing when the server is off",
    { server: { power: "off" }, spec: { powered: false } },
    { next: "InService", reason: "Provisioned", event: "RequestIgnored" }],
]);

const metalReboot = merge(reboot, { from: { binding: onMetal.binding } });

// biome-ignore format: a table
table("a machine that its provider forgets in its reboot", { on: metal, state: metalReboot }, [
  ["is not rebooted a second time",
    { state: sent(second) },
    { next: "Creating", action: "create", reason: "Enrolling", system: { reboot: undefined } }],
  ["is still to be rebooted if nothing was sent",
    {},
    { next: "Creating", action: "create", reason: "Enrolling", system: { reboot: "Request" } }],
]);

const wipe = { on: metal, state: disrupting(onMetal, "wipe", "wipe", "WantedAvailable"), spec: { state: "Available" } };

// biome-ignore format: a table
table("the wipe of a machine in service", { ...wipe, server: {}, guard: "grants" }, [
  ["takes its provider's step",
    {},
    { next: "Disrupting", request: "step to wipe", reason: "Wiping" }],
  ["counts against maxDestroy",
    { guard: "refuses" },
    { next: "Disrupting", reason: "MassChange", hold: "MassChange" }],
  ["stops before any write when no disk matches",
    { server: holding("installed", { misfit: { ...broken, class: "InvalidSpec" } }) },
    { next: "Disrupting", reason: "InvalidSpec" }],
  ["remembers that a person has put the machine aside, though a request was sent",
    { state: sent(second), server: inRescue },
    { next: "Disrupting", reason: "SetAside", system: { setAside: true } }],
  ["stops while another Host has the same BMC",
    { identityConflict: { message: "web-2 has the same BMC.", sharedAccess: true } },
    { next: "Disrupting", reason: "Conflict" }],
  ["has given up the system once the disks are dirty",
    { state: sent(second), server: holding("dirty") },
    { next: "Wiping", request: "step to wipe", reason: "Wiping" }],
]);
