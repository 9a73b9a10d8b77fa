import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { createManager } from "../src/index.ts";
import { builtInProviders } from "../src/providers.ts";

export const root = fileURLToPath(new URL("../../..", import.meta.url));

/** Nothing of the developer's own: no kubeconfig, no Git configuration. */
const cleanEnv = {
  PATH: process.env.PATH,
  HOME: "/nonexistent",
  KUBECONFIG: "/dev/null",
  GIT_CONFIG_GLOBAL: "/dev/null",
};

/** Runs a command line in this process. */
export async function hostwright(args, { env = {}, providers = builtInProviders() } = {}) {
  const result = { status: 0, stdout: "", stderr: "" };
  const capture = (name) => ({ write: (text) => (result[name] += text) });
  const terminal = { stdout: capture("stdout"), stderr: capture("stderr"), env: { ...cleanEnv, ...env } };
  result.status = await createManager({ providers, terminal }).run(args);
  return result;
}

let bundled = "";

/** The path of the bundled command, built once for each test file. */
export function bundle() {
  if (bundled) return bundled;
  mkdirSync(join(root, ".cache"), { recursive: true });
  const dir = mkdtempSync(join(root, ".cache", "bundle-"));
  process.once("exit", () => rmSync(dir, { recursive: true, force: true }));
  execFileSync(process.execPath, [join(root, "scripts", "bundle.mjs"), dir]);
  bundled = join(dir, "hostwright.js");
  return bundled;
}

/** Starts the bundled command as a process of its own, or as the last words of `through`. `ended` resolves to its exit status. */
export function launch(args, { env = {}, command = bundle(), through = [] } = {}) {
  const [program, ...words] = [...through, process.execPath, command, ...args];
  const child = spawn(program, words, { env: { ...cleanEnv, ...env } });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const running = { child, stdout: "", stderr: "", ended: once(child, "close").then(([status]) => status) };
  void running.ended.then(() => process.off("exit", kill));
  child.stdout.on("data", (data) => (running.stdout += data));
  child.stderr.on("data", (data) => (running.stderr += data));
  return running;
}

export function writeFiles(dir, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
}

/** JSON is YAML too. */
export const documents = (resources) => resources.map((resource) => `${JSON.stringify(resource)}\n`).join("---\n");

/** A `sync` that takes over ten seconds says on stderr what it waits for. */
export function withoutProgress(stderr) {
  return stderr.replace(/^\d+s {2}.*\n( {2}.*\n)*/gm, "");
}
