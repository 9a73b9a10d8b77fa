import { hour, minute, poolLabel } from "@hostwright/core";
import { World } from "@hostwright/simulation";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  asNode,
  converge,
  deeds,
  destructions,
  fleet,
  loseState,
  names,
  pooled,
  types,
  usable,
} from "../../../../../packages/simulation/test/system/support.ts";
import { brief, planOf } from "../../../test/planning.ts";

const hostStory = fc.record({
  deletionPolicy: fc.constantFrom("Retain", "Delete"),
  updatePolicy: fc.constantFrom("Report", "Replace"),
  edit: fc.constantFrom("none", "add", "remove", "image", "power", "absent", "rename", "vanish", "pause"),
});
const poolStory = fc.record({
  from: fc.integer({ min: 0, max: 3 }),
  to: fc.integer({ min: 0, max: 4 }),
  image: fc.constantFrom("first", "second"),
  strategy: fc.constantFrom(undefined, undefined, "OnDelete"),
  deletionPolicy: fc.constantFrom("Retain", "Delete"),
  removed: fc.constantFrom(false, false, false, true),
});
const stories = fc.record({
  hosts: fc.array(hostStory, { minLength: 1, maxLength: 5 }),
  pool: fc.option(poolStory, { freq: 3 }),
  maxDestroy: fc.constantFrom(1, 20, 20),
  stateLost: fc.constantFrom(false, false, false, true),
});

function hostWriter(world, account, name, { deletionPolicy, updatePolicy }) {
  return (spec = {}, image = "first") =>
    world.writeHost(account, name, { ...usable(account), deletionPolicy, updatePolicy, ...spec }, { image });
}

function editHost(world, account, name, story) {
  const write = hostWriter(world, account, name, story);
  const edits = {
    none() {},
    add: write,
    image: () => write({}, "second"),
    pause: () => write({ paused: true }, "second"),
    power: () => write({ powered: false }),
    absent: () => write({ state: "Absent" }),
    vanish: () => account.simulator.vanish(world.host(name).status.serverId),
    remove: () => world.erase("Host", name),
    rename() {
      world.write("Host", `new-${name}`, { ...world.host(name).spec, previousName: name });
      world.erase("Host", name);
    },
  };
  if (story.edit !== "vanish" || account.provider.kind === "cloud") edits[story.edit]();
}

/** A converged fleet with no manager, and an edited inventory that is not yet applied. */
async function enact(type, { hosts, pool, maxDestroy, stateLost }) {
  const world = new World({ instant: true });
  const account = world.addAccount(type, { maxDestroy });
  const physical = account.provider.kind === "physical";
  const { strategy, deletionPolicy } = pool ?? {};
  const writePool = (replicas, image) =>
    world.writePool(account, "workers", { replicas, strategy, deletionPolicy }, { image });
  for (const [index, story] of hosts.entries())
    if (story.edit !== "add") hostWriter(world, account, `web-${index}`, story)();
  for (const name of names(pool && physical ? 5 : 0, "metal"))
    world.writeHost(account, name, { state: "Available", ...usable(account) });
  if (pool) writePool(pool.from, "first");
  await converge(world, 24 * hour);
  await world.stop();

  for (const [index, story] of hosts.entries()) editHost(world, account, `web-${index}`, story);
  if (pool?.removed) world.erase("HostPool", "workers");
  else if (pool) writePool(pool.to, pool.image);
  // On Robot a mark is only a name, and lost state needs a person.
  const stateless = stateLost && type !== "hetznerRobot";
  if (stateless) await loseState(world);
  await world.pass(5 * minute);
  return { world, account, physical, stateless };
}

