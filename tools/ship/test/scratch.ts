import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { root, run } from "../src/programs.ts";

export const which = (name) => execFileSync("sh", ["-c", 'command -v "$0" || true', name], { encoding: "utf8" }).trim();

/** Call it at the top of a test file. The folders lie outside the checkout, so nothing resolves to our node_modules. */
export function scratch() {
  const top = mkdtempSync(join(tmpdir(), "hostwright-ship-"));
  afterAll(() => rmSync(top, { recursive: true, force: true }));
  return (name) => {
    mkdirSync(join(top, name), { recursive: true });
    return join(top, name);
  };
}

/** A user's shell: Node and npm, but no pnpm, and nothing that the test's own runner set. */
export function userEnv(bin) {
  symlinkSync(process.execPath, join(bin, "node"));
  for (const name of ["npm", "npx"]) symlinkSync(realpathSync(which(name)), join(bin, name));
  writeFileSync(join(bin, "pnpm"), "#!/bin/sh\nexit 127\n", { mode: 0o755 });
  const kept = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_registry)|pnpm_|vite|node_path|node_env|init_cwd)/i.test(name),
  );
  const npm = { npm_config_audit: "false", npm_config_fund: "false", npm_config_prefer_offline: "true" };
  return { ...Object.fromEntries(kept), ...npm, PATH: `${bin}:/usr/bin:/bin` };
}

export async function commitAll(dir) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null" };
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "-m", "Snapshot"]]) {
    await run("git", args, { cwd: dir, env });
  }
}

/** What a clone would hold if the work tree were committed now. */
export async function copyWorkTree(dir) {
  const listed = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const path of listed.split("\0").filter((path) => path && existsSync(join(root, path)))) {
    cpSync(join(root, path), join(dir, path));
  }
  return dir;
}
