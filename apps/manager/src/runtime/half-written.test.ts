import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { byType, sourceAnnotation } from "@hostwright/core";
import { createLoader, openSource } from "@hostwright/inventory";
import { eventually } from "@hostwright/lab/process";
import { openSqliteStore } from "@hostwright/store-sqlite";
import { expect, onTestFinished, test } from "vitest";
import { cloudSite, resource } from "../../test/cloud-site.ts";
import { documents, launch, writeFiles } from "../../test/command.ts";
import { builtInProviders } from "../providers.ts";
import { Follower } from "./follower.ts";
import { stillnessMs } from "./half-written.ts";

const script = "#!/bin/sh\nfirst\nsecond\n";

test("`run` installs nothing from a file that is still being written", async () => {
  const site = await cloudSite();
  site.write();
  const ports = ["--metrics-address=0", "--web-address=off"];
  const running = launch(["run", site.inventory, "--interval=100ms", ...ports, ...site.flags]);
  onTestFinished(() => running.child.kill() && running.ended);
  await eventually("the manager", () => running.stdout.includes("Managing"));
  for (const inline of [script.slice(0, 12), script]) {
    writeFiles(site.inventory, { "db.yaml": documents([site.host("db", { userData: { inline } })]) });
    await setTimeout(1000);
  }
  await eventually("the server", () => site.names().length > 0);
  expect(site.simulator.servers()).toMatchObject([{ userData: script }]);
});

test("a file that became empty, and a folder that did, delete nothing", async () => {
  const site = await cloudSite();
  writeFiles(site.inventory, { "db.yaml": documents([site.host("db", { deletionPolicy: "Delete" })]), "new.yaml": "" });
  expect((await site.sync()).status).toBe(0);
  writeFiles(site.inventory, { "db.yaml": "\n" });
  expect(await site.sync()).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("db.yaml:1:1: this file held Host/db"),
  });
  for (const file of ["db.yaml", "new.yaml", "fleet.yaml"]) rmSync(join(site.inventory, file));
  expect((await site.run("sync", site.inventory)).stderr).toContain("it has no YAML file");
  expect(site.names()).toEqual(["db"]);
  await site.sync();
  expect(site.names()).toEqual([]);
});

test("a folder that has lost a server or the end of its user data has to be still for longer", async () => {
  const site = await cloudSite();
  const [db, web] = [
    site.host("db", { deletionPolicy: "Delete" }),
    (inline) => site.host("web", { userData: { inline } }),
  ];
  await site.sync(db, web(script));
  const store = await openSqliteStore(site.state);
  onTestFinished(() => store.close());
  const follower = new Follower(
    openSource({ location: site.inventory }),
    createLoader(byType(builtInProviders())),
    store,
  );
  for (const [resources, seconds] of [
    [[web(script)], 30],
    [[db, web(script.slice(0, 12))], 30],
    [[db, web(`${script}third\n`)], 3],
    [[db], 3],
  ]) {
    site.write(...resources);
    const left = [];
    for (const now of [0, 1000, seconds * 1000]) left.push(await follower.msUntilStill(await follower.load(), now));
    expect(left).toEqual([seconds * 1000, seconds * 1000 - 1000, 0]);
  }
});

test("a firewall that has lost its last rules is given longer than one whose rules changed", () => {
  const wall = (...ports) => {
    const rules = ports.map((port) => ({ direction: "in", protocol: "tcp", port, cidrs: ["0.0.0.0/0"] }));
    const metadata = { name: "wall", annotations: { [sourceAnnotation]: "wall.yaml" } };
    return { ...resource("HostFirewall", "wall", { provider: "cloud", rules }), metadata };
  };
  const waitFor = (next) => stillnessMs({ kind: "loaded", blankFiles: [], resources: [next] }, [wall(22, 443)]);
  expect([wall(22), wall(443), wall(22, 443)].map(waitFor)).toEqual([30_000, 3000, 3000]);
});
