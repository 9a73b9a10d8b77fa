import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { cloudSite } from "../../test/cloud-site.ts";

test("a job that keeps no state releases exactly the holds that its digest names", async () => {
  const site = await cloudSite({ provider: { maxDestroy: 0 } });
  const absent = (...names) =>
    ["a", "b", "c"].map((name) => site.host(name, names.includes(name) ? { state: "Absent" } : {}));
  const stateless = (resources, ...flags) => {
    rmSync(site.state, { recursive: true });
    site.write(...resources);
    return site.run("sync", site.inventory, ...flags);
  };
  await site.sync(...absent());
  const held = await stateless(absent("a"));
  const [, digest] = /--approve (\w+)/.exec(held.stdout);
  expect([held.status, site.names()]).toEqual([2, ["a", "b", "c"]]);

  const more = await stateless(absent("a", "b"), "--approve", digest);
  expect(more).toMatchObject({ status: 2, stdout: expect.stringContaining("is not for these holds") });
  expect(site.names()).toEqual(["a", "b", "c"]);

  const approved = await stateless(absent("a"), "--approve", digest);
  expect([approved.status, site.names()]).toEqual([0, ["b", "c"]]);
});
