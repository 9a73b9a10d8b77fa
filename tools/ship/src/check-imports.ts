import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { wrongImports } from "./imports.ts";
import { root } from "./programs.ts";
import { workspacePackages } from "./workspace.ts";

const problems = workspacePackages(root)
  .flatMap(({ dir }) =>
    readdirSync(join(root, dir, "src"), { recursive: true, encoding: "utf8" }).map((file) => join(dir, "src", file)),
  )
  .filter((path) => /\.tsx?$/.test(path) && !path.endsWith(".test.ts"))
  .flatMap((path) => wrongImports(path, readFileSync(join(root, path), "utf8")));

for (const problem of problems) console.error(problem);
if (problems.length > 0) {
  console.error("The allowed directions are in tools/ship/src/imports.ts.");
  process.exitCode = 1;
}
