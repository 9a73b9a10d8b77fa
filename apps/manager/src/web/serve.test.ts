import { once } from "node:events";
import { get } from "node:http";
import { minute } from "@hostwright/core";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { fleet } from "../../../../packages/simulation/test/system/support.ts";
import { compiledPage } from "../../test/browser.ts";
import { troubledFleet, troubledProject, userDataMarker } from "../../test/troubled-fleet.ts";
import { serveWebPage } from "./serve.ts";

async function pageOf(world, { process = world.manager, ...options } = {}) {
  const { url, close } = await serveWebPage({
    address: { host: "127.0.0.1", port: 0 },
    overview: process.engine.overview,
    store: world.store,
    source: () => undefined,
    now: () => world.clock.now(),
    ...options,
  });
  const ask = async (path, query) => (await fetch(`${url}/api/${path}?${new URLSearchParams(query)}`)).json();
  return { url, close, fleet: (query = {}) => ask("fleet", query), host: (name) => ask("host", { name }) };
}

const titles = ({ concerns }) => concerns.map(({ title }) => title);

const { world, accounts } = await troubledFleet();
const { files, remove } = await compiledPage();
const page = await pageOf(world, { files });
afterAll(() => page.close().then(remove));

test("what needs a person comes first, and each concern's query finds its hosts", async () => {
  const view = await page.fleet();
  expect(view.hosts).toEqual({ ready: 60, working: 4, unknown: 0, stalled: 1, blocked: 4 });
  expect(titles(view)).toEqual([
    "4 hosts held on cloud: MassChange",
    "1 host stalled on racks: OperationFailed",
    "1 orphan on cloud",
  ]);
  for (const { link, causes } of view.concerns.slice(0, 2))
    expect((await page.fleet(link)).found.rows.map(({ name }) => name)).toEqual(causes[0].hosts.shown);
  expect(view.found.rows.slice(3, 5).map(({ name }) => name)).toEqual(["staging-4", "storage-9"]);
  expect(view.pools.map(({ name, ready, wanted }) => [name, ready, wanted])).toEqual([
    ["ingress", 4, 8],
    ["workers", 24, 24],
  ]);
});

test.each([
  ["WEB-1", 4],
  ["role=db", 3],
  ["provider:edge is:ready", 10],
  ["pool:ingress phase:provisioning", 4],
  ["pool:ingres", 0],
  ["is:held", 4],
  ["provider:edge -is:pooled", 6],
  ["-is:ready -is:held", 5],
  ["checksum", 1],
  ["ironic://", 9],
  [".*", 0],
])("the search %s finds %i", async (q, count) => {
  expect((await page.fleet({ q })).found.count).toBe(count);
});

test("hosts come in natural order, a page at a time", async () => {
  const { rows } = (await page.fleet({ q: "role=web" })).found;
  expect(rows.slice(8, 11).map(({ name }) => name)).toEqual(["web-9", "web-10", "web-11"]);
  const pages = await Promise.all(["1", "2", "99", "-1", "x"].map((number) => page.fleet({ page: number })));
  expect(pages.map(({ found }) => found.rows.length)).toEqual([50, 19, 19, 50, 50]);
});

test("a host has its timeline and the provider's words", async () => {
  const { timeline, sections } = await page.host("storage-9");
  expect(timeline.map(({ reason }) => reason)).toContain("Enrolled");
  expect(timeline[0].at).toBeGreaterThan(timeline.at(-1).at);
  expect(Object.fromEntries(sections[0].facts)["in its words"]).toContain("does not match its checksum");
  expect(await page.host("nobody")).toBeNull();
});

test("no answer holds user data, a credential or an image's URL", async () => {
  const details = await Promise.all(world.hosts().map(({ metadata }) => page.host(metadata.name)));
  const everything = JSON.stringify([await page.fleet(), details]);
  const hidden = [
    userDataMarker,
    "#cloud-config",
    world.secrets.get(accounts.cloud.name).token,
    world.secrets.get(accounts.robot.name).password,
    world.host("storage-1").spec.ironic.image.url,
  ];
  expect(everything).toContain("storage-1");
  expect(hidden.filter((text) => everything.includes(text))).toEqual([]);
  expect((await page.fleet({ q: userDataMarker })).found.count).toBe(0);
});

