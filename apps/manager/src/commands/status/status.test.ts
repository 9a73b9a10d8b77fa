import { existsSync } from "node:fs";
import { matchesSelector } from "@hostwright/core";
import { openSqliteStore } from "@hostwright/store-sqlite";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { cloudSite } from "../../../test/cloud-site.ts";
import { writeFiles } from "../../../test/command.ts";
import { parseSelector } from "./selector.ts";
import { View } from "./view.ts";
import { watch } from "./watch.ts";

test.each([
  ["rack=r1", true],
  ["rack == r1, tier", true],
  ["rack!=r1", false],
  ["zone!=a", true],
  ["rack in (r0, r1),tier notin (db)", true],
  ["rack notin (r1,r2)", false],
  ["!zone", true],
  ["!rack", false],
  ["example.com/spare=", true],
  ["", true],
])("the selector %j gives %s", (text, expected) => {
  expect(matchesSelector(parseSelector(text), { rack: "r1", tier: "web", "example.com/spare": "" })).toBe(expected);
});

test.each(["rack in r1", "a=b,", "a=b=c", "(a)"])("%j is no selector", (text) => {
  expect(() => parseSelector(text)).toThrow("is no label selector");
});

test("with no state it lists nothing, exits 0 and makes no folder", async () => {
  const site = await cloudSite();
  expect(await site.run("status")).toMatchObject({ status: 0, stderr: expect.stringContaining("no state") });
  expect(await site.items()).toEqual([]);
  expect(existsSync(site.state)).toBe(false);
});

test("it lists hosts or other kinds, narrowed by label or name, and never inline data", async () => {
  const site = await cloudSite();
  const userData = { inline: "#cloud-config\npassword: hunter2\n" };
  await site.sync(
    site.host("web-10", { userData }, { labels: { rack: "r1" } }),
    site.host("web-2"),
    site.pool("workers", { replicas: 1 }, { userData }),
  );
  const names = async (...args) => (await site.items(...args)).map(({ metadata }) => metadata.name);
  expect(await names()).toEqual(["web-2", "web-10", expect.stringMatching(/^workers-/)]);
  expect(await names("-l", "rack=r1")).toEqual(["web-10"]);
  expect(await names("--kind", "pools")).toEqual(["workers"]);
  const [{ status }] = await site.items("web-2");
  expect(status).toMatchObject({ phase: "Provisioned", providerID: `hcloud://${status.serverId}` });

  expect((await site.run("status")).stdout).toMatch(/^web-2 +cloud +- +[\d.]+ +Provisioned +True/m);
  expect((await site.run("status", "-o", "wide")).stdout).toContain(status.serverId);
  const yaml = (await site.run("status", "--kind", "all", "-o", "yaml")).stdout;
  expect(parse(yaml).items).toEqual(await site.items("--kind", "all"));
  expect(yaml).not.toContain("hunter2");
  expect((await site.run("status", "web-3")).stderr).toContain('did you mean "web-2"?');
});

test("holds come first, then the revision and why a newer one is not in force, and orphans last", async () => {
  const site = await cloudSite({ provider: { maxDestroy: 0 } });
  await site.sync(site.host("kept"), site.host("doomed", { deletionPolicy: "Delete" }));
  await site.sync();
  writeFiles(site.inventory, { "broken.yaml": "apiVersion: hostwright.dev/v1alpha1\nkind: Hots\n" });
  await site.run("sync", site.inventory);
  const { status, stdout } = await site.run("status");
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /^1 hold .*doomed.*MassChange.*is in force.*broken\.yaml:2:7.*NAME.*1 orphan at cloud.*kept.*state: Absent/s,
  );

  writeFiles(site.inventory, { "broken.yaml": "" });
  await site.sync(site.host("kept", { state: "Absent" }));
  await site.run("approve", "kept", "--yes", "--wait", "0s");
  await site.run("sync", site.inventory);
  expect(site.names()).toEqual(["doomed"]);
});

test.each([
  ["table", /NAME.*\nweb-1 .*\nweb-2 .*Provisioned +True/s, "web-1 is no longer listed."],
  ["json", /"ADDED".*"web-1".*"MODIFIED".*"web-2"/s, '{"type":"DELETED"'],
])("a watch as %s follows what another handle writes", async (output, grown, shrunk) => {
  const site = await cloudSite();
  await site.sync(site.host("web-1"));
  const store = await openSqliteStore(site.state);
  const stop = new AbortController();
  const paint = (_style, text) => text;
  let shown = "";
  const view = new View({ kind: "hosts", output }, [], paint);
  const watching = watch(store, { view, output, paint, write: (text) => (shown += text) }, stop.signal);
  await site.sync(site.host("web-1"), site.host("web-2"));
  await site.sync(site.host("web-1"), site.host("web-2", {}, { labels: { rack: "r1" } }));
  await vi.waitFor(() => expect(shown).toContain("web-2"), 20_000);
  await site.sync(site.host("web-2", { powered: false }));
  await vi.waitFor(() => expect(shown).toContain(shrunk), 20_000);
  await vi.waitFor(() => expect(shown).toMatch(grown), 20_000);
  stop.abort();
  await watching.finally(() => store.close());
});
