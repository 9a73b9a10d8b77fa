// Bundles the command into dist/, split so that each subcommand loads only what it uses.
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildPage } from "../apps/manager/scripts/build-page.mjs";
import { thirdPartyNotices } from "./notices.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = process.argv[2] ?? `${root}dist`;

rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: { hostwright: "apps/manager/src/main.ts" },
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  minifyWhitespace: true,
  minifySyntax: true,
  chunkNames: "chunks/[name]-[hash]",
  alias: {
    // yaml's Node build reads an environment variable for every token. Its other build is the same code without that.
    yaml: `${root}packages/inventory/node_modules/yaml/browser/index.js`,
    // client-node's node-fetch asks for Node's own punycode, which prints a deprecation warning into the log.
    punycode: "punycode/punycode.js",
  },
  // libsql is a native addon. The others are optional accelerators of ssh2 and ws.
  external: ["libsql", "cpu-features", "*.node", "bufferutil", "utf-8-validate"],
  banner: {
    js: 'import { createRequire as bundleRequire } from "node:module"; const require = bundleRequire(import.meta.url);',
  },
  metafile: true,
  logLevel: "warning",
});
chmodSync(`${outdir}/hostwright.js`, 0o755);
// The web page is served from beside the chunk that serves it.
const page = await buildPage(`${outdir}/chunks/public`, root);
const outputs = { ...metafile.outputs, ...page.outputs };
writeFileSync(`${outdir}/THIRD-PARTY-NOTICES.txt`, thirdPartyNotices(root, { outputs }));
