import { execFile } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { basename, dirname, posix } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import type { Resource, Secrets } from "@hostwright/core";
import type { Inventory } from "@hostwright/inventory";
import type { App } from "../../cli/app.ts";
import type { SourceFlags } from "../../cli/flags.ts";
import { printable } from "../../cli/style.ts";
import { loadOnce, overlaysIn } from "../../runtime/source.ts";
import { ofKind } from "../status/stored.ts";

export interface BaseCase {
  readonly base: string;
  readonly location: string;
  readonly flags: SourceFlags;
  readonly secrets: Secrets | undefined;
  readonly revision: readonly Resource[];
}

/** The lines that `git rev-parse` prints, or undefined if it fails. */
async function revParse({ terminal }: App, cwd: string, ...args: string[]): Promise<string[] | undefined> {
  const run = promisify(execFile)("git", ["rev-parse", ...args], { cwd, env: terminal.env });
  return run.then(
    ({ stdout }) => stdout.split("\n"),
    () => undefined,
  );
}

function fleetsOf(resources: readonly Resource[]): string[] {
  return ofKind(resources, "HostProvider").map(({ spec }) => `${spec.type} ${spec.fleet}`);
}

/** The inventory that a new overlay takes over from: one that had a fleet of its, and is no inventory any more. */
async function formerOverlay(
  app: App,
  { location, revision }: BaseCase,
  url: string,
  ref: string,
  folder: string,
): Promise<Inventory | undefined> {
  const fleets = fleetsOf(revision);
  const [before, now] = [
    await overlaysIn(app, { ref, path: folder, past: true }, url),
    await overlaysIn(app, {}, location),
  ];
  for (const gone of before.filter((overlay) => !now.includes(overlay))) {
    const former = await loadOnce(app, { ref, path: joined(folder, gone), past: true }, url);
    if (former.kind === "loaded" && fleetsOf(former.resources).some((fleet) => fleets.includes(fleet))) return former;
  }
  return undefined;
}

function joined(...parts: string[]): string {
  return posix.join(...parts).replace(/^\.$|\/$/, "");
}

/** The same folder or file at another commit of the repository that it is in. */
async function fromWorkTree(app: App, baseCase: BaseCase): Promise<Inventory | undefined> {
  const { base, location, flags } = baseCase;
  const [dir, file] = statSync(location).isDirectory() ? [location, ""] : [dirname(location), basename(location)];
  const found = await revParse(
    app,
    dir,
    "--show-toplevel",
    "--show-prefix",
    "--verify",
    "--end-of-options",
    `${base}^{commit}`,
  );
  const [top, prefix = "", commit] = found ?? [];
  if (top === undefined || commit === undefined) return undefined;
  const [url, folder, path] = [pathToFileURL(top).href, joined(prefix, file), joined(prefix, file, flags.path ?? "")];
  const had = (name: string): Promise<unknown> => revParse(app, top, "--verify", `${commit}:${name}`);
  if (await had(path)) return loadOnce(app, { ref: commit, path, past: true }, url);
  // A folder that had no inventory cannot be listed, and has none to take over.
  const former = (await had(folder))
    ? await formerOverlay(app, baseCase, url, commit, folder).catch(() => undefined)
    : undefined;
  // The pull request that adds the inventory has nothing to compare it with.
  return (
    former ?? {
      kind: "loaded",
      revision: commit,
      resources: [],
      skipped: 0,
      built: false,
      encrypted: [],
      blankFiles: [],
    }
  );
}

function fromGit(app: App, baseCase: BaseCase): Promise<Inventory | undefined> | undefined {
  const { base, location, flags, secrets } = baseCase;
  if (location === "-") return undefined;
  return existsSync(location)
    ? fromWorkTree(app, baseCase)
    : loadOnce(app, { ...flags, ref: base, past: true }, location, secrets);
}

/** The revision that `--base` names: a Git ref or, failing that, a folder or a file. */
export async function loadBase(app: App, baseCase: BaseCase): Promise<Inventory> {
  const { base, flags } = baseCase;
  const inGit = /^\.{0,2}\//.test(base) ? undefined : await fromGit(app, baseCase);
  if (inGit && (inGit.kind !== "unreadable" || !existsSync(base))) return inGit;
  if (existsSync(base))
    return loadOnce(app, { path: statSync(base).isDirectory() ? flags.path : undefined, past: true }, base);
  throw new Error(
    `--base ${printable(base)} is no folder or file, and no commit of a Git repository that holds the source. A shallow clone has to fetch it first.`,
  );
}
