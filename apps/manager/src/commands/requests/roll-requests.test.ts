import { expect, test } from "vitest";
import { cloudSite } from "../../../test/cloud-site.ts";

const atOnce = ["--wait", "0s"];
const ids = (site) => Object.fromEntries(site.simulator.servers().map(({ name, id }) => [name, id]));
const resets = (site) => site.simulator.deeds.filter(({ kind }) => kind === "reset").map(({ server }) => server.name);
const web = (site, name, spec = {}) => site.host(name, spec, { labels: { tier: "web" } });

test("replace lists what a pool would lose, and replaces exactly that once it is agreed", async () => {
  const site = await cloudSite();
  const fleet = [site.pool("workers", { replicas: 2 }), site.host("db")];
  await site.sync(...fleet);
  const before = ids(site);
  const asked = await site.run("replace", "pool/workers");
  expect(asked).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^Replacing 2 hosts:\n( {2}workers-.*deletes server.*\n){2}$/),
  });
  await site.run("replace", "pool/workers", "--digest", /--digest (\w+)/.exec(asked.stderr)[1], ...atOnce);
  expect((await site.run("plan", site.inventory)).stdout).toMatch(/a person asked for it.*Plan: 2 to replace\.\n$/s);
  expect((await site.sync(...fleet)).status).toBe(0);
  const kept = Object.keys(before).filter((name) => ids(site)[name] === before[name]);
  expect([kept, site.names().length]).toEqual([["db"], 3]);
  expect((await site.run("history", "pool/workers")).stdout).toMatch(
    /HostPool\/workers +asked to be replaced .* by \S+/,
  );
});

test("a selector rolls the named hosts that run, shows in the plan, and can be cancelled", async () => {
  const site = await cloudSite();
  const member = site.pool("workers", { replicas: 1 });
  member.spec.template.metadata = { labels: { tier: "web" } };
  await site.sync(
    web(site, "web-10"),
    web(site, "web-2"),
    web(site, "web-3", { state: "Absent" }),
    site.host("db"),
    member,
  );
  expect((await site.run("reboot", "-l", "tier=web", ...atOnce)).stdout).toMatch(
    /^web-2, web-10 will be drained and rebooted, one at a time\..*Left out.*: web-3\./,
  );
  const { items } = JSON.parse((await site.run("plan", site.inventory, "-o", "json")).stdout);
  expect(items.map(({ action, name }) => `${action} ${name}`)).toEqual(["update web-2", "update web-10"]);
  while (resets(site).length === 0) await site.run("sync", site.inventory, "--timeout", "500ms");
  expect((await site.run("reboot", "-l", "tier=web", "--cancel", ...atOnce)).status).toBe(0);
  expect([(await site.run("sync", site.inventory)).status, resets(site)]).toEqual([0, ["web-2"]]);
});

test("a request that no manager has seen is cancelled too", async () => {
  const site = await cloudSite();
  const fleet = [site.pool("workers", { replicas: 1 }), site.host("db")];
  await site.sync(...fleet);
  const before = ids(site);
  for (const name of ["pool/workers", "db"])
    for (const flag of ["--yes", "--cancel"]) expect((await site.run("replace", name, flag, ...atOnce)).status).toBe(0);
  expect([(await site.sync(...fleet)).status, ids(site)]).toEqual([0, before]);
});

test("a cancel that no manager has seen outlasts another", async () => {
  const site = await cloudSite();
  const paused = site.pool("workers", { replicas: 1, paused: true });
  await site.sync(site.pool("workers", { replicas: 1 }));
  const before = ids(site);
  await site.run("replace", "pool/workers", "--yes", ...atOnce);
  await site.sync(paused);
  await site.run("replace", "pool/workers", "--cancel", ...atOnce);
  for (const flags of [[], ["--cancel"]])
    expect((await site.run("reboot", "pool/workers", ...flags, ...atOnce)).status).toBe(0);
  expect([(await site.sync(site.pool("workers", { replicas: 1 }))).status, ids(site)]).toEqual([0, before]);
});

test("a cancel names the member that goes all the same", async () => {
  const site = await cloudSite();
  const pool = site.pool("workers", { replicas: 2 });
  await site.sync(pool);
  for (const { id } of site.simulator.servers()) site.simulator.protect(id, true);
  await site.run("replace", "pool/workers", "--yes", ...atOnce);
  await site.sync(pool);
  const old = (await site.items()).find(({ status }) => status.record.member?.leave).metadata.name;
  const warning = expect.stringContaining(`${old} will still be destroyed`);
  expect(await site.run("replace", old, "--cancel", ...atOnce)).toMatchObject({ status: 1, stderr: warning });
  expect(await site.run("replace", "pool/workers", "--cancel", ...atOnce)).toMatchObject({ stdout: warning });
});

test("hosts that are in a roll take no second one until that is cancelled", async () => {
  const site = await cloudSite();
  await site.sync(web(site, "web-1"), web(site, "web-2"));
  const again = () => site.run("replace", "-l", "tier=web", "--yes", ...atOnce);
  await site.run("reboot", "-l", "tier=web", ...atOnce);
  while (resets(site).length === 0) await site.run("sync", site.inventory, "--timeout", "500ms");
  expect(await again()).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("web-1, web-2: a roll is under way"),
  });
  await site.run("reboot", "-l", "tier=web", "--cancel", ...atOnce);
  expect((await again()).status).toBe(0);
});

test("a mistake is answered with its cause, and nothing is stored", async () => {
  const site = await cloudSite();
  await site.sync(site.pool("workers", { replicas: 1 }), site.pool("empty", { replicas: 0 }), web(site, "web-1"));
  for (const [args, words] of [
    [["reboot"], "give one of"],
    [["replace", "-l", " ", "--yes"], "give one of"],
    [["reboot", "web-1", "-l", "tier=web"], "give one of"],
    [["replace", "workers", "--yes"], "write pool/workers"],
    [["reboot", "pool/wokers"], 'did you mean "workers"?'],
    [["reboot", "pool/empty"], "nothing to reboot"],
    [["reboot", "-l", "tier=db"], "no named host matches"],
    [["reboot", "-l", "hostwright.dev/pool=workers"], "as pool/workers"],
    [["reboot", "-l", "tier=="], "no named host matches"],
    [["reboot", "-l", "a b"], "is no label selector"],
    [["reboot", "pool/workers", "--cancel"], "no request to reboot pool/workers is waiting"],
  ])
    expect(await site.run(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(words) });
  expect(JSON.stringify(await site.items("--kind", "all"))).not.toContain("request.hostwright.dev");
});
