import { existsSync } from "node:fs";
import { Readable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { cloudSite } from "../../../test/cloud-site.ts";
import { launch } from "../../../test/command.ts";
import { confirm } from "./confirm.ts";

const atOnce = ["--wait", "0s"];
const doomed = (site, ...names) => names.map((name) => site.host(name, { deletionPolicy: "Delete" }));
const digestIn = ({ stderr }) => /--digest (\w+)/.exec(stderr)[1];

test("approve releases the set that it showed, and nothing that came later", async () => {
  const site = await cloudSite({ provider: { maxDestroy: 0 } });
  await site.sync(...doomed(site, "a", "b", "c", "d"));
  await site.sync(...doomed(site, "c", "d"));
  const first = await site.run("approve");
  expect(first).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/2 holds.*a \(server.*b \(server.*would be deleted/s),
  });

  await site.sync(...doomed(site, "d"));
  const outdated = await site.run("approve", "--digest", digestIn(first), "--yes");
  expect(outdated).toMatchObject({ status: 1, stderr: expect.stringContaining("for another list") });
  const approved = await site.run("approve", "a", "b", "--digest", digestIn(first), ...atOnce);
  expect(approved).toMatchObject({ status: 0, stdout: expect.stringContaining("takes effect with the next") });
  await site.sync();
  expect(site.names()).toEqual(["c", "d"]);

  await site.run("approve", "--provider", "cloud", "--yes", ...atOnce);
  expect((await site.sync()).status).toBe(0);
  expect(site.names()).toEqual([]);
  expect(await site.run("approve")).toMatchObject({ status: 0, stdout: "Nothing is held.\n" });
});

test("approve shows and releases a frozen account", async () => {
  const site = await cloudSite();
  await site.sync(site.host("web-1"));
  site.writeSecret("other");
  await site.sync(site.host("web-1"));
  expect((await site.run("approve", "--yes", ...atOnce)).stdout).toMatch(/HostProvider cloud\n +AccountChanged/);
  await site.sync(site.host("web-1"));
  expect((await site.items("--kind", "providers"))[0].status.hold).toBeUndefined();
});

test.each([
  ["y\n", true],
  [" YES\r\n", true],
  ["\n", false],
  ["yes please not\n", false],
  ["", false],
])("on a terminal, the answer %j agrees: %s", async (answer, agrees) => {
  const stdin = Object.assign(Readable.from([answer]), { isTTY: true });
  const asked = confirm({ stdin, stderr: { write() {} } }, {}, "Sure?", []);
  await (agrees ? expect(asked).resolves.toBeUndefined() : expect(asked).rejects.toThrow("nothing was done"));
});

test("forget cancels the held delete of a host or of a pool, and can unmark", async () => {
  const site = await cloudSite({ provider: { maxDestroy: 0 } });
  await site.sync(...doomed(site, "a", "b"), site.pool("workers", { replicas: 1, deletionPolicy: "Delete" }));
  expect((await site.run("forget", "workers")).stderr).toContain("is not being removed");
  await site.sync();
  for (const args of [["a"], ["b", "--unmark"], ["pool/workers"]])
    expect((await site.run("forget", ...args, ...atOnce)).status).toBe(0);
  expect((await site.sync()).status).toBe(0);
  expect(await site.items()).toEqual([]);
  const marks = Object.fromEntries(
    site.simulator.servers().map(({ name, mark }) => [name.split("-")[0], mark !== undefined]),
  );
  expect(marks).toEqual({ a: true, b: false, workers: true });
});

test("retry takes back a forget, whether or not a manager has seen it", async () => {
  const site = await cloudSite();
  const sync = async () => (await site.sync(site.host("web-1"))).status;
  await sync();
  await site.run("forget", "web-1", ...atOnce);
  await site.run("retry", "web-1", ...atOnce);
  expect(await sync()).toBe(0);
  await site.run("forget", "web-1", ...atOnce);
  expect(await sync()).toBe(2);
  await site.run("retry", "web-1", ...atOnce);
  expect(await sync()).toBe(0);
});

test("a mistake is answered with its cause, and nothing is stored", async () => {
  const site = await cloudSite();
  expect(await site.run("reboot", "web-1")).toMatchObject({ status: 1, stderr: expect.stringContaining("no state") });
  expect(existsSync(site.state)).toBe(false);
  await site.sync(site.host("web-1"), site.host("gone", { state: "Absent" }));
  for (const [args, words] of [
    [["retry", "wbe-1"], 'did you mean "web-1"?'],
    [["approve", "--provider", "clod"], 'did you mean "cloud"?'],
    [["reboot", "gone"], "not in service"],
    [["replace", "gone", "--yes"], "no server"],
    [["replace", "web-1"], "no terminal"],
    [["maintain", "web-1", "--off", "--end"], "cannot be used with"],
  ])
    expect(await site.run(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(words) });
  expect(JSON.stringify(await site.items())).not.toContain("request.hostwright.dev");
});

test("a running manager takes each request", async () => {
  const site = await cloudSite();
  await site.sync(site.host("a"), site.host("b"), site.host("c"));
  const server = (name) => site.simulator.servers().find((each) => each.name === name);
  const replaced = server("c").id;
  const manager = launch(["run", site.inventory, "--metrics-address", "0", ...site.flags]);
  onTestFinished(() => manager.child.kill() && manager.ended);
  const ask = async (...args) =>
    expect((await site.run(...args, "--wait", "40s")).stdout).toContain("has taken the request.");
  const until = (condition) => vi.waitUntil(condition, { timeout: 40_000, interval: 50 });

  await Promise.all([ask("reboot", "a"), ask("maintain", "b", "--off"), ask("replace", "c", "--yes")]);
  await until(() => site.simulator.deeds.some(({ kind, server }) => kind === "reset" && server.name === "a"));
  await until(() => (server("c")?.id ?? replaced) !== replaced);
  await until(() => !server("b").powered);
  await ask("maintain", "b", "--end");
  await until(() => server("b").powered);
});
