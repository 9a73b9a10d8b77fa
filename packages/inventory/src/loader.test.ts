import { renameSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { describe, expect, it } from "vitest";
import { commit, env, git, repository } from "../test/git.ts";
import {
  accounts,
  documents,
  type Files,
  folder,
  host,
  hostNames,
  load,
  loaded,
  loadText,
  problems,
  whyUnreadable,
  write,
} from "../test/inventory.ts";
import { providers } from "../test/providers.ts";
import { createLoader, formatProblem, openSource, type Source, textSource } from "./index.ts";

describe.each([
  ["a folder", (files: Files, path?: string) => load({ location: folder(files), path })],
  [
    "a commit",
    (files: Files, path?: string) =>
      load({ location: `file://${repository(folder(), files)}`, path, cacheDir: folder(), env }),
  ],
])("layout of %s", (_what, read) => {
  it("finds YAML at any depth, and notes each object's file", async () => {
    const files = { "z.yaml": accounts, "a/b c/é.YML": host("a"), "a/notes.md": "[", "a/._x.yaml": "\0" };
    const passedOver = { ".github/w.yaml": "[", ".hostwright/s.yaml": "[", "a/node_modules/p.yaml": "[" };
    const { resources } = loaded(await read({ ...files, ...passedOver }));
    expect(resources.map(({ metadata }) => metadata.annotations?.["hostwright.dev/source"])).toEqual([
      "z.yaml",
      "z.yaml",
      "a/b c/é.YML",
    ]);
  });

  it("passes over Helm's templates and another program's kustomization, and counts them", async () => {
    const inventory = await read({
      "all.yaml": documents(accounts, host("a")),
      "app/kustomization.yaml": "resources: [map.yaml, https://example.com/app.yaml]\n",
      "app/map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
      "chart/Chart.yaml": "apiVersion: v2\nname: chart\n",
      "chart/templates/t.yaml": "{{- if .Values.a }}\nx: [\n",
      "templates/b.yaml": host("b"),
    });
    expect([hostNames(inventory), loaded(inventory).skipped]).toEqual([["a", "b"], 4]);
  });

  it("follows links inside the repository, and reads each file once", async () => {
    const links = {
      "prod/shared": { link: "../shared" },
      "prod/again.yaml": { link: "a.yaml" },
      "prod/loop": { link: "." },
    };
    const files = { "shared/accounts.yaml": accounts, "prod/a.yaml": host("a"), "test/b.yaml": host("b") };
    expect(hostNames(await read({ ...files, ...links }, "./prod/"))).toEqual(["a"]);
  });

  it("refuses links that leave the repository or lead nowhere", async () => {
    const outside = folder({ "x.yaml": host("x") });
    const links = { "a.yaml": { link: join(outside, "x.yaml") }, b: { link: ".." }, "c.yaml": { link: "c.yaml" } };
    expect(problems(await read({ ...links, "d.md": { link: "gone" } }))).toEqual([
      "a.yaml:1:1: this link leaves the repository",
      "b:1:1: this link leaves the repository",
      "c.yaml:1:1: this link leads nowhere",
    ]);
  });

  it("never takes a missing path for an empty inventory", async () => {
    expect(whyUnreadable(await read({ "a/a.yaml": accounts }, "b"))).toContain('the path "b" does not exist');
    expect(whyUnreadable(await read({ "a/a.yaml": accounts }, "a/../.."))).toContain("leaves the repository");
  });
});

it("reads one file of any name, and no folder that is missing", async () => {
  const dir = folder({ fleet: documents(accounts, host("a")), "other.yaml": "[", "empty.yaml": "" });
  expect(hostNames(await load({ location: join(dir, "fleet") }))).toEqual(["a"]);
  expect(whyUnreadable(await load({ location: join(dir, "gone") }))).toContain("no such folder or file");
  expect(whyUnreadable(await load({ location: join(dir, "empty.yaml") }))).toContain("it is empty");
  expect(whyUnreadable(await load({ location: dir, ref: "main" }))).toContain("needs a Git URL");
});

it("takes a folder without YAML for one that is not there yet", async () => {
  expect(whyUnreadable(await load({ location: folder({ "README.md": "" }) }))).toContain("it has no YAML file");
});

it.each([
  ["after a key", host("a").replace("provider: ", "provider:\u00a0"), "5:12"],
  ["after the last key", host("a", "paused:\u00a0true"), "7:10"],
  ["after the first key", host("a").replace("apiVersion: ", "apiVersion:\u00a0"), "1:12"],
  ["in braces", host("a").replace("image: ", "image:\u00a0"), "6:36"],
  ["at the end of a line", host("a").replace("spec:", "spec:\u00a0"), "4:6"],
  ["as indentation", host("a", "paused: true").replace("  paused", "\u00a0\u00a0paused"), "7:1"],
  ["after a dash", host("a", "dnsNames:\n  -\u00a0a.example.com"), "8:6"],
])("names a no-break space %s", async (_where, text, position) => {
  expect(problems(await loadText(text))).toEqual([
    `f.yaml:${position}: a no-break space (U+00A0) is here, where YAML needs an ordinary one; type it again`,
  ]);
});

it("leaves a no-break space in text alone", async () => {
  expect(hostNames(await loadText(host("a", "userData:\n  inline: |\n    note:\u00a0x")))).toEqual(["a"]);
});

it("names the cause in a repository with SHA-256 ids", async () => {
  const dir = folder();
  git(dir, ["init", "--quiet", "--object-format=sha256"]);
  const id = commit(dir, { "a.yaml": accounts });
  for (const ref of [undefined, id])
    expect(whyUnreadable(await load({ location: `file://${dir}`, ref, cacheDir: folder(), env }))).toContain("SHA-256");
});

it("follows a mounted ConfigMap through an update", async () => {
  const links = { "..data": { link: "..1" }, "all.yaml": { link: "..data/all.yaml" } };
  const location = folder({ "..1/all.yaml": documents(accounts, host("a")), ...links });
  const [loader, source] = [createLoader(providers), openSource({ location })];
  expect(hostNames(await loader.load(source))).toEqual(["a"]);
  write(location, { "..2/all.yaml": documents(accounts, host("b")), "..new": { link: "..2" } });
  renameSync(join(location, "..new"), join(location, "..data"));
  expect(hostNames(await loader.load(source))).toEqual(["b"]);
});

it("refuses a file over 64 MiB, and blames no host for what it may hold", async () => {
  const location = folder({ "big.yaml": accounts, "a.yaml": host("a") });
  truncateSync(join(location, "big.yaml"), 64 * 1024 * 1024 + 1);
  expect(problems(await load({ location }))).toEqual([
    expect.stringContaining("big.yaml:1:1: this file is larger than the limit of 64 MiB"),
  ]);
});

it("reads a stream once, and takes an empty one for a failure", async () => {
  const loader = createLoader(providers);
  const source = textSource(Readable.from([accounts, "---\n", host("a")]));
  const first = await loader.load(source);
  expect(hostNames(first)).toEqual(["a"]);
  expect(await loader.load(source)).toBe(first);
  expect(whyUnreadable(await loader.load(textSource("\n")))).toBe("cannot read <stdin>: it is empty");
});

it("parses only changed files, and keeps unchanged objects across a broken revision", async () => {
  const location = folder({
    "accounts.yaml": accounts,
    "ab.yaml": documents(host("a"), host("b")),
    "c.yaml": host("c"),
  });
  const inner = openSource({ location });
  const read: string[] = [];
  const source: Source = {
    description: inner.description,
    snapshot: async () => {
      const snapshot = await inner.snapshot();
      return {
        ...snapshot,
        read: (files) => {
          read.push(...files.map(({ path }) => path));
          return snapshot.read(files);
        },
      };
    },
  };
  const loader = createLoader(providers);
  const first = loaded(await loader.load(source));
  writeFileSync(join(location, "c.yaml"), host("c"));
  expect(await loader.load(source)).toBe(first);

  read.length = 0;
  writeFileSync(join(location, "ab.yaml"), "[");
  expect(problems(await loader.load(source))).toHaveLength(1);
  writeFileSync(join(location, "ab.yaml"), documents(host("a"), host("x")));
  const second = loaded(await loader.load(source));
  expect(new Set(read)).toEqual(new Set(["ab.yaml"]));
  expect(second.resources.filter((resource) => !first.resources.includes(resource))).toMatchObject([
    { metadata: { name: "x" } },
  ]);

  rmSync(join(location, "accounts.yaml"));
  expect(problems(await loader.load(source)).map((line) => line.split(": ")[0])).toEqual([
    "ab.yaml:5:13",
    "ab.yaml:12:13",
    "c.yaml:5:13",
  ]);
});

it("keeps a problem on one line", () => {
  expect(formatProblem({ file: "a\n\u001b.yaml", line: 1, column: 2, message: "m" })).toBe(
    "a\\u{a}\\u{1b}.yaml:1:2: m",
  );
});
