import { existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { minute } from "@hostwright/core";
import { listAt } from "../data.ts";
import { MissingProgram, Refused, type RunOptions, run, type Variables } from "../programs.ts";
import { withScratch } from "../scratch.ts";
import { decode } from "../yaml/text.ts";
import type { Kustomization } from "./survey.ts";

export interface Job {
  /** The one to build comes last. */
  readonly kustomizations: readonly Kustomization[];
  /** Their inputs, by their names relative to the inventory. */
  readonly contents: ReadonlyMap<string, Buffer>;
  readonly env: Variables;
  readonly signal: AbortSignal | undefined;
}

export type Output =
  { readonly kind: "built"; readonly bytes: Buffer } | { readonly kind: "refused"; readonly message: string };

function put(path: string, content: string | Buffer): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

function stage(root: string, { kustomizations, contents }: Job): void {
  for (const one of kustomizations) {
    const buildMetadata = [...new Set([...listAt(one.fields, "buildMetadata"), "originAnnotations"])];
    // It is written from what was checked, so that Kustomize cannot find in the text what our parser did not.
    put(join(root, one.folder, "kustomization.yaml"), JSON.stringify({ ...one.fields, buildMetadata }));
    for (const { role, place, path } of one.inputs) {
      const bytes = contents.get(path) ?? Buffer.alloc(0);
      put(join(root, place), role === "data" ? bytes : decode(bytes));
    }
  }
  const bases = kustomizations.flatMap((one) => one.bases).sort((a, b) => a.place.length - b.place.length);
  for (const { place, folder } of bases) {
    if (existsSync(join(root, place))) continue;
    mkdirSync(dirname(join(root, place)), { recursive: true });
    symlinkSync(join(root, folder), join(root, place));
  }
}

async function kustomize(options: RunOptions): Promise<Buffer> {
  for (const [program, verb] of [
    ["kustomize", "build"],
    ["kubectl", "kustomize"],
  ] as const) {
    try {
      return await run(program, [verb, "."], options);
    } catch (error) {
      if (!(error instanceof MissingProgram)) throw error;
    }
  }
  throw new Error("it has a kustomization, and neither kustomize nor kubectl is installed to build it");
}

/** Builds a copy that holds nothing but the surveyed files, so that a folder and a commit are built alike. */
export function runKustomize(job: Job): Promise<Output> {
  return withScratch(async (scratch) => {
    const root = realpathSync(scratch.folder());
    stage(root, job);
    const cwd = join(root, job.kustomizations.at(-1)?.folder ?? "");
    const env = { PATH: job.env.PATH, HOME: job.env.HOME, KUBECONFIG: "/dev/null", GIT_ALLOW_PROTOCOL: "none" };
    try {
      return { kind: "built", bytes: await kustomize({ cwd, env, timeoutMs: 10 * minute, signal: job.signal }) };
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      const lines = error.message.split("\n").filter((line) => !line.startsWith("# Warning"));
      const words = lines.join(" ").replaceAll(`${cwd}/`, "").replaceAll(`${root}/`, "");
      return { kind: "refused", message: words.replace(/^error: /i, "") };
    }
  });
}
