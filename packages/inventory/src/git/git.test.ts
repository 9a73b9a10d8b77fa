import { existsSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { commit, env, git, repository } from "../../test/git.ts";
import { accounts, folder, host, hostNames, load, loaded, problems, whyUnreadable } from "../../test/inventory.ts";
import { providers } from "../../test/providers.ts";
import { createLoader, openSource } from "../index.ts";
import { parseRemote } from "./remote.ts";

function fleet() {
  const dir = repository(folder(), { "accounts.yaml": accounts, "a.yaml": host("a") });
  return { dir, options: { location: `file://${dir}`, cacheDir: folder(), env } };
}

it("reads a branch, a tag or a commit", async () => {
  const { dir, options } = fleet();
  const first = git(dir, ["rev-parse", "HEAD"]);
  git(dir, ["tag", "--annotate", "--message", "One", "v1"]);
  git(dir, ["branch", "old/main"]);
  const second = commit(dir, { "b.yaml": host("b") });
  const revision = async (ref?: string) => loaded(await load({ ...options, ref })).revision;
  for (const ref of [first, "v1", "old/main"]) expect(await revision(ref)).toBe(first);
  for (const ref of [undefined, "main"]) expect(await revision(ref)).toBe(second);

  expect(whyUnreadable(await load({ ...options, ref: "gone" }))).toContain('no branch or tag named "gone"');
  expect(whyUnreadable(await load({ ...options, ref: first.slice(0, 8) }))).toContain("all 40 digits");
  git(dir, ["tag", "main", first]);
  expect(whyUnreadable(await load({ ...options, ref: "main" }))).toContain("both a branch and a tag");
  expect(await revision("refs/heads/main")).toBe(second);
});

it("follows commits, an outage, a rewritten history and a deleted cache", async () => {
  const { dir, options } = fleet();
  const [loader, source] = [createLoader(providers), openSource(options)];
  const first = loaded(await loader.load(source));
  expect(await loader.load(source)).toBe(first);
  commit(dir, { "b.yaml": host("b") });
  expect(loaded(await loader.load(source)).resources[2]).toBe(first.resources[2]);

  renameSync(join(dir, ".git"), join(dir, ".away"));
  expect(whyUnreadable(await loader.load(source))).toContain("does not appear to be a git repository");
  renameSync(join(dir, ".away"), join(dir, ".git"));
  git(dir, ["reset", "--hard", "HEAD~"]);
  expect(hostNames(await loader.load(source))).toEqual(["a"]);
  rmSync(options.cacheDir, { recursive: true });
  expect(hostNames(await createLoader(providers).load(source))).toEqual(["a"]);
});

it("shares a cache between readers, even after one was killed", async () => {
  const { dir, options } = fleet();
  const together = async () => (await Promise.all([1, 2, 3, 4].map(() => load(options)))).map(hostNames).join(" ");
  expect(await together()).toBe("a a a a");
  const refs = join(options.cacheDir, readdirSync(options.cacheDir).join(), "refs/fetched");
  writeFileSync(join(refs, `${readdirSync(refs)[0]}.lock`), "");
  commit(dir, { "a.yaml": host("b") });
  expect(await together()).toBe("b b b b");
});

it("reports a submodule, and an empty repository", async () => {
  const { dir, options } = fleet();
  git(dir, ["update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},racks`]);
  git(dir, ["commit", "--message", "Add a submodule"]);
  expect(problems(await load(options))).toEqual([expect.stringContaining("racks:1:1: this is a Git submodule")]);
  expect(whyUnreadable(await load({ ...options, path: "racks/one" }))).toContain("in a Git submodule");
  git(dir, ["update-ref", "-d", "refs/heads/main"]);
  expect(whyUnreadable(await load(options))).toContain("the repository is empty");
});

it("ignores the variables that Git sets for a hook", async () => {
  const { options } = fleet();
  const objects = join(folder(), "objects");
  expect(hostNames(await load({ ...options, env: { ...env, GIT_OBJECT_DIRECTORY: objects } }))).toEqual(["a"]);
  expect(existsSync(objects)).toBe(false);
});

it("says so when git is not installed", async () => {
  expect(whyUnreadable(await load({ ...fleet().options, env: { PATH: folder() } }))).toContain("cannot run git");
});

it.each(["--all", "a:b", "a b", "*", ""])("refuses the ref %j", async (ref) => {
  expect(whyUnreadable(await load({ ...fleet().options, ref }))).toContain("is not a branch, a tag or a commit");
});

it.each([
  "ext::true",
  "ext::ssh://localhost/a",
  "git://localhost/a",
  "-oOption=x:a",
  "git@localhost:-a",
  "git:password@localhost:a",
  "ssh://-oOption=x/a",
  "ssh://%2Do@localhost/a",
  "ssh://git:password@localhost/a",
  "https://localhost/a?token=password",
  "https://localhost/a\n",
  "file://relative/a",
])("refuses the URL %j", (location) => {
  expect(() => parseRemote(location)).toThrow(/^(?!.*[:=]password).*URL/);
});

it.each(["git@localhost:org/fleet.git", "alias:fleet", "ssh://git@[::1]:2222/~/fleet"])("takes %s for SSH", (url) => {
  expect(parseRemote(url)).toEqual({ transport: "ssh", url });
});
