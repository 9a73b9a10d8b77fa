import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export interface WorkspacePackage {
  readonly name: string;
  readonly version: string;
  /** Relative to the repository. */
  readonly dir: string;
}

/** The packages that are published. */
export function workspacePackages(root: string): WorkspacePackage[] {
  const dirs = ["packages", "apps"].flatMap((top) => readdirSync(join(root, top)).map((name) => join(top, name)));
  return dirs.map((dir) => {
    const { name, version } = JSON.parse(readFileSync(join(root, dir, "package.json"), "utf8"));
    return { name, version, dir };
  });
}
