import { deletion, foreign, gateTable, running, wipe } from "../../test/gate.ts";
import { ago, failed, holding, knownNode, laterToken, onMetal, unmarked } from "../../test/situation.ts";
import { hour, minute } from "../duration.ts";
import { dataRisk, isGivenUp } from "./data-risk.ts";

const riskOf = ({ context, from }) => dataRisk(context, from);
const holds = (content) => ({ server: holding(content) });
const installing = (ms, more) => ({ from: { kind: "Installing", since: ago(ms), ...more } });
const seen = (state, more) => ({ server: { state, ...more } });
const day = 24 * hour;

// biome-ignore format: a table
gateTable("the risk to data at a cloud", riskOf, deletion, [
  ["of a server in service", {}, "ours"],
  ["of one that is still being built", [installing(minute, { created: {} }), seen("building")], "none"],
  ["of one that has come up unseen", installing(minute, { created: {} }), "ours"],
  ["of one that is being rebuilt", [installing(minute), seen("building")], "ours"],
  ["of one that never booted", [installing(day), seen("failed", { neverBooted: true })], "none"],
  ["of one that has joined all the same", [installing(day), seen("failed", { neverBooted: true }), running({ node: knownNode })], "ours"],
  ["of one that failed empty within a day", [installing(day, { failedEmpty: true }), seen("failed")], "none"],
  ["of one that did so earlier", [installing(day + 1, { failedEmpty: true }), seen("failed")], "ours"],
  ["of one that was mended since", installing(minute, { failedEmpty: true }), "ours"],
  ["of one that failed with no such proof", [installing(minute), seen("failed")], "ours"],
]);

const wasEmpty = (ms) => ({ from: { wasEmpty: true, since: ago(ms) } });
const failing = { record: failed(1) };

// biome-ignore format: a table
gateTable("the risk to data on a machine", riskOf, wipe, [
  ["that is in service", {}, "ours"],
  ["whose disks were given up", holds("dirty"), "none"],
  ["that no longer shows its system", holds("unknown"), "unknown"],
  ["that no pool claims", running({ unclaimed: true }), "unknown"],
  ["that is unknown", [foreign, { from: { since: ago(1) } }], "unknown"],
  ["that was seen empty within a day", [foreign, wasEmpty(day)], "none"],
  ["that was seen empty earlier", [foreign, wasEmpty(day + 1)], "unknown"],
  ["that was clean, and shows something else", { from: { kind: "Clean", system: undefined } }, "unknown"],
  ["whose install goes well", installing(minute), "ours"],
  ["whose install failed at its end within the timeout", [installing(hour), failing], "none"],
  ["where that was earlier", [installing(hour + 1), failing], "ours"],
  ["whose install failed early within a day", [installing(day), failing, holds("unknown")], "none"],
  ["where that was earlier still", [installing(day + 1), failing, holds("unknown")], "ours"],
]);

const state = (kind, more) => ({ state: { kind, ...more } });
const installed = (ms, system) => ({
  ...state("Installing", { since: ago(ms), system: { ...system } }),
  confirmed: false,
});

// biome-ignore format: a table
gateTable("whether disks were given up", ({ context }) => isGivenUp(context), [wipe, holds("unknown"), state("Wiping", { binding: onMetal.binding })], [
  ["a wipe under its own token", {}, true],
  ["a wipe that format 1 began unasked", { state: { unvouched: true } }, false],
  ["a wipe under another token", { server: { mark: { token: laterToken } } }, false],
  ["a wipe of a machine without a mark", { server: unmarked }, false],
  ["a wipe where neither has a token", { server: { mark: { token: undefined } }, state: { binding: { token: undefined } } }, false],
  ["a wipe of a machine that shows a system", holds("installed"), false],
  ["any machine that its provider calls dirty", [holds("dirty"), state("Foreign")], true],
  ["an unknown machine", state("Foreign", { unwiped: true }), false],
  ["one without a binding", state("Unbound"), false],
  ["one that is let go unwiped", state("Deleting", { unwiped: true }), true],
  ["one that is handed back clean", state("Deleting"), false],
  ["an install within its timeout", installed(hour), true],
  ["one that may have finished unseen", installed(hour + 1), false],
  ["one that this manager has watched", [installed(2 * day), { confirmed: true }], true],
  ["one that failed within a day", [installed(day), failing], true],
  ["one that failed earlier", [installed(day + 1), failing], false],
  ["one that has joined", installed(minute, { node: knownNode }), false],
]);
