import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "@hostwright/lab/process";
import { expect, onTestFinished, test } from "vitest";
import { otherProcess, scratch } from "../test/fixtures.ts";
import { host } from "../test/resources.ts";
import { lockManager, openSqliteStore } from "./index.ts";

async function contender(dir) {
  const leases = await lockManager(dir);
  onTestFinished(() => leases.close());
  return leases;
}

test("a write that was confirmed survives SIGKILL, and a transaction is whole or missing", async () => {
  const dir = scratch();
  const store = await openSqliteStore(dir);
  await store.apply(Array.from({ length: 50 }, (_, n) => host(`host-${n}`)));
  await store.close();
  const writer = await otherProcess("writer", dir);
  writer.go();
  await eventually("some writes", () => writer.messages.length > 10);
  await writer.kill();
  for (const mode of ["readOnly", "existing"]) {
    const survivor = await openSqliteStore(dir, { mode });
    const counts = new Set((await survivor.list()).map(({ status }) => status.observedGeneration));
    await survivor.close();
    expect(counts.size).toBe(1);
    expect([...counts][0]).toBeGreaterThanOrEqual(writer.messages.at(-1));
  }
});

test("processes that create and update one store at once lose no update", async () => {
  const dir = scratch();
  const counters = await Promise.all([otherProcess("counter", dir), otherProcess("counter", dir)]);
  for (const { go } of counters) go();
  for (const { exited } of counters) expect(await exited).toEqual([0, null]);
  const store = await openSqliteStore(dir, { mode: "readOnly" });
  expect((await store.list())[0].status.observedGeneration).toBe(200);
  await store.close();
});

test("an approval from another process reaches the manager, and makes its old version stale", async () => {
  const dir = scratch();
  const store = await openSqliteStore(dir);
  onTestFinished(() => store.close());
  await store.apply([host("a")]);
  const heard = [];
  await store.subscribe(({ resource }) => heard.push(resource));
  (await otherProcess("approver", dir)).go();
  await eventually("the approval", () => heard[1]);
  expect(heard[1].metadata.annotations).toEqual({ "request.hostwright.dev/approve": "hold-1" });
  expect(await store.saveStatus(heard[0], { observedGeneration: 1 })).toEqual({ kind: "stale" });
});

test("a second manager holds nothing until the first is killed", async () => {
  const dir = scratch();
  const first = await otherProcess("manager", dir);
  first.go();
  await eventually("the first to lead", () => first.messages[0]);
  const second = await contender(dir);
  const won = [];
  second.subscribe((name) => won.push(name));
  second.want(["inventory", "provider-a"]);
  expect([second.holds("inventory"), second.holds("provider-a")]).toEqual([false, false]);
  await first.kill();
  await eventually("the takeover", () => second.holds("inventory"));
  expect([won, second.holds("provider-b")]).toEqual([["inventory", "provider-a"], false]);
  expect(readdirSync(dir)).toEqual(["manager.lock"]);
});

test("closing hands the lock over, and a lock file that was deleted is taken anew", async () => {
  const dir = scratch();
  const [first, second] = [await contender(dir), await contender(dir)];
  for (const leases of [first, second]) leases.want(["a"]);
  expect([first.holds("a"), second.holds("a")]).toEqual([true, false]);
  await first.close();
  await eventually("the handover", () => second.holds("a"));
  rmSync(join(dir, "manager.lock"));
  first.want(["a"]);
  await eventually("one holder", () => first.holds("a") && !second.holds("a"));
});

test("a lock file with something in it is refused", async () => {
  const dir = scratch();
  writeFileSync(join(dir, "manager.lock"), "1234\n");
  await expect(lockManager(dir)).rejects.toThrow("should be an empty file");
});
