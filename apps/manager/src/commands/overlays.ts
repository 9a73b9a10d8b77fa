import { existsSync } from "node:fs";
import type { Handler } from "../cli/app.ts";
import { printable } from "../cli/style.ts";
import { overlaysIn } from "../runtime/source.ts";

export const printOverlays: Handler<object, [string]> = async (app, _flags, location) => {
  if (!existsSync(location)) throw new Error(`there is no folder ${printable(location)}`);
  for (const folder of await overlaysIn(app, {}, location)) app.terminal.stdout.write(`${printable(folder)}\n`);
  return 0;
};
