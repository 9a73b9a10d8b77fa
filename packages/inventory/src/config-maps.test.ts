import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { accounts, documents, folder, host, loaded, loadText, problems, write } from "../test/inventory.ts";
import { providers } from "../test/providers.ts";
import { createLoader, openSource, secretsNamedBy } from "./index.ts";

const configMap = (fields, metadata = {}) =>
  `${JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "boot", ...metadata }, ...fields })}\n`;
const holding = (value, metadata?) => configMap({ data: { value } }, metadata);
const reader = host("a", "userData: {configMapRef: {name: boot}}");
const gzipped = (text) => gzipSync(text).toString("base64");
const hostIn = (inventory) => loaded(inventory).resources.find(({ kind }) => kind === "Host");

test.each([
  ["text", holding("#!/bin/sh\n"), { inline: "#!/bin/sh\n" }],
  ["a file from Windows", holding("\uFEFF#!/bin/sh\r\n"), { inline: "#!/bin/sh\n" }],
  ["text as binaryData", configMap({ binaryData: { value: btoa("#!/bin/sh\n") } }), { inline: "#!/bin/sh\n" }],
  ["gzip", configMap({ binaryData: { value: gzipped("#!/bin/sh\n") } }), { gzipBase64: gzipped("#!/bin/sh\n") }],
])("%s takes the place of the reference", async (_name, found, userData) => {
  const inventory = await loadText(documents(reader, found, holding("x", { name: "another-tool" })));
  expect([hostIn(inventory).spec.userData, inventory.skipped]).toEqual([userData, 1]);
});

test.each([
  [
    holding("x", { name: "boots" }),
    /^f.yaml:7:35: .*configMapRef.name: there is no ConfigMap named "boot"; did you mean "boots"/,
  ],
  [holding("x", { name: "boot-dt95m85h58" }), /Kustomize named it "boot-dt95m85h58", so add .*schema --kustomize/],
  [configMap({ data: { "user-data": "x" } }), /the key "value" of ConfigMap "boot" is missing; it has user-data$/],
  [holding(" \n"), /ConfigMap "boot" is empty$/],
  [configMap({ data: { value: "ENC[AES256_GCM,data:]" }, sops: { mac: "" } }), /sops: only Secrets are decrypted/],
  [holding(7), /is not text; quote it$/],
  [configMap({ binaryData: { value: gzipped("x").slice(0, -8) } }), /is gzip that is cut off/],
  [documents(holding("x"), holding("y")), /^f.yaml:11:\d+: .*duplicate ConfigMap "boot", first defined at f.yaml:9:/],
  [holding("@@hostwright.nmae@@"), /^f.yaml:7:\d+: spec.userData.configMapRef: @@hostwright.nmae@@ has no value/],
  [configMap({ binaryData: { value: gzipped("@@hostwright.nmae@@") } }), /configMapRef: @@hostwright.nmae@@ has no/],
  [holding("@@hostwright.secret.main.token@@"), /configMapRef: .*no other key can be sent to a host$/],
])("a fault is one error that names it (%#)", async (found, problem) => {
  expect(problems(await loadText(documents(reader, found)))).toEqual([expect.stringMatching(problem)]);
});

test("a ConfigMap of another namespace is not read, and neither is one beside inline text", async () => {
  const inFleet = reader.replace("{name: a}", "{name: a, namespace: fleet}");
  expect(problems(await loadText(documents(inFleet, holding("x", { namespace: "other" }))))).toEqual([
    expect.stringContaining("no ConfigMap"),
  ]);
  const both = reader.replace("{configMapRef", "{inline: y, configMapRef");
  expect(problems(await loadText(documents(both, holding("x"))))).toEqual([expect.stringContaining("give one of")]);
});

test("the secrets that its placeholders name are the inventory's", async () => {
  const { resources } = loaded(await loadText(documents(reader, holding("@@hostwright.secret.a.b.value|json@@"))));
  expect(secretsNamedBy(resources, providers)).toContain("a.b");
});

test("a Host follows a ConfigMap in another file, and otherwise stays the same object", async () => {
  const dir = folder({ "a.yaml": documents(accounts, reader), "b.yaml": holding("one") });
  const [loader, source] = [createLoader(providers), openSource({ location: dir })];
  const first = hostIn(await loader.load(source));
  write(dir, { "b.yaml": holding("one", { labels: { a: "b" } }) });
  expect(hostIn(await loader.load(source))).toBe(first);
  write(dir, { "b.yaml": holding("two") });
  expect(hostIn(await loader.load(source)).spec.userData).toEqual({ inline: "two" });
});
