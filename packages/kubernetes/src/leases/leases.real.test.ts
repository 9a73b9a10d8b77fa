import { kubeAvailable } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type Lab, realClock, startLab } from "../../test/store-lab.ts";
import { openKubernetesSecrets } from "../secrets.ts";
import { openKubernetesLeases } from "./leases.ts";

/** Nothing expires or is renewed within a test, so what happens is not a timer's doing. */
const forEver = 3_600_000;
const name = "provider-a";

/** Stands still until it is moved, and then fires the timers that are due. */
function manualClock() {
  let now = Date.now();
  const timers = new Set<{ at: number; callback(): void }>();
  return {
    now: () => now,
    after(ms, callback) {
      const timer = { at: now + ms, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    /** As for a process under SIGSTOP: time passes and nothing runs. */
    skip(ms: number) {
      now += ms;
    },
    advance(ms: number) {
      now += ms;
      for (const timer of [...timers]) if (timer.at <= now && timers.delete(timer)) timer.callback();
    },
  };
}

describe.skipIf(!kubeAvailable())("under the shipped RBAC rules", () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab();
  });
  afterAll(() => lab?.stop());

  const leasesOf = (api) => `/apis/coordination.k8s.io/v1/namespaces/${api.namespace}/leases`;

  async function replica(api, names: string[], options = {}) {
    // They all have one identity, as a misconfigured deployment would give them.
    const leases = await openKubernetesLeases(api, {
      identity: "pod",
      clock: realClock,
      durationMs: forEver,
      ...options,
    });
    onTestFinished(() => leases.close());
    const heard: boolean[] = [];
    leases.subscribe((changed) => changed === name && heard.push(leases.holds(name)));
    leases.want(names);
    return { leases, heard, held: () => names.filter((each) => leases.holds(each)) };
  }

  test.each([
    ["forward ends a lease at once, since the machine may have been paused", forEver, false],
    ["back does not", -forEver, true],
  ])("a step of the clock %s, and no step lets a standby in", async (_what, aheadMs, kept) => {
    const api = await lab.newNamespace();
    const clock = manualClock();
    const leader = await replica(api, [name], { clock });
    await eventually("a winner", () => leader.held().length);
    const standby = await replica(api, [name], { clock });
    Object.assign(clock, { step: { aheadMs, at: clock.now() } });
    expect(leader.leases.holds(name)).toBe(kept);
    clock.advance(forEver / 15);
    await eventually("the renewal", () => leader.held().length);
    expect(standby.heard).toEqual([]);
    clock.skip(forEver * 0.7);
    expect(leader.held()).toEqual([]);
  });

  test("one replica wins a free lease at once, and a clean stop hands it over at once", async () => {
    const api = await lab.newNamespace();
    const replicas = await Promise.all([1, 2, 3].map(() => replica(api, [name])));
    for (const left of [2, 1, 0]) {
      const winner = await eventually("a winner", () => replicas.find(({ held }) => held().length));
      expect(replicas.filter(({ heard }) => heard.length > 0)).toHaveLength(3 - left);
      await winner.leases.close();
      expect(winner.heard).toEqual([true, false]);
    }
    const { body } = await lab.admin.request({ path: leasesOf(api) });
    expect(body.items.map(({ spec }) => spec.holderIdentity)).toEqual([""]);
  });

  test("a lease that is no longer wanted is given up", async () => {
    const api = await lab.newNamespace();
    const first = await replica(api, [name]);
    await eventually("the first", () => first.held().length);
    const second = await replica(api, [name]);
    first.leases.want([]);
    expect(first.heard).toEqual([true, false]);
    await eventually("the second", () => second.held().length);
  });

  test("a frozen holder stops a third of a term before its successor starts, whatever their clocks say", async () => {
    const api = await lab.newNamespace();
    const [frozenClock, clock] = [manualClock(), manualClock()];
    clock.skip(100 * forEver);
    const frozen = await replica(api, [name], { clock: frozenClock });
    await eventually("the first", () => frozen.held().length);
    const successor = await replica(api, [name], { clock });
    frozenClock.skip((forEver * 2) / 3);
    expect(frozen.leases.holds(name)).toBe(false);
    clock.advance(forEver - 1);
    successor.leases.want([name, "other"]);
    await eventually("a round trip", () => successor.leases.holds("other"));
    expect(successor.heard).toEqual([]);
    clock.advance(forEver / 15);
    await eventually("the successor", () => successor.held().length);
    await eventually("the loss to be told", () => frozen.heard.length === 2);
    expect(frozen.heard).toEqual([true, false]);
  });

  test("a holder that is cut off hears of its loss, and wins again when the server is back", async () => {
    const { proxy, api } = await lab.proxied((await lab.newNamespace()).namespace);
    const clock = manualClock();
    const problems: string[] = [];
    const { heard } = await replica(api, [name], { clock, onProblem: (message) => problems.push(message) });
    await eventually("the win", () => heard.length);
    proxy.set("reset");
    clock.advance(forEver * 0.7);
    expect(heard).toEqual([true, false]);
    await eventually("a report", () => problems.some((message) => message.includes(name)));
    proxy.set("pass");
    clock.advance(forEver / 15);
    await eventually("the second win", () => heard.length === 3);
  });

  test("a deleted Lease goes back to its holder", async () => {
    const api = await lab.newNamespace();
    const holder = await replica(api, [name]);
    await eventually("the win", () => holder.held().length);
    const rival = await replica(api, [name]);
    await lab.admin.request({ method: "DELETE", path: `${leasesOf(api)}/hostwright-${name}` });
    await eventually("the second win", () => holder.heard.length === 3);
    expect(rival.heard).toEqual([]);
  });

  test("renewals pass a queue of other requests", async () => {
    const api = await lab.connect((await lab.newNamespace()).namespace, { concurrency: 1 });
    void api.request({ path: leasesOf(api), query: { watch: true }, timeoutMs: forEver });
    const clock = manualClock();
    const { leases } = await replica(api, [name], { clock });
    await eventually("the win", () => leases.holds(name));
    clock.advance(forEver / 2);
    clock.skip(forEver / 2);
    await eventually("the renewal", () => leases.holds(name));
  });

  test("accounts spread over the replicas, and no two ever hold one", async () => {
    const api = await lab.newNamespace();
    const accounts = ["provider-a", "provider-b", "provider-c", "provider-d"];
    const first = await replica(api, accounts, { durationMs: 3000 });
    await eventually("all four", () => first.held().length === 4);
    const second = await replica(api, accounts, { durationMs: 3000 });
    const shared: string[] = [];
    second.leases.subscribe((won) => second.leases.holds(won) && first.leases.holds(won) && shared.push(won));
    await eventually("two each", () => first.held().length === 2 && second.held().length === 2);
    expect(shared).toEqual([]);
  });

  // Here to share the API server.
  test("secrets are decoded and followed, and only new content is news", async () => {
    const api = await lab.newNamespace();
    const path = `/api/v1/namespaces/${api.namespace}/secrets`;
    await lab.create(path, { metadata: { name: "cloud" }, stringData: { token: "é\n" } });
    await lab.create(path, { metadata: { name: "helm" }, type: "helm.sh/release.v1" });
    const secrets = await openKubernetesSecrets(api);
    onTestFinished(() => secrets.close());
    expect([secrets.get("cloud"), secrets.get("helm")]).toEqual([{ token: "é\n" }, undefined]);
    const heard: unknown[] = [];
    secrets.subscribe((changed) => heard.push(secrets.get(changed)));
    for (const body of [{ metadata: { labels: { a: "1" } } }, { stringData: { token: "new" } }])
      await lab.admin.request({ method: "PATCH", path: `${path}/cloud`, body });
    await lab.admin.request({ method: "DELETE", path: `${path}/cloud` });
    await eventually("the removal", () => !secrets.get("cloud"));
    expect(heard).toEqual([{ token: "new" }, undefined]);
    await expect(openKubernetesSecrets(api, { namespace: "default" })).rejects.toThrow("forbidden");
  });
});
