import { describe, expect, test } from "vitest";
import { world } from "./world.ts";

const raw = { image: { url: "https://images.test/talos.raw.xz", format: "raw" }, readyPort: 50_000 };

async function begin(format) {
  const here = await world(format === "raw" ? raw : {});
  if (format === "raw") {
    here.host.block.rootDevices.pop();
    here.machine.disks.pop();
  }
  here.rig.newToken(here.host);
  return here;
}

async function finish({ step }, goal) {
  let steps = 0;
  while (await step(goal)) expect(++steps).toBeLessThan(100);
  return steps;
}

/** What becomes of the record when the manager dies. `history` is the memory before each step so far. */
const aftermaths = {
  "its memory saved": () => {},
  "its memory not saved": ({ host }, history) => Object.assign(host, { memory: history.at(-1) }),
  "its memory not saved, and a new token": ({ host, rig }, history) => {
    host.memory = history.at(-1);
    rig.newToken(host);
  },
  "an old backup": ({ host }, history) => Object.assign(host, { memory: history[history.length >> 1] }),
  "all state lost": ({ host, rig }) => {
    host.memory = undefined;
    rig.newToken(host);
  },
};

describe.each(["tar", "raw"])("installing a %s image", (format) => {
  test.each(Object.keys(aftermaths))("a kill after any step, with %s, ends with exactly one install", async (what) => {
    const steps = await finish(await begin(format), "install");
    expect(steps).toBeGreaterThan(10);
    for (let last = 1; last <= steps; last++) {
      for (const downMs of [0, 2 * 3_600_000]) {
        const here = await begin(format);
        const history = [];
        while (history.length < last) {
          history.push(here.host.memory);
          await here.step("install");
        }
        aftermaths[what](here, history);
        await here.clock.advance(downMs);
        await finish(here, "install");
        await here.clock.advance(600_000);
        const [{ name, disks }] = here.simulator.servers();
        const namedResets = here.simulator.deeds.filter(({ kind, server }) => kind === "reset" && server.name === name);
        expect(
          { installs: here.count("install"), name, disks, booted: here.machine.system?.cloudInit, namedResets },
          `after step ${last} and ${downMs} ms`,
        ).toEqual({ installs: 1, name: "web-1", disks: "system", booted: "done", namedResets: [] });
      }
    }
  });
});

test("a kill after any step of a wipe ends with one wipe, and nothing is called clean before it is", async () => {
  for (let last = 0, more = true; more; last++) {
    const here = await begin("tar");
    await finish(here, "install");
    here.rig.newToken(here.host);
    for (let done = 0; done < last; done++) await here.step("wipe");
    more = await here.step("wipe", { dies: true });
    const { content, mark } = await here.assess();
    expect(mark?.host).toBe("web-1");
    if (content === "clean") expect(here.machine.content).toBe("clean");
    await finish(here, "wipe");
    expect([here.count("wipe"), here.machine.content, (await here.assess()).content]).toEqual([1, "clean", "clean"]);
  }
});

test("an install that was begun for an earlier Host is finished, and keeps that Host's hash", async () => {
  const { rig, host, simulator, count, assess } = await world();
  await rig.pursue(host, "install", { stopAfter: 5 });
  const { hash } = host.mark;
  host.block = simulator.hostBlock(1, "second");
  await rig.reach(host, "install");
  expect([count("install"), (await assess()).mark.hash]).toEqual([1, hash]);
  expect(host.mark.hash).not.toBe(hash);
});

test("a wipe out of any old backup leaves a later install alone", async () => {
  const here = await begin("tar");
  await finish(here, "install");
  here.rig.newToken(here.host);
  const { token } = here.host;
  const backups = [];
  do backups.push(here.host.memory);
  while (await here.step("wipe"));
  await here.rig.reach(here.host, "install");
  const deeds = here.simulator.deeds.length;
  for (const memory of backups) {
    Object.assign(here.host, { memory, token });
    // Three turns are more than it takes to reach the first reset.
    for (let turn = 0; turn < 3; turn++)
      await here.step("wipe").catch((blocked) => expect(blocked.message).toMatch(/later/));
    expect(here.simulator.deeds.slice(deeds)).toEqual([]);
  }
});

test("polls do not change the memory", async () => {
  const { host, step } = await begin("tar");
  const memories = new Set();
  let steps = 0;
  while (await step("install")) {
    memories.add(host.memory);
    steps++;
  }
  expect(memories.size).toBeLessThanOrEqual(10);
  expect(steps).toBeGreaterThan(memories.size + 5);
});
