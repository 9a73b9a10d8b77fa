import type { Providers } from "@hostwright/core";
import { editorSchema, nameReferences } from "@hostwright/inventory";
import type { Handler } from "../cli/app.ts";

export function schemaText(providers: Providers): string {
  return `${JSON.stringify(editorSchema(providers), null, 2)}\n`;
}

export const printSchema: Handler<{ kustomize?: boolean }> = async (app, flags) => {
  app.terminal.stdout.write((flags.kustomize ? nameReferences : schemaText)(await app.providers()));
  return 0;
};
