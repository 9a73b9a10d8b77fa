import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "@hostwright/lab/process";
import { storeContract } from "@hostwright/testkit";
import Database from "libsql";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratch } from "../test/fixtures.ts";
import { host, increment } from "../test/resources.ts";
import { openSqliteStore } from "./index.ts";

async function open(dir, options) {
  const store = await openSqliteStore(dir, options);
  onTestFinished(() => store?.close());
  return store;
}

function sql(dir, statements) {
  const db = new Database(join(dir, "state.db"));
  db.exec(statements);
  db.close();
}

/** A folder that holds nothing but the main file of a closed store. */
async function backup(hosts = [host("a")]) {
  const [dir, copy] = [scratch(), scratch()];
  const store = await openSqliteStore(dir);
  await store.apply(hosts);
  await store.close();
  copyFileSync(join(dir, "state.db"), join(copy, "state.db"));
  return copy;
}

const contents = (dir) => readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), "base64")]);
const logSize = (dir) => statSync(join(dir, "state.db-wal")).size;
const hosts = (count, spec) => Array.from({ length: count }, (_, n) => host(`host-${n}`, spec));

describe("the store contract", () => {
  for (const { name, run } of storeContract(() => openSqliteStore(scratch()))) test(name, run);
});

test("everything survives a restart, in a folder with any name that only its owner can read", async () => {
  const dir = join(scratch(), "new", "a b?c#d%20é");
  const first = await open(dir);
  await first.apply([host("a")]);
  await first.putMember(host("member"));
  await increment(first);
  await first.saveSource({ source: "." });
  const modes = [dir, ...readdirSync(dir).map((name) => join(dir, name))].map((path) => statSync(path).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600, 0o600]);
  const before = await first.list();
  await first.close();
  const second = await open(dir);
  expect([await second.list(), await second.readSource()]).toEqual([before, { source: "." }]);
  expect(await second.apply([])).toEqual({ changed: 0, pruned: 1, problems: [] });
});

test("close waits for queued writes, and refuses later ones", async () => {
  const dir = scratch();
  const store = await open(dir);
  const [early, , late] = await Promise.all([store.putMember(host("a")), store.close(), store.putMember(host("b"))]);
  expect([early.kind, late.kind]).toEqual(["saved", "failed"]);
  expect(await (await open(dir)).list()).toHaveLength(1);
});

test("a subscriber hears of what another handle removed, or removed and made again", async () => {
  const dir = scratch();
  const [manager, other] = [await open(dir), await open(dir)];
  await manager.apply([host("a"), host("b")]);
  const heard = [];
  await manager.subscribe(({ kind, resource }) => heard.push(`${kind} ${resource.metadata.name}`));
  await Promise.all([other.apply([]), other.apply([host("a"), host("c")])]);
  await eventually("the changes", () => heard.length > 2);
  expect(heard.slice(2)).toEqual(["removed a", "put a", "put c", "removed b"]);
});

test("a write waits while another process has the file locked", async () => {
  const dir = scratch();
  const store = await open(dir);
  const other = new Database(join(dir, "state.db"));
  other.exec("BEGIN IMMEDIATE");
  setTimeout(() => other.close(), 100);
  expect(await store.putMember(host("a"))).toEqual({ kind: "saved" });
});

test("a transaction that fails changes nothing, in the file or in memory", async () => {
  const dir = scratch();
  const store = await open(dir);
  sql(dir, "CREATE TRIGGER full BEFORE INSERT ON specs WHEN new.key = 'Host/b' BEGIN SELECT raise(FAIL, 'full'); END");
  expect((await store.apply([host("a"), host("b")])).problems).toEqual(["full"]);
  expect([await store.list(), await (await open(dir)).list()]).toEqual([[], []]);
  expect((await store.apply([host("a")])).changed).toBe(1);
});

describe("what is written", () => {
  test("nothing, when nothing differs", async () => {
    const dir = scratch();
    const store = await open(dir);
    const pass = async () => {
      await store.apply([host("a")]);
      await store.saveStatus((await store.list())[0], { observedGeneration: 1 });
      await store.saveSource({ source: "." });
      return logSize(dir);
    };
    expect(await pass()).toBe(await pass());
  });

  test("one transaction for the statuses of one turn, without their specs", async () => {
    const dir = await backup(hosts(100, { userData: { inline: "x".repeat(20_000) } }));
    expect(await increment(await open(dir))).toBe(1);
    // A transaction for each would take a 4 kB page each, and the specs 2 MB.
    expect(logSize(dir)).toBeLessThan(100 * 1024);
  });

  test("four statuses for each of 10,000 hosts, in seconds", async () => {
    const store = await open(scratch());
    await store.apply(hosts(10_000));
    for (const round of [1, 2, 3, 4]) expect(await increment(store)).toBe(round);
  });
});

