import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import {
  createLoader,
  formatProblem,
  type Inventory,
  openSource,
  type SourceOptions,
  textSource,
} from "../src/index.ts";
import { providers } from "./providers.ts";

export type Files = Record<string, string | Buffer | { link: string }>;

/** The spec starts on line 5. */
export function object(kind: string, name: string, spec: string): string {
  const indented = spec.replace(/^/gm, "  ");
  return `apiVersion: hostwright.dev/v1alpha1\nkind: ${kind}\nmetadata: {name: ${name}}\nspec:\n${indented}\n`;
}

export function host(name: string, more = ""): string {
  return object("Host", name, `provider: main\ncloud: {serverType: small, image: debian}\n${more}`.trim());
}

export function machine(name: string, block: string): string {
  return object("Host", name, `provider: rack\nmetal: {${block}}`);
}

export function documents(...texts: string[]): string {
  return texts.join("---\n");
}

export const accounts = documents(
  object("HostProvider", "main", "type: cloud\nfleet: prod\nsecretRef: {name: main}"),
  object("HostProvider", "rack", "type: metal\nfleet: prod\nsecretRef: {name: rack}"),
);

export function write(dir: string, files: Files): string {
  for (const [name, content] of Object.entries(files)) {
    const path = join(dir, name);
    mkdirSync(dirname(path), { recursive: true });
    if (typeof content === "object" && "link" in content) symlinkSync(content.link, path);
    else writeFileSync(path, content);
  }
  return dir;
}

export function folder(files: Files = {}): string {
  const dir = mkdtempSync(join(tmpdir(), "inventory-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return write(dir, files);
}

export function load(options: SourceOptions): Promise<Inventory> {
  return createLoader(providers).load(openSource(options));
}

const shared = createLoader(providers);

/** Loads `text`, with the two providers after it so that its own lines count from 1. */
export function loadText(text: string, after = accounts): Promise<Inventory> {
  return shared.load(textSource(after ? `${text}\n---\n${after}` : text, "f.yaml"));
}

export function loaded(inventory: Inventory): Extract<Inventory, { kind: "loaded" }> {
  if (inventory.kind !== "loaded") throw new Error(`not loaded: ${JSON.stringify(inventory)}`);
  return inventory;
}

export function hostNames(inventory: Inventory): string[] {
  return loaded(inventory)
    .resources.filter(({ kind }) => kind === "Host")
    .map(({ metadata }) => metadata.name);
}

export function problems(inventory: Inventory): string[] {
  if (inventory.kind !== "invalid") throw new Error(`not invalid: ${JSON.stringify(inventory)}`);
  return inventory.problems.map(formatProblem);
}

export function whyUnreadable(inventory: Inventory): string {
  if (inventory.kind !== "unreadable") throw new Error(`not unreadable: ${JSON.stringify(inventory)}`);
  return inventory.message;
}