describe.each(types)("on %s", (type) => {
  test("what plan lists is what sync then does, and plan writes nothing", async () => {
    const property = fc.asyncProperty(stories, async (story) => {
      const { world, account, physical, stateless } = await enact(type, story);
      const running = new Set(account.simulator.servers().flatMap(({ id, disks }) => (disks === "system" ? id : [])));
      const pooledIds = new Set(
        world.hosts().flatMap(({ metadata, status }) => (metadata.name.startsWith("metal") ? status.serverId : [])),
      );
      const plan = await planOf(world, { stateless });
      expect(plan.errors).toEqual([]);
      account.simulator.deeds.length = 0;
      await world.sync(24 * hour);

      const allowed = (...actions) => plan.items.filter(({ action, held }) => actions.includes(action) && !held);
      const idsOf = (items) => [...new Set(items.map(({ serverId }) => serverId))].sort();
      const heldNow = world.hosts().flatMap(({ metadata, status }) => (status?.hold ? metadata.name : []));
      expect(heldNow.sort()).toEqual(plan.items.flatMap(({ name, held }) => (held ? name : [])).sort());
      expect(idsOf(destructions(account).filter(({ serverId }) => running.has(serverId)))).toEqual(
        idsOf(allowed("delete", "wipe", "replace", "create").filter(({ serverId }) => running.has(serverId))),
      );
      const installs = physical ? deeds(account, "install") : deeds(account, "create", "install");
      expect(idsOf(installs)).toHaveLength(allowed("create", "replace").reduce((sum, { count = 1 }) => sum + count, 0));
      const listed = new Set(idsOf(allowed("delete", "wipe", "replace", "create", "update")));
      const touched = idsOf(account.simulator.deeds).filter((id) => running.has(id) && !pooledIds.has(id));
      expect(touched.filter((id) => !listed.has(id))).toEqual([]);
      if (!stateless) {
        const { orphans = [] } = world.store.get("HostProvider", account.name).status;
        // Robot's servers carry no mark by which a listing could show them as orphans.
        if (type !== "hetznerRobot") expect(idsOf(allowed("orphan"))).toEqual(idsOf(orphans));
      }

      const left = (await planOf(world)).items.filter(
        ({ action, held }) => !held && action !== "drift" && action !== "blocked",
      );
      expect(left).toEqual([]);
    });
    await fc.assert(property, { numRuns: 10, seed: 1 });
  });
});

test("a roll lists each outdated member once, with the field that changed", async () => {
  const { world, write } = await pooled("hetznerCloud", 3, { instant: true });
  write({ replicas: 4 }, "second");
  const plan = await planOf(world);
  expect(plan.items.map(({ action }) => action)).toEqual(["replace", "replace", "replace", "create"]);
  expect(plan.items[2].changes.map(({ field }) => field)).toEqual(["image"]);
  expect(world.hosts().filter(({ metadata }) => metadata.labels[poolLabel])).toHaveLength(3);
});

test("a first plan for a physical pool names the disks, and counts the members that cannot be named yet", async () => {
  const world = new World({ instant: true });
  const account = world.addAccount("ironic");
  for (const name of ["a", "b"]) world.writeHost(account, name, { state: "Available" });
  world.writePool(account, "workers", { replicas: 2 });
  const plan = await planOf(world, { stateless: true });
  expect(brief(plan)).toEqual(["held wipe a", "held wipe b", "create workers x2"]);
  expect(plan.items[0]).toMatchObject({ disks: "every disk", held: { reason: "UnknownMachine" } });
  world.edit("HostProvider", account.name, { overwriteUntil: "2030-01-01" });
  expect(brief(await planOf(world, { stateless: true }))).toEqual(["wipe a", "wipe b", "create workers x2"]);
});

test("a replacement names what goes with the old server", async () => {
  const { world, account, simulator } = await fleet("hetznerCloud", 1, { instant: true });
  simulator.enableBackups(world.host("web-1").status.serverId);
  world.writeHost(account, "web-1", { updatePolicy: "Replace", hetznerCloud: { location: "hel1" } });
  const { reason } = (await planOf(world)).items.find(({ action }) => action === "replace");
  expect(reason).toMatch(/its automatic backups.* will be lost/);
});

