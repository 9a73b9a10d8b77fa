import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { second } from "@hostwright/core";
import { eventually } from "@hostwright/lab/process";
import { beforeAll, describe, test } from "vitest";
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
