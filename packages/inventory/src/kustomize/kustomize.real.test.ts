import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { kubePrograms } from "@hostwright/lab/kube";
import { repositoryTools, repositoryToolsAvailable } from "@hostwright/lab/repository-tools";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { env as gitEnv, repository } from "../../test/git.ts";
import {
  accounts,
  documents,
  type Files,
  folder,
  host,
  hostNames,
  load,
  loaded,
  object,
  problems,
  whyUnreadable,
  write,
} from "../../test/inventory.ts";
import { providers } from "../../test/providers.ts";
import { createLoader, nameReferences, openSource } from "../index.ts";

const base = {
  "base/kustomization.yaml": "resources: [accounts.yaml, hosts.yaml]\n",
  "base/accounts.yaml": accounts,
  "base/hosts.yaml": documents(host("web"), host("web-2")),
};
const overlay = (more = "", files: Files = {}): Files => ({
  ...base,
  "prod/kustomization.yaml": `resources:\n  - ../base\n${more}\n`,
  ...files,
});
const patched = (spec: string, name = "web"): Files =>
  overlay("patches: [{path: patch.yaml}]", { "prod/patch.yaml": object("Host", name, spec) });
const specOf = (inventory, name) => loaded(inventory).resources.find(({ metadata }) => metadata.name === name).spec;