test("a change to a Node is seen in its cluster", async () => {
  const { world } = await fleet("hetznerCloud", 1, { instant: true, cluster: {}, host: asNode });
  world.edit("Host", "web-1", { node: { cluster: "main", labels: { tier: "web" } } });
  expect((await planOf(world)).items).toMatchObject([{ action: "update", changes: [{ field: "node.labels" }] }]);
  expect(world.cluster.nodes()[0].managed.labels).toEqual({});
});

test("an account that cannot be listed is an error", async () => {
  const { world, simulator } = await fleet("hetznerCloud", 2, { instant: true });
  simulator.revoke();
  const plan = await planOf(world);
  expect(plan.items).toEqual([]);
  expect(plan.errors).toEqual([expect.stringContaining("HostProvider hetznercloud cannot be listed")]);
});

test("a vanished server that cannot be read by id is an error", async () => {
  const { world, simulator } = await fleet("hetznerCloud", 2, { instant: true });
  const { serverId } = world.host("web-1").status;
  simulator.vanish(serverId);
  world.network.inject(
    { kind: "fail", status: 503 },
    { when: ({ url }) => url.endsWith(`/${serverId}`), times: Infinity },
  );
  expect((await planOf(world)).errors).toEqual([expect.stringContaining("Nothing is known of web-1")]);
});

test("a type that does not exist is an error, found with a few requests for any number of hosts", async () => {
  const world = new World({ instant: true });
  const account = world.addAccount("hetznerCloud");
  for (let index = 0; index < 50; index++)
    world.writeHost(account, `web-${index}`, { hetznerCloud: { serverType: "cx999" } });
  const plan = await planOf(world);
  expect(plan.errors).toEqual([expect.stringMatching(/^web-0, .* and 45 more: .*cx999/)]);
  expect(plan.requests.length).toBeLessThan(10);
});

test("without state, the policy and the field diff come from the base", async () => {
  const { world, account } = await fleet("hetznerCloud", 2, { instant: true, host: { deletionPolicy: "Delete" } });
  const base = [...world.inventory.values()];
  world.erase("Host", "web-1");
  world.writeHost(account, "web-2", { deletionPolicy: "Delete" }, { image: "second" });
  const alone = await planOf(world, { stateless: true });
  expect(brief(alone)).toEqual(["update web-1", "drift web-2"]);
  expect(alone.notes).toEqual([expect.stringContaining("web-1")]);
  const based = await planOf(world, { stateless: true, base });
  expect(brief(based)).toEqual(["delete web-1", "drift web-2"]);
  expect(based.items[1].changes).toMatchObject([{ field: "image" }]);
});

test("a changed policy is shown though no server changes", async () => {
  const { world } = await fleet("equinix", 1, { instant: true });
  world.edit("Host", "web-1", { deletionPolicy: "Delete" });
  expect((await planOf(world)).items).toMatchObject([
    { action: "record", changes: [{ field: "deletionPolicy", to: "Delete" }] },
  ]);
});

describe.each(types)("a HostProvider of type %s that has hosts", (type) => {
  test("is removed with them: the plan ends, and keeps every server", async () => {
    const { world, account } = await fleet(type, 2, { instant: true, host: { deletionPolicy: "Delete" } });
    for (const name of ["web-1", "web-2"]) world.erase("Host", name);
    world.erase("HostProvider", account.name);
    const plan = await planOf(world);
    expect([brief(plan), plan.errors]).toEqual([["orphan web-1", "orphan web-2"], []]);
  });

  test("is renamed: the plan ends, and says that its hosts cannot follow", async () => {
    const { world, account } = await fleet(type, 2, { instant: true, host: { deletionPolicy: "Delete" } });
    world.write("HostProvider", "renamed", world.store.get("HostProvider", account.name).spec);
    world.erase("HostProvider", account.name);
    for (const name of ["web-1", "web-2"]) world.edit("Host", name, { provider: "renamed" });
    const plan = await planOf(world);
    expect(brief(plan)).toEqual(["blocked web-1", "blocked web-2"]);
    expect(plan.items[0].reason).toContain(`provider: ${account.name} -> renamed`);
  });
});
