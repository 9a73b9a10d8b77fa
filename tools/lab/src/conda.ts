import { execFile, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const cache = fileURLToPath(new URL("../../../.cache/programs", import.meta.url));

export const howToGetMicromamba = "Install micromamba (https://mamba.readthedocs.io), which fetches from conda-forge.";

function linkFor(name: string, packages: readonly string[]): string {
  return join(cache, `${name}-${createHash("sha256").update(packages.join(" ")).digest("hex").slice(0, 8)}`);
}

/** Whether the programs are in the cache, or micromamba is there to fetch them. */
export function canGetPrograms(name: string, packages: readonly string[]): boolean {
  return existsSync(linkFor(name, packages)) || spawnSync("micromamba", ["--version"]).status === 0;
}

/**
 * Fetches conda-forge packages once, and gives the folder with their programs. Each caller installs into a folder of
 * its own and publishes it with a link, so a rival or an interrupted run never leaves half an installation in use.
 */
export async function ensurePrograms(name: string, packages: readonly string[]): Promise<string> {
  const link = linkFor(name, packages);
  if (existsSync(link)) return join(link, "bin");
  if (!canGetPrograms(name, packages)) throw new Error(`Cannot fetch ${packages.join(", ")}. ${howToGetMicromamba}`);
  mkdirSync(cache, { recursive: true });
  const attempt = mkdtempSync(`${link}-`);
  const prefix = join(attempt, "env");
  try {
    const source = ["--override-channels", "--channel", "conda-forge"];
    // Two micromambas that share a package cache can unpack over each other.
    const env = { ...process.env, CONDA_PKGS_DIRS: join(attempt, "downloads") };
    await promisify(execFile)("micromamba", ["create", "-y", "-q", "--prefix", prefix, ...source, ...packages], {
      env,
    });
    rmSync(env.CONDA_PKGS_DIRS, { recursive: true, force: true });
    symlinkSync(prefix, link);
  } catch (error) {
    rmSync(attempt, { recursive: true, force: true });
    if (!existsSync(link)) throw error;
  }
  return join(link, "bin");
}
