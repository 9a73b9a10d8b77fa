import type { Providers } from "@hostwright/core";
import { editorSchema } from "@hostwright/inventory";
import type { Handler } from "../cli/app.ts";

export function schemaText(providers: Providers): string {
  return `${JSON.stringify(editorSchema(providers), null, 2)}\n`;
}

export const printSchema: Handler<object> = async (app) => {
  app.terminal.stdout.write(schemaText(await app.providers()));
  return 0;
};
