import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import {
  apiVersion,
  type HistoryItem,
  type Host,
  type HostStatus,
  hasFinalizer,
  hour,
  keyOf,
  type Metadata,
  poolLabel,
  type Resource,
  type Store,
  type StoreChange,
} from "@hostwright/core";
import type { Check } from "./check.ts";

export interface StoreContractOptions {
  /** A provider type that the store accepts. Default `hetznerCloud`. */
  readonly providerType?: string;
}

const saved = { kind: "saved" };
const stale = { kind: "stale" };
const note = "example.com/note";

function host(name: string, spec: object = {}, metadata: Partial<Metadata> = {}): Host {
  return { apiVersion, kind: "Host", metadata: { name, ...metadata }, spec: { provider: "cloud", ...spec } };
}

function status(serverId: string): HostStatus {
  return { observedGeneration: 1, phase: "Provisioned", serverId };
}

/** A store and a subscriber to it. */
class Bench {
  readonly store: Store;
  readonly providerType: string;
  readonly changes: StoreChange[] = [];

  constructor(store: Store, providerType: string) {
    this.store = store;
    this.providerType = providerType;
  }

  async names(): Promise<string[]> {
    return (await this.store.list()).map(({ metadata }) => metadata.name).sort();
  }

  async read(name: string): Promise<Host> {
    const found = (await this.store.list()).find((resource) => keyOf(resource) === `Host/${name}`);
    return (found as Host | undefined) ?? assert.fail(`there is no Host ${name}`);
  }

  /** Applies a revision that must be accepted, and gives [changed, pruned]. */
  async apply(...resources: Resource[]): Promise<[number, number]> {
    const { changed, pruned, problems } = await this.store.apply(resources);
    assert.deepEqual(problems, []);
    return [changed, pruned];
  }

  /** Applies one Host, gives it the finalizer, and prunes it. */
  async terminating(name: string): Promise<Host> {
    await this.apply(host(name));
    assert.deepEqual(await this.store.saveStatus(await this.read(name), status("1")), saved);
    assert.deepEqual(await this.store.setFinalizer(await this.read(name), true), saved);
    assert.deepEqual(await this.apply(), [0, 1]);
    return this.read(name);
  }

  lastHeard(name: string): StoreChange | undefined {
    return this.changes.findLast(({ resource }) => resource.metadata.name === name);
  }

  async hears(name: string, test: (change: StoreChange) => unknown): Promise<void> {
    for (const end = Date.now() + 20_000; Date.now() < end; await sleep(10)) {
      const change = this.lastHeard(name);
      if (change && test(change)) return;
    }
    assert.fail(`the subscriber last heard of ${name}: ${JSON.stringify(this.lastHeard(name))}`);
  }
}

