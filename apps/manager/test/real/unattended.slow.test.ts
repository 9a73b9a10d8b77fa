import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { hour, second, timeOfToken } from "@hostwright/core";
import { eventually } from "@hostwright/lab/process";
import { beforeAll, describe, test } from "vitest";
import { resource } from "../cloud-site.ts";
import { bundle } from "../command.ts";
import { runningSite } from "./running.ts";

beforeAll(() => void bundle());

describe.concurrent("a manager that is frozen in a burst of creates", () => {
  test("does not send a request whose deadline has passed meanwhile", async (context) => {
    const site = await runningSite(context, "equinix", { requestTimeout: "3s", listingLag: "1s" });
    const names = ["a", "b", "c", "d", "e", "f"];
    site.write(...names.map((name) => site.host(name)));
    const marker = join(site.dir, "frozen");
    const manager = site.run({ FREEZE_FILE: marker });
    await eventually("the deadline", () => existsSync(marker) && Date.now() > statSync(marker).mtimeMs + 3.2 * second);
    manager.child.kill("SIGCONT");
    for (const name of names) await manager.says("Provisioned", name);
    context.expect([site.names(), manager.stderr]).toEqual([names, ""]);
  });
});

describe.concurrent("when the clock jumps", () => {
  const isCreate = ({ method }) => method === "POST";

  test.for([
    ["forward", "lost", 2 * hour],
    ["back", "dropped", -2 * hour],
  ])("%s while a create is %s, its wait is neither cut short nor drawn out", async ([, kind, stepMs], context) => {
    const site = await runningSite(context, "equinix", { requestTimeout: "3s", listingLag: "1s" });
    site.simulator.lagListings(2 * second);
    site.network.inject({ kind }, { when: isCreate });
    site.write(site.host("web"));
    const manager = site.run();
    await eventually("the create", () => site.network.requests.some(isCreate));
    await manager.moveClock({ stepMs });
    await manager.says("Provisioned", "web");
    context.expect(site.names()).toEqual(["web"]);

    manager.child.kill("SIGTERM");
    await manager.ended;
    const history = site.start(["history", "web", "-o", "json"]);
    await history.ended;
    const { at } = JSON.parse(history.stdout).items.find(({ action }) => action === "create");
    context.expect(Math.abs(Date.parse(at) - (Date.now() + stepMs))).toBeLessThan(hour);
  });

  test("a server's mark has the true date, from which maxAge counts", async (context) => {
    const site = await runningSite(context, "equinix", { listingInterval: "1s" });
    site.write();
    const manager = site.run();
    await manager.says("Listed");
    await manager.moveClock({ stepMs: 48 * hour });
    site.write(resource("HostPool", "web", { replicas: 1, maxAge: "1d", template: { spec: site.host("any").spec } }));
    await manager.says("Provisioned");
    const [{ id, mark }] = site.simulator.servers();
    context.expect(Math.abs(timeOfToken(mark.token) - (Date.now() + 48 * hour))).toBeLessThan(hour);
    await manager.moveClock({ stepMs: 96 * hour });
    await eventually("its successor", () => site.simulator.servers().some((server) => server.id !== id));
  });

  test.for(["stepMs", "suspendMs"])("by %s, overwriteUntil lapses", async (how, context) => {
    const site = await runningSite(context, "ironic", { overwriteUntil: new Date(Date.now() + hour).toISOString() });
    site.write();
    const manager = site.run();
    await manager.says("Listed");
    await manager.moveClock({ [how]: 2 * hour });
    site.write(site.host("rack-1"));
    await manager.says("UnknownMachine", "rack-1");
    context.expect(site.simulator.deeds.filter(({ kind }) => kind === "wipe" || kind === "install")).toEqual([]);
  });
});

describe.concurrent("a short outage", () => {
  test.for([503, 429])("with status %i is one warning and one line at its end", async (status, context) => {
    const site = await runningSite(context, "equinix", { listingInterval: "1s" });
    const names = ["a", "b", "c", "d", "e"];
    site.write(...names.map((name) => site.host(name)));
    const manager = site.run();
    for (const name of names) await manager.says("Provisioned", name);
    const before = manager.log().length;
    site.network.inject({ kind: "proxy", status }, { times: status === 429 ? 1 : 2 });
    await manager.says("OutageOver");
    context
      .expect(manager.log().slice(before))
      .toMatchObject([
        ...(status === 429 ? [] : [{ level: "info", reason: "Transient", name: "cloud" }]),
        { level: "warn", reason: "Outage", name: "cloud", msg: context.expect.stringContaining(`HTTP ${status}`) },
        { level: "info", reason: "OutageOver", name: "cloud" },
      ]);
  });
});
