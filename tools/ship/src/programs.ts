import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { canGetPrograms, ensurePrograms, howToGetMicromamba } from "@hostwright/lab/conda";
import { available } from "@hostwright/lab/process";

export const root = fileURLToPath(new URL("../../..", import.meta.url));

export interface RunOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly stdin?: string;
}

/** Gives the standard output. A failure rejects with all that the program said. */
export function run(program: string, args: readonly string[], options: RunOptions = {}): Promise<string> {
  const { cwd = root, env, stdin } = options;
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { cwd, env, maxBuffer: 2 ** 28 }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    );
    // A program that exits without reading its input is judged by its exit status.
    child.stdin?.on("error", () => {}).end(stdin);
  });
}

const packages = {
  actionlint: ["actionlint=1.7.12", "shellcheck"],
  flux: ["flux=2.8.8"],
  helm: ["kubernetes-helm=4.2.0"],
  kustomize: ["kustomize=5.8.1"],
};

export type Tool = keyof typeof packages;

export function toolsAvailable(...tools: Tool[]): boolean {
  const present = tools.every((name) => canGetPrograms(name, packages[name]));
  return available(present, howToGetMicromamba);
}

/** Runs a program from conda-forge, which is fetched the first time. */
export async function tool(name: Tool, args: readonly string[], options: RunOptions = {}): Promise<string> {
  const bin = await ensurePrograms(name, packages[name]);
  const env = { ...process.env, KUBECONFIG: "/dev/null", PATH: `${bin}:${process.env.PATH}`, ...options.env };
  return run(join(bin, name), args, { ...options, env });
}
