// Compiles the web page for browsers. Run by itself, it writes the page into this package's build.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const manager = fileURLToPath(new URL("..", import.meta.url));

/** Gives esbuild's metafile, with paths from `root`. */
export async function buildPage(outdir, root = manager) {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ["main.tsx", "main.css", "index.html", "icon.svg"].map((file) => `${manager}src/web/page/${file}`),
    outdir,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2023",
    jsx: "automatic",
    jsxImportSource: "preact",
    banner: { js: "/*! Includes Preact, under the MIT License. Copyright (c) 2015-present Jason Miller. */" },
    loader: { ".html": "copy", ".svg": "copy" },
    metafile: true,
    logLevel: "warning",
  });
  return metafile;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildPage(`${manager}dist/web/public`);