const cases: Readonly<Record<string, (bench: Bench, store: Store) => Promise<void>>> = {
  async "every kind is kept as it was applied"(bench, store) {
    const provider = { type: bench.providerType, fleet: "test", secretRef: { name: "cloud" } };
    const resources: Resource[] = [
      { apiVersion, kind: "HostProvider", metadata: { name: "cloud" }, spec: provider },
      { apiVersion, kind: "HostCluster", metadata: { name: "same" }, spec: { maxUnavailable: 2 } },
      { apiVersion, kind: "HostPool", metadata: { name: "same" }, spec: { template: { spec: { provider: "cloud" } } } },
      host("same", { userData: { inline: "#cloud-config\r\n'é\"\\ 😀\n" } }, { labels: { rack: "r1" } }),
    ];
    assert.deepEqual(await bench.apply(...resources), [4, 0]);
    const listed = await store.list();
    assert.equal(listed.length, 4);
    for (const wanted of resources) {
      const { spec, metadata } = listed.find((found) => keyOf(found) === keyOf(wanted)) ?? assert.fail(keyOf(wanted));
      assert.deepEqual([spec, metadata.generation], [wanted.spec, 1]);
      assert.ok(metadata.uid && metadata.resourceVersion && Date.parse(metadata.creationTimestamp ?? ""));
    }
    assert.equal((await bench.read("same")).metadata.labels?.rack, "r1");
    assert.equal(await store.isTerminating(), false);
  },

  async "an unchanged revision writes nothing"(bench, store) {
    const metadata = { labels: { a: "1" }, annotations: { [note]: "x" } };
    await bench.apply(host("a", { powered: true, paused: false }, metadata));
    await store.saveStatus(await bench.read("a"), status("1"));
    const before = await bench.read("a");
    assert.deepEqual(await bench.apply(host("a", { paused: false, powered: true }, metadata)), [0, 0]);
    assert.deepEqual(await bench.read("a"), before);
  },

  async "the generation follows the spec alone, and the status outlives a new spec"(bench, store) {
    await bench.apply(host("a", { powered: true }));
    const first = await bench.read("a");
    await store.saveStatus(first, status("1"));
    assert.deepEqual(await bench.apply(host("a", { powered: true }, { labels: { a: "1" } })), [1, 0]);
    assert.equal((await bench.read("a")).metadata.generation, 1);
    assert.deepEqual(await bench.apply(host("a", { paused: true })), [1, 0]);
    const { metadata, spec, status: kept } = await bench.read("a");
    assert.deepEqual([metadata.generation, metadata.uid, metadata.labels?.a], [2, first.metadata.uid, undefined]);
    assert.deepEqual([spec, kept], [{ provider: "cloud", paused: true }, status("1")]);
  },

  async "a status replaces the last one, and subscribers know before the writer"(bench, store) {
    await bench.apply(host("a"));
    assert.deepEqual(await store.saveStatus(await bench.read("a"), { ...status("1"), location: "fsn1" }), saved);
    const heard = bench.lastHeard("a")?.resource as Host;
    assert.equal(heard.status?.location, "fsn1");
    assert.deepEqual(await store.saveStatus(heard, status("2")), saved);
    assert.deepEqual((await bench.read("a")).status, status("2"));
  },

  async "of writers with one version, exactly one wins"(bench, store) {
    await bench.apply(host("a"));
    const seen = await bench.read("a");
    const results = await Promise.all(["0", "1", "2", "3"].map((id) => store.saveStatus(seen, status(id))));
    const kinds = results.map(({ kind }) => kind);
    assert.deepEqual(kinds.toSorted(), ["saved", "stale", "stale", "stale"]);
    assert.deepEqual(await store.setFinalizer(seen, true), stale);
    assert.equal((await bench.read("a")).status?.serverId, String(kinds.indexOf("saved")));
  },

  async "a write meant for a removed object misses its successor"(bench, store) {
    await bench.apply(host("a"));
    const old = await bench.read("a");
    assert.deepEqual(await bench.apply(), [0, 1]);
    await bench.hears("a", ({ kind }) => kind === "removed");
    assert.deepEqual(await store.saveStatus(old, status("1")), stale);
    assert.deepEqual(await store.annotate(old, { [note]: "x" }), stale);
    await bench.apply(host("a"));
    assert.deepEqual([await store.saveStatus(old, status("1")), await store.remove(old)], [stale, stale]);
    assert.notEqual((await bench.read("a")).metadata.uid, old.metadata.uid);
  },

  async "the finalizer keeps a pruned object until it is dropped"(bench, store) {
    const pruned = await bench.terminating("a");
    assert.ok(pruned.metadata.deletionTimestamp && hasFinalizer(pruned));
    await bench.hears("a", ({ kind, resource }) => kind === "put" && resource.metadata.deletionTimestamp);
    assert.deepEqual(await bench.apply(), [0, 0]);
    assert.deepEqual(await store.saveStatus(pruned, status("2")), saved);
    assert.deepEqual(await store.setFinalizer(await bench.read("a"), false), saved);
    assert.deepEqual(await bench.names(), []);
    await bench.hears("a", ({ kind }) => kind === "removed");
  },

  async "putting an object back withdraws its removal"(bench) {
    await bench.terminating("a");
    assert.deepEqual(await bench.apply(host("a")), [1, 0]);
    const back = await bench.read("a");
    assert.deepEqual([back.metadata.deletionTimestamp, back.status?.serverId], [undefined, "1"]);
    await bench.hears("a", ({ kind, resource }) => kind === "put" && !resource.metadata.deletionTimestamp);
  },

  async "apply removes the annotations that it set, and no others"(bench, store) {
    const request = "request.hostwright.dev/retry";
    await bench.apply(host("a", {}, { annotations: { [note]: "x" } }));
    assert.deepEqual(await store.annotate(host("a"), { [request]: "1" }), saved);
    assert.equal(bench.lastHeard("a")?.resource.metadata.annotations?.[request], "1");
    assert.deepEqual(await bench.apply(host("a", {}, { annotations: { [note]: "x" } })), [0, 0]);
    await bench.apply(host("a"));
    const { annotations } = (await bench.read("a")).metadata;
    assert.deepEqual([annotations?.[note], annotations?.[request]], [undefined, "1"]);
    assert.deepEqual(await store.annotate(host("a"), { [request]: null }), saved);
    assert.equal((await bench.read("a")).metadata.annotations?.[request], undefined);
  },

  async "a pool's member is made once, replaced by version, and never pruned"(bench, store) {
    const member = host("m", { powered: true }, { labels: { [poolLabel]: "p", old: "1" } });
    assert.deepEqual([await store.putMember(member), await store.putMember(member)], [saved, stale]);
    assert.deepEqual(await bench.apply(), [0, 0]);
    await store.saveStatus(await bench.read("m"), status("1"));
    const seen = await bench.read("m");
    const changed = host("m", { paused: true }, { ...seen.metadata, labels: { [poolLabel]: "q" } });
    assert.deepEqual([await store.putMember(changed), await store.putMember(changed)], [saved, stale]);
    const { metadata, spec, status: kept } = await bench.read("m");
    assert.deepEqual([metadata.labels, spec, kept], [{ [poolLabel]: "q" }, changed.spec, status("1")]);
    assert.deepEqual(await store.remove(seen), saved);
    assert.deepEqual(await bench.names(), []);
    await bench.hears("m", ({ kind }) => kind === "removed");
  },

  async "a new member keeps its annotations, and no revision takes its name"(bench, store) {
    const member = host("m", {}, { labels: { [poolLabel]: "p" }, annotations: { [note]: "x" } });
    await bench.apply(host("a"));
    assert.deepEqual(await store.putMember(member), saved);
    const seen = await bench.read("m");
    assert.deepEqual(await store.putMember({ ...seen, metadata: { ...seen.metadata, annotations: {} } }), saved);
    assert.deepEqual((await bench.read("m")).metadata.annotations, { [note]: "x" });
    const refused = { changed: 0, pruned: 0, problems: ["Host/m: a member of the pool p has this name"] };
    assert.deepEqual(await store.apply([host("m"), host("b")]), refused);
    assert.deepEqual(await bench.names(), ["a", "m"]);
  },

  async "a subscriber hears of what is there first, never goes back, and can leave"(bench, store) {
    await bench.apply(host("a"), host("b"));
    await bench.hears("b", () => true);
    const heard: Host[] = [];
    const unsubscribe = await store.subscribe(({ resource }) => heard.push(resource as Host));
    assert.deepEqual([...new Set(heard.map(keyOf))].sort(), ["Host/a", "Host/b"]);
    assert.ok(store.isCurrent());
    for (const id of ["1", "2", "3"]) await store.saveStatus(await bench.read("a"), status(id));
    unsubscribe();
    await store.saveStatus(await bench.read("a"), status("4"));
    const ids = heard.flatMap((resource) => resource.status?.serverId ?? []);
    assert.deepEqual([[...new Set(ids)], ids], [["1", "2", "3"], ids.toSorted()]);
  },

  async "the history keeps every entry that is not too old, and what was notified"(_bench, store) {
    const now = Date.now();
    const item = (days: number, n = 0): HistoryItem => {
      const at = new Date(now - days * 24 * hour).toISOString();
      return { at, kind: "Host", name: `web-${n}`, action: "delete", reason: "né <b>\n", id: `${days}/${n}` };
    };
    const idsOf = (items: readonly HistoryItem[]): string[] => items.map(({ id }) => id).sort();
    const recent = Array.from({ length: 1500 }, (_, n) => item(0, n));
    assert.deepEqual([await store.readHistory(), await store.readNotified()], [[], undefined]);
    for (const old of [item(100), item(10)]) assert.deepEqual(await store.appendHistory([old], 0), { kind: "saved" });
    assert.deepEqual(await store.readHistory(now - 20 * 24 * hour), [item(10)]);
    await store.appendHistory(recent, now - 90 * 24 * hour);
    assert.deepEqual(idsOf(await store.readHistory()), idsOf([item(10), ...recent]));
    await store.saveNotified({ since: 1 });
    assert.deepEqual([await store.readNotified(), await store.list()], [{ since: 1 }, []]);
  },

  async "the guard's counts are kept for each provider, with no object to hold them"(_bench, store) {
    const counts = { spent: [{ at: 1, count: 2, marked: 3 }] };
    await store.saveCounts("one", counts);
    assert.deepEqual([await store.readCounts("one"), await store.readCounts("two")], [counts, undefined]);
    assert.deepEqual([await store.list(), await store.readHistory()], [[], []]);
  },

  async "the source's status is kept, and replaced whole"(_bench, store) {
    assert.equal(await store.readSource(), undefined);
    const good = { source: "./fleet", revision: "abc" };
    for (const source of [{ ...good, problems: ["hosts.yaml:1:1: bad"] }, good]) {
      await store.saveSource(source);
      assert.deepEqual(await store.readSource(), source);
    }
  },
};

/** The checks that every `Store` must pass. Each opens a new, empty store, and closes it. */
export function storeContract(
  openStore: () => Store | Promise<Store>,
  { providerType = "hetznerCloud" }: StoreContractOptions = {},
): Check[] {
  return Object.entries(cases).map(([name, check]) => ({
    name,
    async run() {
      const bench = new Bench(await openStore(), providerType);
      try {
        await bench.store.subscribe((change) => bench.changes.push(change));
        await check(bench, bench.store);
      } finally {
        await bench.store.close();
      }
    },
  }));
}
