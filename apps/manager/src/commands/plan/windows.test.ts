import { byType, hour } from "@hostwright/core";
import { createLoader, formatProblem, textSource } from "@hostwright/inventory";
import { expect, test } from "vitest";
import { converge, pooled } from "../../../../../packages/simulation/test/system/support.ts";
import { resource } from "../../../test/cloud-site.ts";
import { planOf } from "../../../test/planning.ts";
import { builtInProviders } from "../../providers.ts";
import { planOffline } from "./offline.ts";

const providers = byType(builtInProviders());
const windows = [{ schedule: "0 2 * * sat", duration: "4h", timeZone: "Europe/Berlin" }];
const saturday = "2027-01-02T01:00:00Z";
const told = ({ items }) => items.map(({ action, reason, window }) => [action, reason, window?.opensAt]);

const account = resource("HostProvider", "cloud", {
  type: "hetznerCloud",
  fleet: "prod",
  secretRef: { name: "cloud" },
});
const cloud = (image) => ({ provider: "cloud", hetznerCloud: { serverType: "cx23", image, location: "fsn1" } });
const pool = (spec, image = "debian-12") =>
  resource("HostPool", "workers", { replicas: 2, ...spec, template: { spec: cloud(image) } });
const host = (spec, image = "debian-12") =>
  resource("Host", "web", { updatePolicy: "Replace", ...cloud(image), ...spec });
const rolled = "its pool's rolling update replaces it";
const drifted = "an install-time field changed, with updatePolicy Replace";

test.each([
  [pool({ windows }), pool({ windows }, "debian-13"), ["replace", rolled, saturday]],
  [host({ windows }), host({ windows }, "debian-13"), ["replace", drifted, saturday]],
  [pool({ windows }), pool({ windows, replicas: 1 }), ["delete", "its pool is being scaled down"]],
  [pool({ windows }), pool({}), ["replace", "may destroy, if it has outdated members"]],
  [host({ windows }), host({}), ["replace", "may destroy, if it has drifted"]],
  [pool({}), pool({ windows }), ["record", "a policy changes"]],
  [pool({}), pool({ maxAge: "30d" }), ["replace", "may destroy, if it has members older than 30d"]],
  [pool({ maxAge: "1h" }), pool({ maxAge: "2h" }), ["record", "no server changes for this"]],
])("the offline plan, case %#", async (was, now, [action, reason, opensAt]) => {
  const plan = await planOffline([account, was], [account, now], providers, Date.UTC(2027, 0));
  expect(told(plan).filter(([first]) => first === action)).toEqual([[action, reason, opensAt]]);
  expect(told(plan).filter(([first]) => first !== action && first !== "record")).toEqual([]);
});

test("the live plan lists members that are past maxAge, and the window that they wait for until it opens", async () => {
  const { world, write } = await pooled("hetznerCloud", 2, { pool: { windows } });
  await world.stop();
  await world.idle(3 * hour);
  write({ maxAge: "2h" });
  await converge(world);
  const aged = (opensAt?) => Array(2).fill(["replace", "it is older than its pool's maxAge", opensAt]);
  expect(told(await planOf(world))).toEqual(aged(saturday));
  await world.idle(Date.parse(saturday) - world.clock.now());
  expect(told(await planOf(world))).toEqual(aged());
});

test.each([
  ["windows: [{ schedule: 0 2 * *, duration: 4h }]", /^f:8:25: .*a cron expression of five fields/],
  ["windows: [{ schedule: 0 24 * * *, duration: 4h }]", /^f:8:25: .*Invalid value for hour: 24/],
  ["windows: [{ schedule: 0 2 * * *, duration: 4h, timeZone: Berlin }]", /^f:8:60: .*"Berlin" is not a time zone/],
  ["windows: []", /^f:8:\d+: /],
  ["maxAge: 2h\n  minReadySeconds: 7200", /^f:8:11: .*due before it serves/],
  ["maxAge: 30m", /^f:8:11: .*at least 1h/],
  ["maxAge: 30d\n  strategy: OnDelete", /^f:8:11: .*OnDelete/],
])("the loader refuses %j at its place", async (field, problem) => {
  const head = `apiVersion: ${account.apiVersion}\nkind: HostPool\nmetadata: { name: workers }`;
  const template = JSON.stringify({ spec: cloud("debian-13") });
  const text = `${JSON.stringify(account)}\n---\n${head}\nspec:\n  template: ${template}\n  ${field}\n`;
  const { problems } = await createLoader(providers).load(textSource(text, "f"));
  expect(problems.map(formatProblem)).toEqual([expect.stringMatching(problem)]);
});
