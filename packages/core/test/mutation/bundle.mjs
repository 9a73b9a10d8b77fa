// Runs in Stryker's copy of the package, and bundles its tests for Mocha.
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";

const source = resolve("packages/core/src");
const tests = readdirSync(source, { recursive: true }).filter((file) =>
  /^(disruption|host\/states|objects)\/.*\.test\.ts$/.test(file),
);
const standIn = resolve("packages/core/test/mutation/vitest.mjs");
const redirect = ({ importer }) => (importer === standIn ? { external: true } : { path: standIn });

await build({
  stdin: { contents: tests.map((file) => `import "./${file}";`).join("\n"), resolveDir: source },
  outfile: "tests.mjs",
  bundle: true,
  format: "esm",
  platform: "node",
  ignoreAnnotations: true,
  // The copy is in .cache/stryker/sandboxes, and has no dependencies yet.
  nodePaths: [resolve("../../../../packages/core/node_modules")],
  plugins: [{ name: "mocha", setup: (bundler) => bundler.onResolve({ filter: /^vitest$/ }, redirect) }],
});
