import { apiVersion } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { MemoryCluster } from "./memory-cluster.ts";
import { MemoryLeases } from "./memory-leases.ts";
import { MemorySecrets } from "./memory-secrets.ts";
import { MemoryStore } from "./memory-store.ts";
import { storeContract } from "./store-contract.ts";
import { VirtualClock } from "./virtual-clock.ts";

const host = (name) => ({ apiVersion, kind: "Host", metadata: { name }, spec: { provider: "cloud" } });

describe("MemoryStore", () => {
  for (const { name, run } of storeContract(() => new MemoryStore())) test(name, run);

  test("the contract notices a store that ignores versions", async () => {
    class Careless extends MemoryStore {
      saveStatus(resource, status) {
        return this.transact((draft) => draft.saveStatus(this.get("Host", resource.metadata.name), status));
      }
    }
    const check = storeContract(() => new Careless()).find(({ name }) => name.includes("exactly one wins"));
    await expect(check.run()).rejects.toThrow("stale");
  });

  test("a restored backup has the old records under new versions", async () => {
    const store = new MemoryStore();
    await store.apply([host("a")]);
    const [old, backup] = [store.get("Host", "a"), store.snapshot()];
    await store.saveStatus(old, { observedGeneration: 1 });
    await store.put(host("b"));
    store.restore(backup);
    expect((await store.list()).map(({ metadata, status }) => [metadata.name, status])).toEqual([["a", undefined]]);
    expect(await store.saveStatus(old, { observedGeneration: 1 })).toEqual({ kind: "stale" });
    store.restore();
    expect(await store.list()).toEqual([]);
  });

  test.each([
    ["refused", false],
    ["lost", true],
  ])("a write that is %s fails", async (mishap, made) => {
    const store = new MemoryStore();
    store.mishap = () => mishap;
    expect((await store.putMember(host("a"))).kind).toBe("failed");
    expect(store.get("Host", "a") !== undefined).toBe(made);
  });
});

test("MemorySecrets tells only of real changes", () => {
  const secrets = new MemorySecrets({ a: { token: "1" } });
  const [heard, first] = [[], secrets.get("a")];
  secrets.subscribe((name) => heard.push(name));
  secrets.set("a", { token: "1" });
  expect(secrets.get("a")).toBe(first);
  secrets.set("b", { token: "2" });
  secrets.set("a", undefined);
  expect([heard, secrets.get("a")]).toEqual([["b", "a"], undefined]);
});

test("MemoryLeases: a silent holder stops before its successor starts, and a closing one hands over", async () => {
  const clock = new VirtualClock(0);
  const leases = new MemoryLeases(clock);
  const log = [];
  const [a, b] = ["a", "b"].map((name) => {
    const contender = leases.join(name);
    contender.subscribe((lease) => log.push(`${clock.now()} ${name} ${contender.holds(lease) ? "won" : "lost"}`));
    contender.want(["x"]);
    return contender;
  });
  a.disconnect();
  await clock.advance(60_000);
  a.reconnect();
  expect(leases.holderOf("x")).toBe("b");
  await b.close();
  expect(log).toEqual(["0 a won", "10000 a lost", "15000 b won", "60000 a won", "60000 b lost"]);
});

describe("MemoryCluster", () => {
  test("a Node is found by providerID before its name, and not at all while unreachable", async () => {
    const cluster = new MemoryCluster();
    cluster.addNode("a");
    const b = cluster.addNode("b");
    await cluster.configure(b, "acme://1", b.managed);
    expect(cluster.observe("a", "acme://1").node.name).toBe("b");
    cluster.setReachable(false);
    expect(cluster.observe("a", undefined).kind).toBe("unknown");
    expect((await cluster.drain(b)).ok).toBe(false);
  });

  test("a drain cordons and waits for what blocks it, and a delete spares a successor", async () => {
    const cluster = new MemoryCluster();
    const node = cluster.addNode("a");
    cluster.block("a");
    expect([(await cluster.drain(node)).value.kind, cluster.node("a").cordonedByUs]).toEqual(["pods", true]);
    cluster.unblock("a");
    expect((await cluster.drain(node)).value.kind).toBe("drained");
    const successor = cluster.addNode("a");
    await cluster.deleteNode(node);
    expect(cluster.nodes()).toEqual([successor]);
  });

  test("a drain evicts pods within their budgets, bare ones only by force, and no pod lands afterwards", async () => {
    const cluster = new MemoryCluster();
    const node = cluster.addNode("a");
    for (const pod of [{}, { bare: true }, { budget: "db" }]) cluster.schedule("a", pod);
    cluster.spentBudgets.add("db");
    expect((await cluster.drain(node)).value.message).toMatch(/app-2 has no controller; .*app-3 is held by .* db/);
    await cluster.drain(node, { force: true });
    expect(cluster.podsOn("a").map(({ budget }) => budget)).toEqual(["db"]);
    cluster.spentBudgets.clear();
    expect([(await cluster.drain(node)).value.kind, cluster.schedule("a")]).toEqual(["drained", false]);
  });

  test("a token keeps its secret when its life is extended", async () => {
    const cluster = new MemoryCluster();
    const { token } = (await cluster.issueToken("abcdef", "a", 1)).value;
    await cluster.issueToken("abcdef", "a", 2);
    expect(cluster.tokens.get("abcdef")).toEqual({ token, host: "a", expiresAt: 2 });
    await cluster.revokeToken("abcdef");
    expect(cluster.tokens.size).toBe(0);
  });
});
