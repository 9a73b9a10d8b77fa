import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { cloudSite } from "../../../test/cloud-site.ts";
import { hostwright, writeFiles } from "../../../test/command.ts";
import { asMarkdown } from "./render.ts";

const brief = ({ stdout }) => JSON.parse(stdout).items.map(({ action, name }) => `${action} ${name}`);

test("it exits as Terraform does, and leaves the state as it was or absent", async () => {
  const site = await cloudSite();
  const plan = (...args) => site.run("plan", site.inventory, ...args);
  site.write(site.host("web-1"), site.host("web-2"));
  const first = await plan();
  expect(first).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/no state.*\+ create web-1, web-2.*Plan: 2 to create\./s),
  });
  expect((await plan("--detailed-exitcode")).status).toBe(2);
  expect(existsSync(site.state)).toBe(false);
  expect(site.names()).toEqual([]);

  await site.run("sync", site.inventory);
  expect(await plan("--detailed-exitcode")).toMatchObject({ status: 0, stdout: "No changes.\n" });
  const files = () =>
    readdirSync(site.state).flatMap((name) =>
      name.endsWith("-shm") ? [] : [name, readFileSync(join(site.state, name), "hex")],
    );
  const before = files();
  site.write(site.host("web-1", { updatePolicy: "Replace", userData: { inline: "password: hunter2" } }));
  const changed = await plan();
  expect(changed.stdout).toMatch(/- replace web-1.*userData: unset -> inline:\w+.*! orphan web-2/s);
  expect(changed.stdout).not.toContain("hunter2");
  expect(files()).toEqual(before);

  site.simulator.revoke();
  const blind = await plan("--detailed-exitcode");
  expect(blind).toMatchObject({ status: 1, stderr: expect.stringContaining("cannot be listed") });
  expect(blind.stdout).not.toContain("No changes");
});

test("a bad inventory, missing credentials and an unknown base are errors that name the cause", async () => {
  const site = await cloudSite();
  site.write(site.host("web-1"));
  const bare = (...args) => hostwright(["plan", site.inventory, "--state", site.state, ...args]);
  const failing = (words) => ({ status: 1, stderr: expect.stringContaining(words) });
  expect(await bare()).toMatchObject(failing("--base REF"));
  expect(await bare("--base", "main")).toMatchObject(failing("no commit of a Git repository"));
  expect(await bare("--offline")).toMatchObject(failing("needs --base"));
  writeFiles(site.inventory, { "bad.yaml": "apiVersion: hostwright.dev/v1alpha1\nkind: Hots\n" });
  expect(await bare()).toMatchObject(failing("bad.yaml:2:7"));
});

test("--base takes a ref of the folder's repository or of a URL, a folder or a file, and asks no provider", async () => {
  const site = await cloudSite();
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null" };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd: site.dir, env });
  const commit = (...resources) => {
    site.write(...resources);
    git("add", "inventory");
    git("commit", "-qm", "change");
  };
  git("init", "-qb", "main");
  git("commit", "-qm", "start", "--allow-empty");
  commit(site.host("old", { deletionPolicy: "Delete" }));
  git("tag", "v1");
  const copy = join(site.dir, "copy");
  cpSync(site.inventory, copy, { recursive: true });
  commit(site.host("new"));

  const plan = async (...args) => brief(await hostwright(["plan", ...args, "--state", site.state, "-o", "json"]));
  for (const args of [
    [site.inventory, "--base", "HEAD~1"],
    [site.dir, "--path", "inventory", "--base", "v1"],
    [join(site.inventory, "fleet.yaml"), "--base", "v1"],
    [pathToFileURL(site.dir).href, "--path", "inventory", "--base", "v1"],
    [site.inventory, "--base", copy],
    [site.inventory, "--base", join(copy, "fleet.yaml")],
  ])
    expect(await plan(...args), args.join(" ")).toEqual(["delete old", "create new"]);
  expect(await plan(site.inventory, "--base", "HEAD~2")).toEqual(["create new", "record cloud"]);
  expect(brief(await site.run("plan", site.inventory, "--base", "v1", "--offline", "-o", "json"))).toHaveLength(2);
  expect(site.network.requests).toEqual([]);
});

test("in Markdown no text can leave its code block, and a comment's length is kept to", () => {
  const reason = "x\n```\n@everyone <img src=x> [a](b)";
  const items = Array.from({ length: 5000 }, (_, index) => ({
    action: "delete",
    kind: "Host",
    name: `web-${index}`,
    reason: reason + index,
    changes: [],
  }));
  const markdown = asMarkdown({ basis: "state", items, notes: [reason], errors: [reason] });
  const [head, , tail, ...more] = markdown.split(/^ {0,3}```.*$/m);
  expect(more).toEqual([]);
  expect(head + tail).toMatch(/^[^@<]*5000 to delete[^@<]*did not fit[^@<]*$/);
  expect(markdown.length).toBeLessThan(65_536);

  const alike = [...items, ...items].map((item) => ({ ...item, reason }));
  const shortened = asMarkdown({
    basis: "state",
    items: [...alike, { ...items[0], action: "create" }],
    notes: [],
    errors: [],
  });
  expect(shortened).toMatch(/- delete and 9970 more.*\+ create web-0/s);
});
