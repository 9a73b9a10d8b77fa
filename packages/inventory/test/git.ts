import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { type Files, write } from "./inventory.ts";

/** None of the developer's own Git settings, proxies or SSH agent. */
export const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

export function git(dir: string, args: string[], more: Record<string, string> = {}): string {
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  return execFileSync("git", [...author, ...args], { cwd: dir, env: { ...env, ...more }, stdio: "pipe" })
    .toString()
    .trim();
}

export function commit(dir: string, files: Files): string {
  write(dir, files);
  git(dir, ["add", "--all"]);
  git(dir, ["commit", "--quiet", "--allow-empty", "--message", "Change"]);
  return git(dir, ["rev-parse", "HEAD"]);
}

export function repository(dir: string, files: Files): string {
  mkdirSync(dir, { recursive: true });
  git(dir, ["init", "--quiet", "--initial-branch", "main"]);
  commit(dir, files);
  return dir;
}

export function sshKey(path: string): { privateKey: string; publicKey: string } {
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path]);
  return { privateKey: readFileSync(path, "utf8"), publicKey: readFileSync(`${path}.pub`, "utf8").trim() };
}
