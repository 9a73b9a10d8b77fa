// npm runs this for `npm pack` and for an install from Git. It bundles the command, and needs only Node and npm.
import { execFileSync } from "node:child_process";
import { lstatSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = dirname(dirname(realpathSync(fileURLToPath(import.meta.url))));
const { env } = process;
const { name, packageManager, dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** Runs npm or npx as if the outer install were not a global one. */
function runLocally(program, ...args) {
  const local = Object.entries(env).filter(([key]) => !/^npm_config_(global|location|prefix)$/i.test(key));
  execFileSync(program, args, {
    cwd: root,
    // CI: there is no terminal to confirm that npm's node_modules may be replaced.
    env: { ...Object.fromEntries(local), CI: "true" },
    // Standard output is for the outer npm's own answer.
    stdio: ["ignore", process.stderr, process.stderr],
  });
}

/**
 * In a global install from Git, npm overwrites the package's folder, dependencies included, with a link to a scratch
 * clone that it then deletes. This puts the folder back, and npm unpacks into it.
 */
function mendGlobalInstall() {
  if (!env.npm_config_global_prefix || !basename(root).startsWith("git-clone")) return;
  const place = join(env.npm_config_global_prefix, "lib", "node_modules", name);
  if (!lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink() || realpathSync(place) !== root) return;
  unlinkSync(place);
  mkdirSync(place);
  const wanted = Object.entries(dependencies).map(([dependency, range]) => `${dependency}@${range}`);
  runLocally("npm", "install", "--no-save", "--prefix", place, ...wanted);
}

const underPnpm = env.npm_config_user_agent?.startsWith("pnpm/");
// npm prepares a clone twice: in an install of its own, which sets this variable, and then to pack it.
const innerInstall = Boolean(env._PACOTE_NO_PREPARE_);

if (!underPnpm && !innerInstall) {
  const needed = [`--filter=${name}`, "--filter-prod=@hostwright/manager..."];
  runLocally("npx", "--yes", packageManager, "install", "--frozen-lockfile", "--ignore-scripts", ...needed);
  await import("./bundle.mjs");
  mendGlobalInstall();
}
