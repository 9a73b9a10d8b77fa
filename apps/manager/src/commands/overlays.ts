import { existsSync } from "node:fs";
import { createLoader } from "@hostwright/inventory";
import type { Handler } from "../cli/app.ts";
import { printable } from "../cli/style.ts";
import { sourceFrom } from "../runtime/source.ts";

export const printOverlays: Handler<object, [string]> = async (app, _flags, location) => {
  if (!existsSync(location)) throw new Error(`there is no folder ${printable(location)}`);
  const source = sourceFrom(app, {}, { location, cacheDir: "", secrets: undefined });
  for (const folder of await createLoader(await app.providers()).overlays(source))
    app.terminal.stdout.write(`${printable(folder)}\n`);
  return 0;
};