describe("opening", () => {
  test.each(["readOnly", "existing"])("%s: a missing store is undefined, and is not made", async (mode) => {
    const dir = scratch();
    expect([await open(dir, { mode }), await open(join(dir, "none"), { mode })]).toEqual([undefined, undefined]);
    expect(readdirSync(dir)).toEqual([]);
  });

  test("readOnly leaves the folder as it is", async () => {
    const dir = await backup();
    const before = contents(dir);
    const store = await open(dir, { mode: "readOnly" });
    expect(await store.list()).toHaveLength(1);
    expect((await store.putMember(host("b"))).message).toContain("reading only");
    await store.close();
    expect(contents(dir)).toEqual(before);
  });

  test("readOnly sees what a running manager has just written", async () => {
    const dir = scratch();
    await (await open(dir)).apply([host("a")]);
    expect(await (await open(dir, { mode: "readOnly" })).list()).toHaveLength(1);
  });

  const rewrite = (change) => (dir) =>
    writeFileSync(join(dir, "state.db"), change(readFileSync(join(dir, "state.db"))));
  test.each([
    ["a newer format", "newer", (dir) => sql(dir, "PRAGMA user_version = 2")],
    ["another program's database", "damaged", (dir) => sql(dir, "PRAGMA application_id = 7")],
    ["a record that is not JSON", "damaged", (dir) => sql(dir, "UPDATE objects SET entry = '{'")],
    ["a missing table", "damaged", (dir) => sql(dir, "DROP TABLE specs")],
    ["an empty file", "damaged", rewrite(() => "")],
    [
      "a database without tables",
      "damaged",
      (dir) => sql(dir, "DROP TABLE specs; DROP TABLE objects; DROP TABLE facts"),
    ],
    ["a file of one byte", "damaged", rewrite((bytes) => bytes.subarray(0, 1))],
    ["a text file", "damaged", rewrite(() => "hello\n".repeat(100))],
    ["a truncated file", "damaged", rewrite((bytes) => bytes.subarray(0, bytes.length / 2))],
    ["an overwritten page", "damaged", rewrite((bytes) => bytes.fill(0xab, bytes.length - 4096))],
  ])("%s is refused and kept", async (_what, reason, spoil) => {
    const dir = await backup(hosts(200));
    spoil(dir);
    const before = readFileSync(join(dir, "state.db"));
    for (const mode of ["readOnly", "create"]) {
      await expect(open(dir, { mode })).rejects.toMatchObject({ reason, message: expect.stringContaining(dir) });
    }
    expect(readFileSync(join(dir, "state.db")).equals(before)).toBe(true);
  });

  test("what a crash left of a creation, or a deletion of a log, is no part of a new store", async () => {
    const [old, dir] = [scratch(), scratch()];
    await (await open(old)).apply([host("a")]);
    copyFileSync(join(old, "state.db-wal"), join(dir, "state.db-wal"));
    writeFileSync(join(dir, "state.db.new"), "SQLite form");
    writeFileSync(join(dir, "state.db.lock"), "");
    expect(await open(dir, { mode: "readOnly" })).toBeUndefined();
    expect(await (await open(dir)).list()).toEqual([]);
    expect(readdirSync(dir)).toEqual(["state.db", "state.db-shm", "state.db-wal"]);
  });

  test("a file in the folder's place is refused", async () => {
    const file = join(scratch(), "file");
    writeFileSync(file, "");
    await expect(open(file)).rejects.toMatchObject({ reason: "unusable" });
  });
});

test("a retired store refuses every handle, and says where its state went", async () => {
  const dir = scratch();
  const [store, other] = [await open(dir), await open(dir)];
  await store.apply([host("a")]);
  await store.retire("it moved to the namespace fleet");
  for (const handle of [store, other]) {
    expect((await handle.putMember(host("b"))).message).toContain("moved to the namespace fleet");
    expect(handle.isCurrent()).toBe(false);
  }
  expect(await store.list()).toHaveLength(1);
  for (const mode of ["create", "readOnly"]) await expect(open(dir, { mode })).rejects.toThrow("namespace fleet");
});

test("a store whose folder was removed does not pretend to save", async () => {
  const dir = scratch();
  const store = await open(dir);
  await store.subscribe(() => {});
  rmSync(dir, { recursive: true });
  expect((await store.putMember(host("a"))).message).toContain("removed or replaced");
  await eventually("the store to notice", () => !store.isCurrent());
});

test("another handle's writes, and its folding of the log, are not taken for a replacement", async () => {
  const dir = scratch();
  const store = await open(dir);
  for (const name of ["a", "b"]) {
    const other = await open(dir);
    await other.putMember(host(name));
    await other.close();
    expect(await store.putMember(host(`own-${name}`))).toEqual({ kind: "saved" });
  }
  expect([(await store.list()).length, store.lost.aborted]).toEqual([4, false]);
});

test("a write that changes nothing touches no file", async () => {
  const dir = scratch();
  const store = await open(dir);
  await store.subscribe(() => {});
  const source = { source: "here", revision: "1" };
  await store.saveSource(source);
  await eventually("the log to be folded in", () => logSize(dir) === 0);
  const stamps = () => ["state.db", "state.db-wal"].map((name) => statSync(join(dir, name)).mtimeMs);
  const before = stamps();
  await store.saveSource(source);
  await new Promise((resolve) => setTimeout(resolve, 1000));
  expect(stamps()).toEqual(before);
});
