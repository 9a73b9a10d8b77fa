import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("../../../..", import.meta.url));

/** Bundles the simulation, with each `[file, from, to]` of `edits` made to the source on the way. */
export async function bundleSimulation(name, edits = []) {
  const outfile = join(root, ".cache", "simulation", `${name}.mjs`);
  const sources = new Map();
  for (const [file, from, to] of edits) {
    const path = join(root, file);
    const source = sources.get(path) ?? readFileSync(path, "utf8");
    if (!source.includes(from)) throw new Error(`${file} no longer has: ${from}`);
    sources.set(
      path,
      source.replace(from, () => to),
    );
  }
  const edit = ({ path }) => (sources.has(path) ? { contents: sources.get(path), loader: "ts" } : undefined);
  await build({
    entryPoints: [fileURLToPath(new URL("main.ts", import.meta.url))],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    loader: { ".br": "base64" },
    external: ["libsql", "cpu-features", "*.node"],
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
    plugins: [{ name: "edits", setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, edit) }],
    logLevel: "error",
  });
  return outfile;
}

/** Gives all that the program printed. */
export function runSimulation(program, ...args) {
  return new Promise((resolve) =>
    execFile(process.execPath, [program, ...args], (_error, stdout, stderr) => resolve(stdout + stderr)),
  );
}
