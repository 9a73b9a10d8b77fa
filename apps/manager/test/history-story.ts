import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { hour, requestPrefix, withChanges } from "@hostwright/core";
import { World } from "@hostwright/simulation";
import { expect, onTestFinished } from "vitest";
import { writeFiles } from "./command.ts";

/** Commits by three authors destroy servers, one of them after an approval. Then one command has to say so. */
export async function tellWhoDestroyedWhat(site) {
  const git = (...args) =>
    execFileSync("git", ["-C", site.inventory, ...args], { env: { PATH: process.env.PATH, HOME: site.dir } })
      .toString()
      .trim();
  const commit = (author, ...resources) => {
    site.write(...resources);
    git("init", "--quiet");
    git("add", "--all");
    git(
      "-c",
      `user.name=${author}`,
      "-c",
      `user.email=${author}@example.com`,
      "commit",
      "--quiet",
      "--allow-empty",
      "-m",
      "Change",
    );
    return git("rev-parse", "HEAD");
  };
  const messages = [];
  const chat = createServer(async (request, response) => {
    messages.push((await json(request)).text);
    response.end();
  }).listen(0, "127.0.0.1");
  await once(chat, "listening");
  onTestFinished(() => chat.close().closeAllConnections());
  writeFiles(join(site.dir, "secrets", "chat"), { url: `http://127.0.0.1:${chat.address().port}/`, format: "slack" });
  const sync = () => site.run("sync", site.inventory, "--notify-secret", "chat", "--timeout", "3m");

  const db = site.host("db", { deletionPolicy: "Delete" });
  const pool = (replicas) => site.pool("web", { replicas });
  commit("first", db, pool(50));
  expect((await sync()).stdout).toMatch(/Done:\n.*db, web-.* and 46 more: created/);
  const { serverId } = (await site.items("db"))[0].status;
  const shrunk = commit("second", db, pool(0));
  expect((await sync()).status).toBe(2);
  expect(messages.splice(0)).toEqual([
    expect.stringMatching(/^Hostwright: 50 hosts are held.*\nweb-(.|\n)*Run: hostwright approve --provider cloud$/),
  ]);

  // A later commit that has nothing to do with it does not get the blame.
  commit("bystander", db, pool(0), site.host("cache"));
  await sync();
  expect(messages).toEqual([]);
  expect((await site.run("approve", "--provider", "cloud", "--yes", "--wait", "0s")).status).toBe(0);
  expect((await sync()).stdout).toContain("and 45 more: deleted, because its pool is being scaled down");
  const removed = commit("third", pool(0), site.host("cache"));
  await sync();
  await site.run("approve", "db", "--yes", "--wait", "0s");
  await sync();

  const { items } = JSON.parse((await site.run("history", "--destroyed", "--since", "7d", "-o", "json")).stdout);
  const approvedBy = "the-approver";
  expect(items).toMatchObject([
    ...Array(50).fill({
      kind: "Host",
      action: "delete",
      revision: shrunk,
      actor: "second <second@example.com>",
      approvedBy,
    }),
    { name: "db", serverId, revision: removed, actor: "third <third@example.com>", via: "commit", approvedBy },
  ]);
  expect(messages.filter((text) => text.includes("deleted.")).map((text) => text.split("\n")[0])).toEqual([
    "Hostwright: 50 hosts were deleted.",
    "Hostwright: db was deleted.",
  ]);
  const explained = await site.run("explain", "db");
  expect([explained.status, explained.stdout]).toEqual([
    0,
    expect.stringMatching(/db is gone(.|\n)*deleted.*by third/),
  ]);
}

/**
 * A week on the virtual clock, with a commit and a new manager each day. The history goes to `store` as it is written,
 * and the command's answer is held against what the vendor lost.
 */
export async function tellOfAWeek(site, store) {
  const world = new World();
  const account = world.addAccount("hetznerCloud", { maxDestroy: 3 });
  const batches = [];
  const append = world.store.appendHistory.bind(world.store);
  world.store.appendHistory = (...batch) => {
    batches.push(batch);
    return append(...batch);
  };
  const servers = () => account.simulator.servers().map(({ id }) => id);
  const lost = [];
  const days = [[12], [10], [10, "second"], [2, "second"], [6, "second"], [6], [0]];
  for (const [day, [replicas, image = "first"]] of days.entries()) {
    const before = servers();
    const commit = { revision: `revision-${day}`, author: `author-${day}` };
    world.writePool(account, "web", { replicas }, { image });
    await world.store.apply(withChanges([...world.inventory.values()], await world.store.list(), commit));
    await world.start();
    const approved = new Set();
    for (let hours = 0; hours < 24; hours += 2) {
      await world.pass(2 * hour);
      for (const host of (await world.store.list()).filter(({ status }) => status?.hold)) {
        approved.add(host.status.serverId);
        await world.store.annotate(host, { [`${requestPrefix}approve`]: `${host.status.hold.id}:1:approver-${day}` });
      }
    }
    await world.stop();
    for (const serverId of before.filter((id) => !servers().includes(id)))
      lost.push([serverId, commit.revision, commit.author, approved.has(serverId) ? `approver-${day}` : undefined]);
  }
  for (const batch of batches) await store.appendHistory(...batch);

  const { items } = JSON.parse((await site.run("history", "--destroyed", "-o", "json")).stdout);
  const told = items.map(({ serverId, revision, actor, approvedBy }) => [serverId, revision, actor, approvedBy]);
  expect(told.sort()).toEqual(lost.sort());
  expect(lost).toHaveLength(2 + 10 + 8 + 6 + 6);
  expect(new Set(lost.map(([, , , approver]) => approver))).toContain("approver-3");
}
