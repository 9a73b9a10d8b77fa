import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import {
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { commit, env, git, repository } from "../../test/git.ts";
import {
  accounts,
  folder,
  host,
  hostNames,
  load,
  loaded,
  problems,
  whyUnreadable,
  write,
} from "../../test/inventory.ts";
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

it("shares a cache between readers", async () => {
  const { dir, options } = fleet();
  const together = async () => (await Promise.all([1, 2, 3, 4].map(() => load(options)))).map(hostNames).join(" ");
  expect(await together()).toBe("a a a a");
  commit(dir, { "a.yaml": host("b") });
  expect(await together()).toBe("b b b b");
});

const packsOf = (repository: string, ending: string) =>
  readdirSync(join(repository, "objects/pack"))
    .filter((name) => name.endsWith(ending))
    .map((name) => join(repository, "objects/pack", name));
const rewrite = (file: string, change: (bytes: Buffer) => Buffer | string) => {
  const bytes = change(readFileSync(file));
  rmSync(file);
  writeFileSync(file, bytes);
};

it.each<[string, (repository: string) => void]>([
  ["an overwritten object", (at) => rewrite(packsOf(at, ".pack")[0], (bytes) => bytes.fill(7, 300, 330))],
  ["an empty pack", (at) => rewrite(packsOf(at, ".pack")[0], () => "")],
  ["a truncated index", (at) => rewrite(packsOf(at, ".idx")[0], (bytes) => bytes.subarray(0, 1100))],
  ["a lost pack", (at) => rmSync(packsOf(at, ".pack")[0])],
  ["a damaged HEAD", (at) => rewrite(join(at, "HEAD"), () => "\0\0")],
  ["a damaged ref", (at) => write(at, { "refs/heads/main": "nonsense", "packed-refs": "\0" })],
  ["a damaged configuration", (at) => rewrite(join(at, "config"), () => "[")],
  ["a damaged end of history", (at) => rewrite(join(at, "shallow"), () => "x")],
  ["stale locks", (at) => write(at, { "shallow.lock": "", "config.lock": "", "packed-refs.lock": "" })],
])("reads the same commit, or the next, from a cache with %s", async (_what, spoil) => {
  const { dir, options } = fleet();
  const cached = () => join(options.cacheDir, readdirSync(options.cacheDir).join());
  await load(options);
  spoil(cached());
  expect(hostNames(await load(options))).toEqual(["a"]);
  spoil(cached());
  commit(dir, { "b.yaml": host("b") });
  expect(hostNames(await load(options))).toEqual(["a", "b"]);
});

it("fetches anew what is damaged while it is in use", async () => {
  const { options } = fleet();
  const source = openSource(options);
  await source.snapshot();
  rewrite(packsOf(join(options.cacheDir, readdirSync(options.cacheDir).join()), ".pack")[0], () => "");
  const loader = createLoader(providers);
  expect(whyUnreadable(await loader.load(source))).toContain("will be fetched anew");
  expect(hostNames(await loader.load(source))).toEqual(["a"]);
});

it("fetches no history and nothing twice, and keeps little however many commits pass", async () => {
  const { dir, options } = fleet();
  const noise = () => randomBytes(50_000).toString("base64");
  for (const _ of [1, 2, 3]) commit(dir, { "large.txt": noise() });
  const source = openSource(options);
  const packSizes = async () => {
    const { revision } = await source.snapshot();
    const name = readdirSync(options.cacheDir).find((it) => it.includes(revision)) ?? "";
    return packsOf(join(options.cacheDir, name), ".pack").map((pack) => Math.round(statSync(pack).size / 50_000));
  };
  expect(await packSizes()).toEqual([1]);
  commit(dir, { "b.yaml": host("b") });
  expect((await packSizes()).sort()).toEqual([0, 1]);
  for (let count = 0; count < 10; count++) {
    commit(dir, { "large.txt": noise() });
    expect((await packSizes()).length).toBeLessThanOrEqual(10);
  }
  expect(readdirSync(options.cacheDir)).toHaveLength(2);
});

it("sweeps what no process is fetching, and a remote that has long been out of use", async () => {
  const { dir, options } = fleet();
  await load(options);
  const remote = readdirSync(options.cacheDir).join().slice(0, 24);
  const [ended, old] = [spawnSync("true").pid, `${"0".repeat(24)}.git`];
  const gone = [`${remote}-draft-${ended}-1-a`, `${remote}-draft-${process.pid}-1-a`, `${remote}.git`, old];
  const kept = [`${remote}-draft-${process.ppid}-1-a`, `${"1".repeat(24)}.git`, "known_hosts"];
  for (const name of [...gone, ...kept]) write(options.cacheDir, { [`${name}/file`]: "" });
  utimesSync(join(options.cacheDir, old), 0, 0);
  commit(dir, {});
  await load(options);
  expect([...gone, ...kept].filter((name) => existsSync(join(options.cacheDir, name)))).toEqual(kept);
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
