import { expect, test } from "vitest";
import { manifestObjects } from "./manifest-objects.ts";

const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";

test("files are read as Kubernetes reads them", () => {
  const values = "mode: 0644\nflag: yes\nquoted: 'no'\npath: .\nday: 2027-01-01\nbase: &b {x: 1}\nmore: {<<: *b}\n";
  const list = JSON.stringify({
    kind: "List",
    items: [{ apiVersion: "a.b/v1", kind: "C", metadata: { name: "d:e" } }],
  });
  expect(
    manifestObjects([`\ufeff---\n# nothing\n---\n${head}${values}`.replaceAll("\n", "\r\n"), "", list]).value,
  ).toMatchObject([
    { file: 0, object: { mode: 420, flag: true, quoted: "no", path: ".", day: "2027-01-01", more: { x: 1 } } },
    { file: 2, object: { kind: "C" } },
  ]);
});

test.each([
  [`${head}data: "hunter2\n  x: [`, /^it is not valid YAML \(line \d\)$/],
  [`${head}data: *hunter2`, /^it is not valid YAML \(an alias\)$/],
  [`${head}---\nhunter2`, /^document 2 is not an object$/],
  [head.replace("v1", "../v1"), /^document 1 has no valid apiVersion$/],
  [head.replace("name: a", "name: .."), /^document 1 has no valid metadata.name$/],
  [head.replace("name: a", "name: a, namespace: b/c"), /^document 1 has no valid metadata.namespace$/],
  ["kind: List\nitems: [{apiVersion: v1}]", /^document 1, item 1, has no valid kind$/],
])("a wrong file is named, and not quoted: %#", (text, message) => {
  expect(manifestObjects([head, text]).fault).toEqual({
    class: "InvalidSpec",
    operation: "read file 2 of the manifests",
    message: expect.stringMatching(message),
  });
});
