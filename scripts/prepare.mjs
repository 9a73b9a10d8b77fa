// npm runs this for `npm pack` and for an install from Git. It bundles the command, and needs only Node and npm.
import { execFileSync } from "node:child_process";
import { lstatSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = dirname(dirname(realpathSync(fileURLToPath(import.meta.url))));
const { name, packageManager } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** For a global install from Git, npm links its scratch clone into place, unpacks through the link and deletes the clone. */
function replaceLinkToClone() {
  const prefix = process.env.npm_config_global_prefix;
  if (!prefix || !basename(root).startsWith("git-clone")) return;
  const place = join(prefix, "lib", "node_modules", name);
  if (!lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink() || realpathSync(place) !== root) return;
  unlinkSync(place);
  mkdirSync(place);
}

function installWorkspace() {
  const env = Object.entries(process.env).filter(([key]) => !/^npm_config_(global|location|prefix)$/i.test(key));
  const needed = ["--filter", name, "--filter", "@hostwright/manager..."];
  execFileSync("npx", ["--yes", packageManager, "install", "--frozen-lockfile", "--ignore-scripts", ...needed], {
    cwd: root,
    // CI: there is no terminal to confirm that npm's node_modules may be replaced.
    env: { ...Object.fromEntries(env), CI: "true" },
    // npm's own answer goes to standard output.
    stdio: ["ignore", process.stderr, process.stderr],
  });
}

const underPnpm = process.env.npm_config_user_agent?.startsWith("pnpm/");
// npm prepares a clone twice: in an install of its own, which sets this variable, and then to pack it.
const innerInstall = Boolean(process.env._PACOTE_NO_PREPARE_);

if (!underPnpm && !innerInstall) {
  replaceLinkToClone();
  installWorkspace();
  await import("./bundle.mjs");
}
