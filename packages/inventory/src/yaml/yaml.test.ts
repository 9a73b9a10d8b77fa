import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import {
  accounts,
  documents,
  folder,
  host,
  hostNames,
  load,
  loaded,
  loadText,
  machine,
  problems,
} from "../../test/inventory.ts";

const clean = documents(
  host("a", "userData:\n  inline: |\n    #cloud-config\n    a: b"),
  machine("b", "bootMac: 'aa:bb:cc:00:00:01'"),
);
const list = (...items: string[]) =>
  `apiVersion: v1\nkind: List\nitems:\n${items.map((item) => `- ${item}\n`).join("")}`;
const item = (name: string, spec: string) =>
  `{apiVersion: hostwright.dev/v1alpha1, kind: Host, metadata: {name: ${name}}, spec: ${spec}}`;

describe("the same result as a clean file", () => {
  it.each([
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["byte-order marks", `\uFEFF${clean.replace("---\n", "---\n\uFEFF")}`],
    ["empty documents", `---\n# nothing\n---\n${clean}...\n---\n`],
    ["a YAML 1.1 directive", `%YAML 1.1\n---\n${clean}`],
    ["an upper-case MAC", clean.replace("aa:bb:cc", "AA:BB:CC")],
    ["nulls", clean.replace("  provider: main", "  powered:\n  node: ~\n  provider: main")],
    ["merge keys", clean.replace("serverType: small", "<<: [{serverType: small}, {serverType: big, image: x}]")],
  ])("%s", async (_what, text) => {
    expect(loaded(await loadText(text)).resources).toEqual(loaded(await loadText(clean)).resources);
  });
});

it("lets many hosts share one anchor, and reports a slip in it once", async () => {
  const aliases = Array.from({ length: 500 }, (_, n) => item(`h${n}`, "{<<: *base, paused: true}"));
  const text = list(item("a", "&base {provider: main, cloud: {serverType: s, image: i}}"), ...aliases);
  expect(hostNames(await loadText(text))).toHaveLength(501);
  expect(problems(await loadText(text.replace("image: i", "image: 1")))).toEqual([
    expect.stringMatching(/^f.yaml:4:133: /),
  ]);
});

describe("refusals", () => {
  const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]\n`).join("");
  const chain = Array.from({ length: 200 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}]\n`).join("");
  it.each([
    [host("a", "provider: main"), "7:3: duplicate key"],
    [host("a") + host("b"), "7:1: duplicate key; is a --- missing"],
    [host("a", "vars: {__proto__: x}"), "7:10: __proto__ cannot be a key"],
    [host("a").replace("  cloud", "\tcloud"), "6:1: invalid YAML: a tab is used to indent"],
    [`<<<<<<< HEAD\n${host("a")}=======\n${host("b")}>>>>>>> other\n`, "1:1: this is a Git conflict marker"],
    [Buffer.from(host("a", "# café"), "latin1"), "7:8: this is not UTF-8"],
    [Buffer.from(host("a"), "utf16le"), "this is not UTF-8"],
    ["version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"],
    [`a0: &a0 x\n${bomb}`, "aliases expand this file past the limit"],
    ["a: &a [*a]\n", "no finished anchor"],
    [`a0: &a0 x\n${chain}`, "nested more than 100 levels"],
    ["[".repeat(1_000_000), "nested more than 100 levels"],
    ["- ".repeat(1_000_000), "nested more than 100 levels"],
    [host("a", "vars: {{ name }}"), "7:10: a key must be text"],
    [host("a", "hostname: !env NAME"), "YAML tags are not read"],
  ])("%#", async (content, expected) => {
    const location = folder({ "f.yaml": content, "accounts.yaml": accounts });
    expect(problems(await load({ location }))).toEqual([expect.stringContaining(expected)]);
  });
});

describe("properties", () => {
  const marks = [..."[]{}:,-?&*!|>'\"%@`#\\\t\n ", ": ", "---\n", "...\n", "<<: ", "&a ", "*a ", "\n  ", "null", "1"];
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(6), fc.constantFrom(...marks)), { minLength: 1, maxLength: 5 });
  const damage = (text: string, changes: [number, number, string][]) =>
    changes.reduce(
      (now, [at, cut, mark]) => now.slice(0, at % now.length) + mark + now.slice((at % now.length) + cut),
      text,
    );

  it("a damaged file loads, or has errors at places that exist", async () => {
    const property = fc.asyncProperty(edits, async (changes) => {
      const text = damage(documents(clean, accounts), changes);
      const inventory = await loadText(text, "");
      expect(inventory.kind).not.toBe("unreadable");
      for (const { line, column } of inventory.kind === "invalid" ? inventory.problems : []) {
        expect(text.split("\n")[line - 1]?.length).toBeGreaterThanOrEqual(column - 1);
      }
    });
    await fc.assert(property, { numRuns: 300 });
  });

  it("any value in any field gives a verdict", async () => {
    const fields = fc.constantFrom(
      "provider",
      "cloud",
      "metal",
      "node",
      "userData",
      "vars",
      "template",
      "adopt",
      "type",
    );
    const kinds = fc.constantFrom("Host", "HostPool", "HostProvider", "HostCluster");
    const metadata = fc.oneof(fc.constant({ name: "a" }), fc.jsonValue());
    const document = fc.record({ kind: kinds, metadata, spec: fc.dictionary(fields, fc.jsonValue({ maxDepth: 2 })) });
    const property = fc.asyncProperty(document, async (written) => {
      const inventory = await loadText(stringify({ apiVersion: "hostwright.dev/v1alpha1", ...written }));
      expect(inventory.kind).not.toBe("unreadable");
    });
    await fc.assert(property, { numRuns: 200 });
  });

  it("no error quotes another tool's document", async () => {
    const secret =
      'apiVersion: v1\nkind: Secret\nstringData:\n  ZZZZ: ZZZZZZZZ\n  b: "ZZZZZZZZ"\n  c: |\n    ZZZZZZZZ\n';
    const property = fc.asyncProperty(edits, async (changes) => {
      expect(JSON.stringify(await loadText(damage(secret, changes), ""))).not.toContain("Z");
    });
    await fc.assert(property, { numRuns: 500 });
  });
});