describe.skipIf(!repositoryToolsAvailable())("with the real Kustomize", () => {
  let env;
  beforeAll(async () => {
    env = { ...gitEnv, PATH: (await repositoryTools()).PATH };
  });
  const inFolder = (files: Files, path = "prod") => load({ location: folder(files), path, env });
  const inCommit = (files: Files, path = "prod") =>
    load({ location: `file://${repository(folder(), files)}`, path, cacheDir: folder(), env });

  describe.each([
    ["a folder", inFolder],
    ["a commit", inCommit],
  ])("%s", (_what, read) => {
    it("is read as it is built, and each object names the file that it came from", async () => {
      const inventory = await read(patched("cloud: {serverType: large}"));
      expect(specOf(inventory, "web").cloud).toEqual({ serverType: "large", image: "debian" });
      expect(loaded(inventory).resources.at(-1).metadata.annotations).toEqual({
        "hostwright.dev/source": "../base/hosts.yaml",
      });
    });

    it("is refused with its overlays' names while none is chosen", async () => {
      const others = {
        "test/Kustomization": "resources: [../base]\ncomponents: [../extra]",
        "extra/kustomization.yml": "kind: Component\nresources: [a.yaml]",
        "extra/a.yaml": host("a"),
        "app/kustomization.yaml": "resources: []",
      };
      expect(whyUnreadable(await read(overlay("", others), ""))).toMatch(/give --path one of: prod, test$/);
      expect(hostNames(await read(overlay("", others), "test"))).toEqual(["a", "web", "web-2"]);
      expect(whyUnreadable(await read(overlay(), "prod/kustomization.yaml"))).toContain("name its folder");
    });

    it("may not leave out an object", async () => {
      expect(problems(await read(overlay("", { "prod/db/a.yaml": `# A\n${host("db")}` })))).toEqual([
        expect.stringContaining("db/a.yaml:2:1: the build leaves out this Host db"),
      ]);
    });

    it("reaches a base through a link, and no file outside the repository", async () => {
      const linked = { "prod/kustomization.yaml": "resources: [shared]", "prod/shared": { link: "../base" } };
      expect(hostNames(await read({ ...base, ...linked }))).toEqual(["web", "web-2"]);

      const outside = folder({ "kustomization.yaml": "resources: [x.yaml]", "x.yaml": host("x") });
      const more = `  - ../../elsewhere\n  - ${outside}\n  - ../out\n  - ../base/hosts.yaml\n  - gone.yaml`;
      expect(problems(await read(overlay(more, { out: { link: outside } })))).toEqual([
        'kustomization.yaml:3:5: resources[1]: "../../elsewhere" is outside the repository',
        "kustomization.yaml:4:5: resources[2]: write a path relative to this file",
        'kustomization.yaml:5:5: resources[3]: "../out" is outside the repository',
        expect.stringContaining(`6:5: resources[4]: "../base/hosts.yaml" is outside this kustomization's folder`),
        'kustomization.yaml:7:5: resources[5]: "gone.yaml" does not exist',
      ]);
    });
  });

  it("names a slip in a List's kind", async () => {
    const files = { "prod/rack.yaml": "apiVersion: v1\nkind: LIST\nitems: [{kind: Host}]\n" };
    expect(problems(await inFolder(overlay("  - rack.yaml", files)))).toEqual([
      expect.stringMatching(/^rack.yaml:2:7: .*needs `kind: List`/),
    ]);
  });

  it("builds an overlay that is named directly, in a checkout or not", async () => {
    for (const dir of [folder(overlay()), repository(folder(), overlay())])
      expect(hostNames(await load({ location: join(dir, "prod"), env }))).toEqual(["web", "web-2"]);
  });

  it("fetches nothing and runs no plugin, wherever a kustomization asks for it", async () => {
    const asked: string[] = [];
    const server = createServer(({ url }, response) => void response.end(`${asked.push(url)}`)).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const url = `http://127.0.0.1:${server.address().port}/a.git`;
    const files = {
      "prod/exec.yaml": "{apiVersion: example.com/v1, kind: Exec, metadata: {name: a}}",
      "prod/reads.yaml": `{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: "${url}"}`,
    };
    for (const [more, cause] of [
      [`  - ${url}`, "not fetched"],
      ["  - git@127.0.0.1:a/b.git", "not fetched"],
      [`Components: ["${url}"]`, "not fetched"],
      [`patches: [{Path: "${url}"}]`, "not fetched"],
      [`configMapGenerator: [{name: a, files: ["k=${url}"]}]`, "not fetched"],
      [`openapi: {path: "${url}"}`, "not fetched"],
      ["generators: [exec.yaml]", "plugins and Helm charts are not run"],
      ["helmCharts: [{name: a}]", "plugins and Helm charts are not run"],
      ["transformers: [exec.yaml]", "plugins and Helm charts are not run"],
      ["transformers: [reads.yaml]", "can read other files"],
    ])
      expect(problems(await inFolder(overlay(more, files))), more).toEqual([expect.stringContaining(cause)]);
    expect(asked).toEqual([]);
  });

  const operation = (text) => `patches:\n  - target: {kind: Host, name: web-2}\n    ${text}`;
  it.each([
    [
      "in a base, under a prefix",
      overlay("nameSuffix: -x\nconfigurations: [n.yaml]", {
        "prod/n.yaml": nameReferences(providers),
        "base/hosts.yaml": documents(host("web"), host("web-2", "pased: true")),
      }),
      '../base/hosts.yaml:14:3: spec.pased: unknown field; did you mean "paused"?',
    ],
    ["in a patch", patched("paused: true\nstate: Gone"), 'patch.yaml:6:10: spec.state: "Gone" is not valid'],
    ["a reference in a patch", patched("provider: mane"), "patch.yaml:5:13: spec.provider: there is no HostProvider"],
    [
      "in a JSON Patch",
      overlay(operation("path: p.yaml"), { "prod/p.yaml": "- op: add\n  path: /spec/state\n  value: Gone" }),
      "p.yaml:3:10: spec.state",
    ],
    [
      "in an inline patch",
      overlay(operation("patch: '- {op: add, path: /spec/state, value: Gone}'")),
      "kustomization.yaml:5:12: spec.state",
    ],
    [
      "an inline patch that is none",
      overlay(operation("patch: 'paused: true'")),
      "kustomization.yaml:5:12: kustomize: ",
    ],
    [
      "a JSON Patch that does not apply",
      overlay(operation("path: p.yaml"), { "prod/p.yaml": "- op: replace\n  path: /spec/a/b\n  value: 1" }),
      "p.yaml:2:9: kustomize: ",
    ],
    ["a patch for nothing", patched("paused: true", "wbe"), "patch.yaml:3:18: kustomize: "],
    [
      "an emptied patch",
      { ...patched(""), "prod/patch.yaml": "" },
      "kustomization.yaml:3:18: patches[0].path: this patch is empty",
    ],
    ["broken YAML", overlay("", { "base/hosts.yaml": "a: 1\n\tb: 2" }), "../base/hosts.yaml:2:1: invalid YAML"],
    ["an octal number", patched("vars: {a: 0123}"), "patch.yaml:5:13: "],
    ["an object twice", overlay("  - a.yaml", { "prod/a.yaml": host("web") }), "a.yaml:3:18: kustomize: "],
    ["a namespace", overlay("namespace: Prod"), "kustomization.yaml:3:12: metadata.namespace"],
    ["a patch without a kind", { ...patched(""), "prod/patch.yaml": "spec: {}" }, "patch.yaml:1:1: kind: "],
    ["a misspelt field", overlay("patchs: []"), "kustomization.yaml:3:1: kustomize: "],
    [
      "no name",
      overlay("  - a.yaml", { "prod/a.yaml": "kind: Host" }),
      "a.yaml:1:1: metadata.name: this field is required",
    ],
  ])("places an error: %s", async (_what, files, start) => {
    const [first, ...rest] = problems(await inFolder(files));
    expect([first.slice(0, start.length), rest], first).toEqual([start, []]);
    expect(first).not.toContain("/hostwright-");
  });

  it("follows prefixes and generated names with the name references", async () => {
    const more = "namePrefix: prod-\nconfigurations: [n.yaml]\nsecretGenerator: [{name: main, literals: [token=t]}]";
    const labels =
      "{apiVersion: builtin, kind: LabelTransformer, metadata: {name: a}, labels: {a: b}, fieldSpecs: [{path: metadata/labels, create: true}]}";
    const files = { "prod/n.yaml": nameReferences(providers), "prod/l.yaml": labels };
    const inventory = await inFolder(overlay(`${more}\ntransformers: [l.yaml]`, files));
    expect(specOf(inventory, "prod-web").provider).toBe("prod-main");
    expect(specOf(inventory, "prod-main").secretRef.name).toMatch(/^prod-main-\w{10}$/);
    expect(loaded(inventory).resources[0].metadata.labels).toEqual({ a: "b" });
    expect(problems(await inCommit(overlay(more, files)))).toEqual([
      expect.stringMatching(/^kustomization.yaml:5:19: .*in plain text/),
    ]);
  });

  it("builds again when a base changes, and only then", async () => {
    const dir = folder(overlay());
    const [loader, source] = [createLoader(providers), openSource({ location: dir, path: "prod", env })];
    const first = await loader.load(source);
    expect(await loader.load(source)).toBe(first);
    write(dir, { "base/hosts.yaml": host("db") });
    expect(hostNames(await loader.load(source))).toEqual(["db"]);
  });

  it("takes kubectl where there is no kustomize, and never reads the files raw", async () => {
    const bin = folder();
    const read = () => load({ location: folder(patched("paused: true")), path: "prod", env: { PATH: bin } });
    expect(whyUnreadable(await read())).toContain("neither kustomize nor kubectl is installed");
    write(bin, { kubectl: { link: join(await kubePrograms(), "kubectl") } });
    expect(specOf(await read(), "web").paused).toBe(true);
  });

  it("lists overlays, and refuses to while an object is in none", async () => {
    const list = (files) => createLoader(providers).overlays(openSource({ location: folder(files) }));
    expect(await list({ "a.yaml": accounts })).toEqual({ folders: ["."], layers: [] });
    expect(await list(overlay())).toEqual({ folders: ["prod"], layers: [] });
    await expect(list(overlay("", { "old/a.yaml": host("a") }))).rejects.toThrow("old/a.yaml is in no overlay");
  });
});
