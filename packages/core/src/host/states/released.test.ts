import { cloud } from "../../../test/providers.ts";
import { ago, asked, atCloud, merge, removed } from "../../../test/situation.ts";
import { table } from "../../../test/table.ts";
import { minute, second } from "../../duration.ts";

const { binding, system } = atCloud;
const usual = {
  on: cloud,
  state: { kind: "Released", from: { kind: "InService", binding, system }, generation: 1, since: ago(second) },
  record: { aside: { value: "forgotten", at: 1 } },
  server: { mark: { aside: "forgotten.1" } },
};
const untold = { state: { pending: "note" }, server: { mark: { aside: undefined } } };
const unmarking = { state: { pending: "unmark" } };
const offline = { kind: "unknown", reason: "Unreachable", message: "No answer.", needsPerson: false };

// biome-ignore format: a table
table("a host that a person has let go of", usual, [
  ["is left alone",
    {},
    { next: "Released", reason: "Forgotten" }],
  ["says what a person can do when its provider keeps refusing the mark",
    { ...untold, state: { pending: "note", since: ago(2 * minute) }, obstacle: { action: "mark", message: "in error", until: ago(-second) } },
    { next: "Released", reason: "Forgotten", severity: "stalled" }],
  ["is not powered on",
    { server: { power: "off" } },
    { next: "Released", reason: "Forgotten" }],
  ["is not held or made anew when its server vanishes",
    { server: undefined, spec: { onVanished: "Recreate" } },
    { next: "Released", reason: "Forgotten" }],
  ["needs no provider",
    { account: offline },
    { next: "Released", reason: "Forgotten" }],
  ["keeps its server when it is removed with Delete",
    { ...removed, generation: 2 },
    { next: "Released", action: "finalizer", reason: "Reconciling" }],
  ["says that a request to replace it does nothing",
    { ...asked("replace") },
    { next: "Released", action: "clearRequests", reason: "Reconciling", event: "RequestIgnored" }],
  ["is managed again when a person asks to retry",
    { ...asked("retry") },
    { next: "InService", action: "clearRequests", reason: "Reconciling" }],
  ["is managed again, and its mark is told, when its Host changes",
    { generation: 2 },
    { next: "InService", action: "mark", reason: "Marking" }],
  ["is still let go after the state was lost",
    { state: { kind: "Unbound" }, record: { aside: undefined }, spec: { state: "Absent" } },
    { next: "Released", reason: "Forgotten" }],
  ["has that written on its mark",
    { ...untold },
    { next: "Released", action: "mark", reason: "Marking" }],
  ["is left alone once the mark shows it",
    { state: { pending: "note" } },
    { next: "Released", reason: "Forgotten" }],
  ["has nothing written while its provider only observes",
    { ...untold, hostProvider: { mode: "Observe" } },
    { next: "Released", reason: "Forgotten" }],
  ["keeps its removed Host a moment for the mark to be written",
    { ...merge(untold, removed), account: offline },
    { next: "Released", reason: "Unreachable" }],
  ["does not keep it for long",
    { ...merge(untold, removed, { state: { since: ago(minute) } }), account: offline },
    { next: "Released", action: "finalizer", reason: "Reconciling" }],
  ["has its mark taken off if the person asked for that",
    { ...unmarking },
    { next: "Released", action: "unmark", reason: "Unmarking" }],
  ["keeps its mark while its provider only observes",
    { ...unmarking, hostProvider: { mode: "Observe" } },
    { next: "Released", reason: "Observing" }],
  ["does not take off another fleet's mark",
    { ...unmarking, server: { mark: { fleet: "staging" } } },
    { next: "Released", reason: "Conflict" }],
]);
