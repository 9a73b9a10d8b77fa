import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import type { Secret, Secrets } from "@hostwright/core";
import {
  createLoader,
  formatProblem,
  type Inventory,
  type LoaderOptions,
  openSource,
  type Source,
} from "@hostwright/inventory";
import type { App } from "../cli/app.ts";
import type { SourceFlags } from "../cli/flags.ts";
import { InventorySecrets } from "./inventory-secrets.ts";

export type Loaded = Extract<Inventory, { kind: "loaded" }>;

export interface SourcePlace {
  readonly location: string;
  readonly cacheDir: string;
  readonly secrets: Secrets | undefined;
}

export function sourceFrom(
  { terminal }: App,
  flags: SourceFlags,
  { location, cacheDir, secrets }: SourcePlace,
): Source {
  const reader = (name: string | undefined): (() => Secret | undefined) | undefined =>
    name === undefined ? undefined : () => secrets?.get(name);
  const { ref, path, gitSecret, signersSecret } = flags;
  return openSource({
    location,
    ref,
    path,
    cacheDir,
    credentials: reader(gitSecret),
    signatures: reader(signersSecret),
    env: terminal.env,
  });
}

/** An inventory without manifests does not load the package. */
export async function manifestProblem(text: string): Promise<string | undefined> {
  return (await import("@hostwright/kubeadm")).manifestProblem(text);
}

/** Why an inventory is not in force, a line for each cause. */
export function problemsOf(inventory: Exclude<Inventory, Loaded>): string[] {
  return inventory.kind === "invalid" ? inventory.problems.map(formatProblem) : [inventory.message];
}

/** For a command that leaves nothing behind. A Git URL is fetched into a scratch folder. */
async function withSource<T>(
  app: App,
  flags: SourceFlags,
  { location, secrets }: Omit<SourcePlace, "cacheDir">,
  work: (source: Source) => Promise<T>,
): Promise<T> {
  const local = location === "-" || (existsSync(location) && flags.ref === undefined);
  const cacheDir = local ? "" : await mkdtemp(join(tmpdir(), "hostwright-"));
  try {
    return await work(sourceFrom(app, flags, { location, cacheDir, secrets }));
  } finally {
    if (!local) await rm(cacheDir, { recursive: true, force: true });
  }
}

export async function loadOnce(
  app: App,
  flags: SourceFlags & LoaderOptions,
  location: string,
  secrets?: Secrets,
): Promise<Inventory> {
  const loader = createLoader(await app.providers(), { past: flags.past, manifestProblem });
  return withSource(app, flags, { location, secrets }, (source) => loader.load(source));
}

/** The folders under `flags.path` that are each an inventory. */
export async function overlaysIn(app: App, flags: SourceFlags & LoaderOptions, location: string): Promise<string[]> {
  const loader = createLoader(await app.providers());
  const place = { location, secrets: undefined };
  const { folders, layers } = await withSource(app, flags, place, (source) => loader.overlays(source));
  const found = new Set(folders);
  // Production may be built on staging. A layer that is no inventory by itself cannot be in use as one.
  for (const layer of layers) {
    const path = posix.join(flags.path ?? "", layer);
    if ((await loadOnce(app, { ...flags, path }, location)).kind !== "invalid") found.add(layer);
  }
  return [...found].sort();
}

/** `outer` with the inventory's own Secrets in front, for such a command. It throws if one cannot be decrypted. */
export async function secretsWith(
  app: App,
  flags: SourceFlags,
  inventory: Inventory,
  outer: Secrets,
): Promise<Secrets> {
  if (inventory.kind !== "loaded" || inventory.encrypted.length === 0) return outer;
  const secrets = new InventorySecrets(outer, flags.ageSecret, app.terminal.env);
  const opened = await secrets.open(inventory.encrypted);
  if (opened.kind === "failed") throw new Error(["the inventory cannot be used:", ...opened.problems].join("\n"));
  secrets.use(opened);
  return secrets;
}
