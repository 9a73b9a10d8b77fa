import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const bootAssets = fileURLToPath(new URL("../../assets/boot", import.meta.url));
const cache = fileURLToPath(new URL("../../../../.cache/boot", import.meta.url));

function recipeDigest(): string {
  const hash = createHash("sha256");
  for (const name of readdirSync(bootAssets, { recursive: true, encoding: "utf8" }).sort()) {
    if (statSync(join(bootAssets, name)).isFile()) hash.update(name).update(readFileSync(join(bootAssets, name)));
  }
  return hash.digest("hex").slice(0, 12);
}

/** The folder with what the build scripts make. A changed script gives another. */
export const built = join(cache, recipeDigest());

/** A command line that runs `command` among Debian 13's programs, with the working folder and these others. */
export function inController(folders: readonly string[], command: readonly string[]): [string, string[]] {
  return [join(bootAssets, "enter"), [join(built, "controller"), ...folders, "--", ...command]];
}

/** Builds once. The result gets its name last, so an interrupted build is never used. */
export function build(kubernetesBin: string): void {
  if (existsSync(built)) return;
  rmSync(cache, { recursive: true, force: true });
  const work = join(dirname(built), "building");
  mkdirSync(work, { recursive: true });
  for (const script of ["build-controller", "build-guest"]) {
    const { status } = spawnSync(join(bootAssets, script), [kubernetesBin], { cwd: work, stdio: "inherit" });
    if (status !== 0) throw new Error(`${script} failed`);
  }
  renameSync(work, built);
}
