import { openSqliteStore } from "@hostwright/store-sqlite";
import { expect, test } from "vitest";
import { cloudSite } from "../../test/cloud-site.ts";
import { tellOfAWeek, tellWhoDestroyedWhat } from "../../test/history-story.ts";

test("one command says which servers were destroyed, by which commit and on whose approval", async () => {
  await tellWhoDestroyedWhat(await cloudSite({ env: { HOSTWRIGHT_ACTOR: "the-approver" } }));
}, 120_000);

test("it says so after a week of work by seven managers", async () => {
  const site = await cloudSite();
  const store = await openSqliteStore(site.state);
  await tellOfAWeek(site, store).finally(() => store.close());
});

test("a folder that is in no repository gives a digest and no actor, and text stays text", async () => {
  const site = await cloudSite({ env: { HOSTWRIGHT_ACTOR: "a\u001b[2Jb\nc" } });
  await site.sync(site.host("db"));
  expect((await site.run("reboot", "db", "--wait", "0s")).stderr).toBe("");
  await site.sync(site.host("db"));
  const { items } = JSON.parse((await site.run("history", "db", "-o", "json")).stdout);
  expect([items[0].action, items[0].revision.length, items[0].actor]).toEqual(["create", 24, undefined]);
  expect((await site.run("history")).stdout).toMatch(/db +rebooted .* by a \[2Jb c +a person asked for it\n$/);
  expect((await site.run("history", "other")).stdout).toBe("The history has nothing of that.\n");
});

test("--keep-history drops older entries at the next write", async () => {
  const site = await cloudSite();
  const store = await openSqliteStore(site.state);
  const at = new Date(Date.now() - 10 * 24 * 3_600_000).toISOString();
  await store.appendHistory([{ at, kind: "Host", name: "old", action: "delete", reason: "", id: "1" }], 0);
  await store.close();
  const names = async () => JSON.parse((await site.run("history", "-o", "json")).stdout).items.map(({ name }) => name);
  await site.sync(site.host("a"));
  expect(await names()).toEqual(["old", "a"]);
  site.write(site.host("a"), site.host("b"));
  await site.run("sync", site.inventory, "--keep-history", "7d");
  expect(await names()).toEqual(["a", "b"]);
});
