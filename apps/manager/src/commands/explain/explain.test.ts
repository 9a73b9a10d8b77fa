import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { cloudSite } from "../../../test/cloud-site.ts";

test("it shows what is wanted and where that is written, and what the provider shows now", async () => {
  const site = await cloudSite();
  await site.sync(site.host("web-1", { userData: { inline: "password: hunter2" } }));
  const { revision } = JSON.parse((await site.run("status", "-o", "json")).stdout).source;
  site.simulator.powerByHand(site.simulator.servers()[0].id, false);
  site.simulator.deeds.length = 0;

  const { status, stdout } = await site.run("explain", "web-1");
  expect(status).toBe(0);
  expect(stdout).toMatch(new RegExp(`file +fleet.yaml\n +revision +${revision}`));
  expect(stdout).toMatch(/live at the provider.*power +off.*to do +update.*powered: false -> true.*History.*Created/s);
  expect(stdout).not.toContain("hunter2");
  expect(site.simulator.deeds).toEqual([]);

  rmSync(join(site.dir, "secrets"), { recursive: true });
  expect((await site.run("explain", "web-1")).stdout).toMatch(
    /from the stored status\n +not live .*is missing.*power +on/s,
  );
  expect((await site.run("explain", "web1")).stderr).toContain('did you mean "web-1"?');
});

test("a stuck host shows the error's class, the provider's words as text, the next attempt and a way out", async () => {
  const site = await cloudSite();
  const body = JSON.stringify({ error: { code: "resource_limit_exceeded", message: "server limit\u001b[2J reached" } });
  const headers = { "content-type": "application/json", "x-correlation-id": "abc123" };
  site.network.inject({ kind: "fail", status: 403, headers, body }, { when: ({ method }) => method === "POST" });
  expect((await site.sync(site.host("web-1"))).status).toBe(2);

  const { stdout } = await site.run("explain", "web-1");
  expect(stdout).toMatch(
    /class +Quota.*server limit.*request id +abc123.*next attempt +\S+ \(in .*quota.*hostwright retry web-1/s,
  );
  expect(stdout).not.toContain("\u001b");

  await site.run("retry", "web-1", "--wait", "0s");
  expect((await site.run("explain", "web-1", "--offline")).stdout).toMatch(/requests waiting +retry/);
  expect((await site.sync(site.host("web-1"))).status).toBe(0);
  expect((await site.run("explain", "web-1")).stdout).toContain("Nothing is needed.");
});

test("a host that waits for stock is not said to be due", async () => {
  const site = await cloudSite();
  site.simulator.setStock("cx23", "fsn1", false);
  site.write(site.host("web-1"));
  await vi.waitFor(async () => {
    await site.run("sync", site.inventory, "--timeout", "500ms");
    expect((await site.run("explain", "web-1")).stdout).toMatch(/Asking again at.*next attempt +when its type/s);
  }, 20_000);
});

test("a pool and an orphan are told apart from a slip in a Host's name", async () => {
  const site = await cloudSite();
  await site.sync(site.host("web-1"), site.host("web-2"));
  await site.sync(site.host("web-1"), site.pool("workers", { replicas: 1 }));
  expect((await site.run("explain", "web-2")).stderr).toContain("its server is an orphan");
  expect((await site.run("explain", "workers")).stderr).toContain("workers is a HostPool");
});
