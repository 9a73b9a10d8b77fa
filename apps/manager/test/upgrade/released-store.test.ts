import { readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";
import { expect, test } from "vitest";
import { replay, withIds } from "../../../../packages/simulation/test/upgrade/calls.ts";
import { cloudSite } from "../cloud-site.ts";
import { writeFiles } from "../command.ts";

const recorded = (name) => brotliDecompressSync(readFileSync(new URL(`recorded/${name}.br`, import.meta.url)));

/** The store that commit 2855e2b's command wrote, before an account that has its servers under their ids. */
async function releasedSite() {
  const site = await cloudSite();
  const { inventory, calls } = JSON.parse(recorded("site.json").toString());
  const ids = await replay(site.simulator, calls);
  const recordedIds = new Map([...ids].map(([then, now]) => [now, then]));
  const send = async (request, pass) => withIds(await pass(withIds(request, ids)), recordedIds);
  site.network.inject({ kind: "custom", send }, { times: Infinity });
  writeFiles(site.inventory, { "fleet.yaml": inventory });
  writeFiles(site.state, { "state.db": recorded("state.db") });
  const before = site.simulator.deeds.length;
  const done = () => site.simulator.deeds.slice(before).filter(({ kind }) => kind !== "edit");
  return { ...site, done: () => done().map(({ kind, server }) => `${kind} ${server.name}`) };
}

const summary = async (site) =>
  (await site.items("--kind", "hosts")).map(({ metadata, status }) => ({
    name: metadata.name,
    phase: status.phase,
    serverId: status.serverId,
    hold: status.hold?.reason,
  }));

test("status and explain read the store of commit 2855e2b, and leave it as it is", async () => {
  const site = await releasedSite();
  expect(await summary(site)).toMatchObject([
    { name: "cache", phase: "Maintenance" },
    { name: "db", phase: "Vanished", hold: "Vanished" },
    { name: "web", phase: "Provisioned" },
    { name: expect.stringMatching(/^workers-/), phase: "Provisioned" },
    { name: expect.stringMatching(/^workers-/), phase: "Provisioned" },
  ]);
  expect((await site.run("status")).stdout).toMatch(/db +.*Vanished/);
  const explained = await site.run("explain", "db");
  expect(explained).toMatchObject({ status: 0, stdout: expect.stringMatching(/is gone.*hostwright approve/s) });
  expect((await site.run("explain", "cache")).stdout).toContain("A person asked to maintain it.");
  expect(readFileSync(`${site.state}/state.db`).equals(recorded("state.db"))).toBe(true);
});

test("sync takes that store over with its hold and its maintenance, and disturbs no server", async () => {
  const site = await releasedSite();
  const before = await summary(site);
  expect((await site.run("sync", site.inventory)).status).toBe(2);
  expect([await summary(site), site.done()]).toEqual([before, []]);
});

test("a hold in that store can be approved before the first sync", async () => {
  const site = await releasedSite();
  expect((await site.run("approve", "db", "--yes", "--wait", "0s")).status).toBe(0);
  expect((await site.run("sync", site.inventory)).status).toBe(0);
  expect(site.done()).toEqual(["create db"]);
});
