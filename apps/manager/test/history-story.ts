import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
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
