import { hour, minute } from "@hostwright/core";
import { fail, fault, ok } from "@hostwright/errors";
import { describe, expect, test } from "vitest";
import { planControlPlane } from "./plan.ts";
import { merge, settingsFor } from "./settings.ts";

const now = 100 * hour;
const [old, next] = ["v1.33.4", "v1.34.3"];
const serving = { kind: "InService", binding: {}, system: { origin: "installed", node: { joined: true } } };
const disrupting = (progress) => ({
  kind: "Disrupting",
  from: serving,
  disruption: { operation: "reboot", ...progress },
});
const states = {
  serving,
  unmade: { kind: "Unbound" },
  drained: disrupting({ drain: { stage: "drained" } }),
  sent: disrupting({ sentAt: now }),
  found: { ...serving, system: { ...serving.system, origin: "recovered" } },
};

/** A host from words such as "drained asks". A `foreign` one is another manager's. */
function hostOf([name, words]) {
  const has = (word) => words.split(" ").includes(word);
  return {
    name,
    nodeName: name,
    role: "ControlPlane",
    state: "Provisioned",
    record: { state: states[words.split(" ")[0]] },
    physical: false,
    isRolled: true,
    observed: false,
    seen: !has("unlisted"),
    decided: has("foreign") ? undefined : { needsMemberTurn: has("asks") },
  };
}

/** @param members For each name its version, or "dead", "gone" (with no Node either) or "nameless". */
function surveyOf(members, workers) {
  const entries = Object.entries(members);
  const list = entries.map(([name, it], at) => ({
    id: `${at}`,
    name: it === "nameless" ? undefined : name,
    learner: it === "nameless",
  }));
  const withNodes = entries.filter(([, it]) => it !== "gone" && it !== "nameless");
  const silent = fail(fault("Transient", "ask", "no answer"));
  const answersOf = (version) =>
    version === "dead"
      ? { etcd: silent, apiServer: silent }
      : {
          etcd: ok({ members: list, alarms: [] }),
          apiServer: ok({ version, validFrom: 0, validUntil: 9000 * hour, unready: [] }),
        };
  const live = { clusterConfiguration: { kubernetesVersion: old }, kubeletConfiguration: {} };
  return {
    kind: "answered",
    at: now,
    silentSince: new Map(list.filter(({ name }) => !name).map(({ id }) => [id, 0])),
    settings: settingsFor({ version: old }, live),
    nodes: [
      ...withNodes.map(([name, it]) => ({ name, controlPlane: true, version: it === "dead" ? old : it })),
      ...workers.map((version, at) => ({ name: `worker-${at}`, version })),
    ],
    answers: new Map(withNodes.map(([name, it]) => [name, answersOf(it)])),
  };
}

function plan({ hosts = {}, members, workers = [], version = old, turn, foundedAt, startedAt = 0, areNew = true }) {
  const spec = { version, keysSecretRef: { name: "keys" } };
  const answered = members && surveyOf(members, workers);
  return planControlPlane({
    cluster: {
      kind: "HostCluster",
      metadata: { name: "main" },
      spec: { endpoint: { address: "10.0.0.10:6443" }, kubeadm: spec },
      status: { controlPlane: { turn: turn && { host: turn }, foundedAt } },
    },
    spec,
    fleet: { pools: new Map(), objects: new Map() },
    hosts: Object.entries(hosts).map(hostOf),
    keys: { areNew, validUntil: 9000 * hour },
    manifests: [],
    survey: answered ?? { kind: "unreachable", at: now, problem: "refused" },
    lastAnswered: answered,
    startedAt,
    changedAt: 0,
    now,
  });
}

const three = { a: old, b: old, c: old };
const two = { a: old, b: old };

