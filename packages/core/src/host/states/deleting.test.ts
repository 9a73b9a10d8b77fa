import { cloud, metal } from "../../../test/providers.ts";
import { ago, atCloud, broken, holding, now, onMetal, removed, unmarked } from "../../../test/situation.ts";
import { table } from "../../../test/table.ts";
import { hour, minute } from "../../duration.ts";

const deleting = ({ binding }) => ({ kind: "Deleting", binding, since: ago(minute) });
const absent = { state: "Absent" };
const provisioned = { state: "Provisioned" };
const unanswered = { transientError: { fault: { ...broken, class: "Transient" }, attempts: 5, retryAt: now } };

// biome-ignore format: a table
table("a cloud server that is being deleted", { on: cloud, state: deleting(atCloud), spec: absent }, [
  ["is waited for",
    { server: { state: "deleting" } },
    { next: "Deleting", reason: "Deleting" }],
  ["is not deleted again while a listing still shows it running",
    { server: {} },
    { next: "Deleting", reason: "Deleting" }],
  ["is not gone for missing from a listing",
    { unlisted: true },
    { next: "Deleting", action: "read", reason: "Unlisted" }],
  ["is not gone while the account cannot be listed",
    { account: { kind: "unknown", reason: "Credentials", message: "The key is refused.", needsPerson: true } },
    { next: "Deleting", reason: "Credentials" }],
  ["has what was made beside it removed once a read agrees",
    {},
    { next: "Deleting", action: "sweep", reason: "Sweeping" }],
  ["keeps its removed Host until then",
    { ...removed, server: { state: "deleting" } },
    { next: "Deleting", reason: "Deleting" }],
  ["is seen through although its HostProvider is being removed",
    { ...removed, providerRemoved: true },
    { next: "Deleting", action: "sweep", reason: "Sweeping" }],
  ["gets no successor while it is there",
    { spec: provisioned, server: { state: "deleting" } },
    { next: "Deleting", reason: "Deleting" }],
  ["gets its successor although the tidying keeps failing",
    { spec: provisioned, record: unanswered },
    { next: "Creating", action: "create", reason: "Creating", event: "NotSwept" }],
  ["is in service again if its provider gave the delete up and it is wanted",
    { spec: provisioned, state: { since: ago(hour) }, server: {} },
    { next: "InService", reason: "Provisioned" }],
  ["passes the gates anew if its provider gave the delete up and it is not",
    { state: { since: ago(hour) }, server: {} },
    { next: "Disrupting", reason: "AwaitingGuard" }],
]);

const usualOnMetal = { on: metal, state: deleting(onMetal), spec: absent, server: holding("clean") };

// biome-ignore format: a table
table("a physical machine that is being handed back", usualOnMetal, [
  ["is released",
    {},
    { next: "Deleting", request: "step to release", reason: "Deleting" }],
  ["is Absent once its mark is gone",
    { server: unmarked },
    { next: "Unbound", reason: "Absent" }],
  ["is Absent once its provider no longer has it",
    { server: undefined },
    { next: "Unbound", reason: "Absent" }],
  ["lets its removed Host go then",
    { ...removed, server: undefined },
    { next: "Unbound", action: "finalizer", reason: "Reconciling" }],
  ["is abandoned if it could not be wiped",
    { ...removed, state: { unwiped: true }, server: holding("dirty") },
    { next: "Deleting", request: "step to abandon", reason: "Deleting" }],
  ["warns afterwards that its disks are not wiped",
    { ...removed, state: { unwiped: true }, server: undefined },
    { next: "Unbound", action: "finalizer", reason: "Reconciling", event: "DisksNotWiped" }],
  ["is installed when it is wanted after all",
    { spec: provisioned },
    { next: "Installing", request: "step to install", reason: "Provisioning" }],
  ["is held when something unknown is on it by now",
    { server: holding("unknown") },
    { next: "Disrupting", reason: "UnknownMachine", hold: "UnknownMachine" }],
]);
