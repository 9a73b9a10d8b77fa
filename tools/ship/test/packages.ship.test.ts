import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { publint } from "publint";
import { formatMessage } from "publint/utils";
import { beforeAll, describe, expect, test } from "vitest";
import { documents, writeFiles } from "../../../apps/manager/test/command.ts";
import { AcmeSimulator } from "../../../examples/custom-provider/src/simulator.ts";
import { root, run } from "../src/programs.ts";
import { workspacePackages } from "../src/workspace.ts";
import { installed, instantly, serveAccount, writeSecret } from "./accounts.ts";
import { scratch, userEnv } from "./scratch.ts";

const folder = scratch();
const env = userEnv(folder("bin"));
const tarballs = folder("tarballs");
const packages = workspacePackages(root);
const ownTool = (name) => join(root, "node_modules/.bin", name);
const tarballOf = ({ name, version }) => join(tarballs, `${name.slice(1).replace("/", "-")}-${version}.tgz`);

const readmeOf = ({ dir }) => readFileSync(join(root, dir, "README.md"), "utf8");
const acmeSource = join(root, "examples/custom-provider");
/** These stand in for a registry. */
const overrides = Object.fromEntries(packages.map((one) => [one.name, `file:${tarballOf(one)}`]));

function writeProject(dir, wanted) {
  const dependencies = Object.fromEntries(wanted.map((name) => [name, overrides[name] ?? "*"]));
  const compilerOptions = {
    module: "nodenext",
    target: "es2023",
    lib: ["es2023"],
    strict: true,
    rewriteRelativeImportExtensions: true,
    typeRoots: [join(root, "node_modules/@types")],
    types: ["node"],
  };
  writeFiles(dir, {
    "package.json": JSON.stringify({ type: "module", dependencies, overrides }),
    "tsconfig.json": JSON.stringify({ compilerOptions }),
  });
  return dir;
}

// One install serves all these projects. Without hoisting, each reaches only what it and its packages declare.
beforeAll(async () => {
  const pnpm = (args, cwd) => run(ownTool("pnpm"), args, { cwd });
  await pnpm(["build"]);
  await pnpm(["--filter={packages/*}", "--filter={apps/*}", "pack", "--pack-destination", tarballs]);
  for (const one of packages) {
    writeProject(folder(`projects/${one.dir}`), /^npm install (.+)$/m.exec(readmeOf(one))[1].split(" "));
  }
  const { dependencies } = JSON.parse(readFileSync(join(acmeSource, "package.json"), "utf8"));
  writeProject(folder("projects/apps/acme"), [...Object.keys(dependencies), "@hostwright/manager"]);
  writeFiles(folder("projects"), {
    "package.json": "{}",
    "pnpm-workspace.yaml": JSON.stringify({ packages: ["packages/*", "apps/*"], hoist: false, overrides }),
  });
  await pnpm(["install", "--ignore-scripts", "--prefer-offline"], folder("projects"));
});

const compile = (dir) => run(ownTool("tsc"), ["-p", dir]);
const node = (dir, ...args) => run("node", args, { cwd: dir, env });
const oursIn = (dir) => readdirSync(join(dir, "node_modules/@hostwright")).sort();

describe.each(packages)("$name", (manifest) => {
  test("has a licence, a README and no tests, and passes publint", async () => {
    const files = (await run("tar", ["-tzf", tarballOf(manifest)])).split("\n");
    expect(files).toEqual(expect.arrayContaining(["package/LICENSE", "package/README.md", "package/dist/index.d.ts"]));
    expect(files.filter((file) => file.includes(".test."))).toEqual([]);
    const tarball = new Uint8Array(readFileSync(tarballOf(manifest))).buffer;
    const { messages, pkg } = await publint({ pack: { tarball }, strict: true, level: "warning" });
    expect(messages.map((message) => formatMessage(message, pkg))).toEqual([]);
  });

  test("has an example that type-checks and runs with only what its README installs", async () => {
    const [, example] = /^```ts\n(.+?)^```/ms.exec(readmeOf(manifest));
    const dir = folder(`projects/${manifest.dir}`);
    writeFiles(dir, { "example.ts": example });
    await compile(dir);
    expect(await node(dir, "example.js")).not.toBe("");
  });
});

test.each([
  ["provider-equinix", "equinix", ["core", "errors", "provider-equinix", "provider-kit", "proxy"]],
  ["csr-approver", "startApprover", ["csr-approver", "kube-watch", "proxy"]],
])("npm installs %s alone", async (name, entry, expected) => {
  const dir = writeProject(folder(name), [`@hostwright/${name}`]);
  await run("npm", ["install"], { cwd: dir, env });
  expect(oursIn(dir)).toEqual(expected);
  const script = `import { ${entry} } from "@hostwright/${name}"; console.log(typeof ${entry});`;
  expect(await node(dir, "--input-type=module", "--eval", script)).toBe("function\n");
});

test("the approver's command runs where npm installs it", async () => {
  const dir = writeProject(folder("approver-command"), ["@hostwright/csr-approver"]);
  await run("npm", ["install"], { cwd: dir, env });
  expect(await run(join(dir, "node_modules/.bin/hostwright-csr-approver"), ["--help"], { env })).toContain("--hosts");
});

test("a third party's provider runs in a manager that is built from the packages", async () => {
  const dir = folder("projects/apps/acme");
  const object = (kind, name, spec) => ({ apiVersion: "hostwright.dev/v1alpha1", kind, metadata: { name }, spec });
  for (const file of ["api.ts", "provider.ts", "session.ts"]) {
    writeFiles(dir, { [file]: readFileSync(join(acmeSource, "src", file)) });
  }
  const { simulator, secret } = await serveAccount("acme", new AcmeSimulator(instantly));
  writeSecret(join(dir, "secrets"), "acme", secret);
  writeFiles(dir, {
    "main.ts": `import { createManager } from "@hostwright/manager";
      import { builtInProviders } from "@hostwright/manager/providers";
      import { acme } from "./provider.ts";
      process.exitCode = await createManager({ providers: [...builtInProviders(), acme()] }).run(process.argv.slice(2));`,
    "fleet.yaml": documents([
      object("HostProvider", "acme", { type: "acme", fleet: "test", secretRef: { name: "acme" } }),
      object("Host", "web-1", { provider: "acme", acme: simulator.hostBlock(1) }),
    ]),
  });
  await compile(dir);
  await node(dir, "main.js", "sync", "fleet.yaml", "--secrets=secrets");
  expect(installed(simulator)).toMatchObject([{ name: "web-1", mark: { fleet: "test" } }]);
  expect(await node(dir, "main.js", "crds")).toContain("acme:");
  expect(await run(join(dir, "node_modules/.bin/hostwright"), ["--version"], { env })).toMatch(/^\d+\./);
});