describe("the members' turn", () => {
  test.each([
    ["goes to one that joins before one that goes", { a: "serving asks", c: "unmade asks" }, two, undefined, "c"],
    ["stays with one that is drained", { a: "drained", b: "serving asks" }, three, "a", "a"],
    ["passes from one that is only drained to one that joins", { a: "drained", c: "unmade asks" }, two, "a", "c"],
    ["does not pass from it to one that goes", { a: "drained", b: "serving asks", c: "unmade" }, two, "a", undefined],
    ["stays with one that has been told to stop", { a: "sent", c: "unmade asks" }, two, "a", "a"],
    ["stays with one that is not back", { a: "serving", b: "serving asks" }, { ...three, a: "dead" }, "a", "a"],
    ["stays with another manager's host", { a: "serving foreign", b: "serving asks" }, three, "a", "a"],
    ["is found again for one that is going down", { a: "serving asks", b: "sent" }, three, undefined, "b"],
    ["ends with a member that is sound", { a: "serving" }, three, "a", undefined],
  ])("%s", (_, hosts, members, turn, holder) => {
    expect(plan({ hosts, members, turn }).status.turn?.host).toBe(holder);
  });

  test("lets none go down in the first minute after the state was lost", () => {
    const site = { hosts: { a: "found asks" }, members: three };
    expect(plan({ ...site, startedAt: now - minute + 1 }).status.turn).toBeUndefined();
    expect(plan({ ...site, startedAt: now - minute }).status.turn).toEqual({ host: "a" });
  });
});

test("a member that has been told to stop is not counted on, although it answers", () => {
  const { members } = plan({ hosts: { a: "sent", b: "drained" }, members: two }).view.etcd;
  expect(members.map(({ answers, stopping }) => [answers, stopping])).toEqual([
    [true, true],
    [true, undefined],
  ]);
});

describe("founding", () => {
  test.each([
    ["is for the first by name", { hosts: { b: "unmade", a: "unmade" } }, { host: "a", doubt: undefined }],
    ["stays with the one that has the turn", { hosts: { a: "unmade", b: "unmade" }, turn: "b" }, { host: "b" }],
    ["is in doubt once recorded", { hosts: { a: "unmade" }, foundedAt: "once" }, { doubt: expect.any(String) }],
    ["is in doubt with another's keys", { hosts: { a: "unmade" }, areNew: false }, { doubt: expect.any(String) }],
  ])("%s", (_, site, founding) => {
    expect(plan(site).view.founding).toMatchObject(founding);
  });

  test.each([
    ["the API answers", { hosts: { a: "unmade" }, members: { z: old } }],
    ["a member runs", { hosts: { a: "unmade", b: "serving" } }],
    ["a member's account has not been listed", { hosts: { a: "unmade", b: "unmade unlisted" } }],
  ])("is nobody's while %s", (_, site) => {
    expect(plan(site).view).toMatchObject({ founding: undefined, unfounded: undefined });
  });
});

describe("a member of etcd", () => {
  const hosts = { a: "serving", b: "serving" };
  test.each([
    ["with no Node and no server is removed", hosts, "gone", true],
    ["with a Node stays", hosts, "dead", false],
    ["with a server stays", { ...hosts, c: "serving" }, "gone", false],
    ["stays while an account has not been listed", { ...hosts, c: "unmade unlisted" }, "gone", false],
    ["stays in a control plane that has no Host", {}, "gone", false],
    ["with no name is removed", hosts, "nameless", true],
    ["with no name stays while a host is joining", { ...hosts, d: "serving" }, "nameless", false],
  ])("%s", (_, given, c, removed) => {
    const { chores } = plan({ hosts: given, members: { ...two, c } });
    expect(chores.map(({ kind }) => kind)).toEqual(removed ? ["removeMember"] : []);
  });
});

test.each([
  ["v1.33.5", three, [], undefined],
  [next, three, ["v1.31.0"], undefined],
  [next, three, ["v1.30.9"], /more than 3 minor versions behind/],
  ["v1.35.0", { ...three, c: next }, [], /upgrade to v1.34 first/],
  [old, { ...three, c: next }, [], /cannot be downgraded/],
])("the version %s, for %o and workers at %o, is refused by %s", (version, members, workers, why) => {
  const { summary, chores } = plan({ version, members, workers, hosts: { a: "serving", b: "serving", c: "serving" } });
  expect(chores.map(({ kind }) => kind)).toEqual(why ? [] : ["settings"]);
  expect(summary.message).toMatch(why ?? /Storing the configuration/);
});

test.each([
  ["keeps what others set", { a: 1, b: 2 }, {}, { b: 3 }, { a: 1, b: 3 }],
  ["removes what is no longer given", { a: { b: 1, c: 2 } }, { a: { b: 1 } }, {}, { a: { c: 2 } }],
  ["replaces a list whole", { a: [1, 2] }, { a: [1, 2] }, { a: [3] }, { a: [3] }],
  ["takes false for a value", { a: true }, {}, { a: false }, { a: false }],
])("a merge of settings %s", (_, live, before, wanted, merged) => {
  expect(merge(live, before, wanted)).toEqual(merged);
});
