import { existsSync } from "node:fs";
import { createLoader } from "@hostwright/inventory";
import type { Handler } from "../cli/app.ts";
import { printable } from "../cli/style.ts";
import { loadOnce, sourceFrom } from "../runtime/source.ts";

export const printOverlays: Handler<object, [string]> = async (app, _flags, location) => {
  if (!existsSync(location)) throw new Error(`there is no folder ${printable(location)}`);
  const source = sourceFrom(app, {}, { location, cacheDir: "", secrets: undefined });
  const { folders, layers } = await createLoader(await app.providers()).overlays(source);
  const found = new Set(folders);
  // Production may be built on staging. A layer that is no inventory by itself cannot be in use as one.
  for (const path of layers) if ((await loadOnce(app, { path }, location)).kind !== "invalid") found.add(path);
  for (const folder of [...found].sort()) app.terminal.stdout.write(`${printable(folder)}\n`);
  return 0;
};
