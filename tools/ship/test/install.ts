import { execFile } from "node:child_process";
import { join } from "node:path";
import { beforeAll, expect } from "vitest";
import { run } from "../src/programs.ts";
import { commitAll, copyWorkTree, userEnv } from "./scratch.ts";

/** Call it at the top of a test file. Before the tests, the command is installed from a Git URL of this work tree. */
export function installFromGit(folder) {
  const env = userEnv(folder("bin"));
  const [repository, prefix] = [folder("repository"), folder("global")];
  const url = `git+file://${repository}`;
  // npm 12 refuses Git dependencies without this, and older versions ignore it.
  const npm = (args, cwd) => run("npm", args, { cwd, env: { ...env, npm_config_allow_git: "all" } });

  beforeAll(async () => {
    await commitAll(await copyWorkTree(repository));
    await npm(["install", "--global", "--prefix", prefix, url], prefix);
  });

  /** Gives the standard output, once the command has ended with the expected status. */
  async function hostwright(args, cwd, { status = 0, moreEnv = {} } = {}) {
    const ended = await new Promise((resolve) => {
      execFile(join(prefix, "bin/hostwright"), args, { cwd, env: { ...env, ...moreEnv } }, (error, stdout, stderr) =>
        resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
      );
    });
    expect(ended.status, `hostwright ${args.join(" ")}\n${ended.stdout}${ended.stderr}`).toBe(status);
    return ended.stdout;
  }

  return { env, repository, url, npm, hostwright, home: join(prefix, "lib/node_modules/hostwright") };
}