test("a revoked key is one concern, on the leader and on a standby", async () => {
  const { world, simulator } = await fleet("hetznerCloud", 3);
  const standby = await world.start();
  simulator.revoke();
  await world.pass(5 * minute);
  for (const process of [world.manager, standby]) {
    const served = await pageOf(world, { process });
    onTestFinished(served.close);
    const view = await served.fleet();
    expect(titles(view)).toEqual(["HostProvider hetznercloud: Credentials"]);
    expect([view.providers[0].leads, view.found.count, view.hosts.ready]).toEqual([process !== standby, 3, 0]);
  }
});

test("a standby tells blocked from stalled as the leader's engine does", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 3);
  const standby = await world.start();
  simulator.putAside(world.host("web-1").status.serverId, true);
  simulator.setStatus(world.host("web-2").status.serverId, "odd");
  world.writeHost(account, "web-4", {}, { image: "broken" });
  await world.commit();
  await world.pass(180 * minute);
  const served = await pageOf(world, { process: standby });
  onTestFinished(served.close);
  const tones = Object.fromEntries((await served.fleet()).found.rows.map(({ name, tone }) => [name, tone]));
  expect(tones).toMatchObject({ "web-1": "blocked", "web-2": "stalled" });
  for (const { host, summary } of world.manager.engine.overview.hosts())
    expect(tones[host.metadata.name]).toBe(summary.severity);
});

test("a bad revision and a store out of reach are concerns", async () => {
  const source = () => ({ source: "fleet.git", revision: "abc", problems: ["a.yaml:1:1: bad"] });
  const served = await pageOf(world, { source, store: { isCurrent: () => false } });
  onTestFinished(served.close);
  const view = await served.fleet();
  expect(titles(view).slice(0, 2)).toEqual(["The store is in trouble", "The newest revision is not in force"]);
  expect(view.source).toEqual({ location: "fleet.git", revision: "abc", healthy: false });
});

test.each([
  ["localhost:8080", 200],
  ["[::1]", 200],
  ["127.0.0.1", 200],
  ["fleet.example.com", 403],
  ["127.0.0.1.example.com", 403],
  ["localhost.example.com", 403],
])("on loopback, the Host header %s gets %i", async (host, status) => {
  const [response] = await once(get(`${page.url}/api/fleet`, { headers: { host }, agent: false }), "response");
  expect(response.resume().statusCode).toBe(status);
});

test("it serves its own files under a strict policy, and nothing else", async () => {
  const { headers } = await fetch(page.url);
  expect(headers.get("content-type")).toBe("text/html; charset=utf-8");
  expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';/);
  for (const path of ["/metrics", "/absent.js", "/..%2fserve.ts", "/main.constructor"])
    expect((await fetch(page.url + path)).status).toBe(404);
  expect((await fetch(`${page.url}/api/fleet`, { method: "POST" })).status).toBe(405);
});

test("objects are listed, and their troubles a command", async () => {
  const { world } = await troubledProject();
  const served = await pageOf(world);
  onTestFinished(served.close);
  const view = await served.fleet();
  expect(view.concerns.map(({ title, causes }) => `${title}; ${causes[0].command}`)).toEqual(
    expect.arrayContaining([
      "HostLoadBalancer old: InUse; hostwright approve loadbalancer/old",
      "HostFirewall taken: Conflict; hostwright explain firewall/taken",
      "HostAddressPool storage: Exhausted; hostwright explain addresspool/storage",
      "HostLoadBalancer api: Drifted; hostwright explain loadbalancer/api",
    ]),
  );
  const found = async (q) => (await served.fleet({ q })).objects.rows.map(({ id }) => id);
  expect(await found("is:held")).toEqual(["loadbalancer/old"]);
  expect(await found("kind:network")).toEqual(["network/inner"]);
  const [{ address }] = world.store.get("HostAddressPool", "storage").status.allocations;
  expect(await found(address)).toEqual(["addresspool/storage"]);
});

test.each([
  ["is:failed", "`is:stalled`"],
  ["-is:asleep", "`is:drifted`"],
  ["state:ready", "`state:` is no filter"],
  ["fe80::1:", undefined],
  ["ironic://", undefined],
  ["is:held pool:workers", undefined],
])("the search %s gets the hint %s", async (q, hint) => {
  expect((await page.fleet({ q })).hint).toEqual(hint && expect.stringContaining(hint));
});
