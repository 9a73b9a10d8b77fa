import { apiVersion, group, kinds, type Providers } from "@hostwright/core";
import { documentSchema } from "../validation/document-schema.ts";

/** One JSON Schema for yaml-language-server. It lets other tools' documents be, so it can cover a whole repository. */
export function editorSchema(providers: Providers): Record<string, unknown> {
  const ours = { type: "string", pattern: `^${group.replaceAll(".", "\\.")}/` };
  const when = (condition: object, then: object): object => ({ if: { type: "object", ...condition }, then });
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Hostwright inventory",
    ...when(
      { required: ["apiVersion"], properties: { apiVersion: ours } },
      {
        type: "object",
        required: ["kind"],
        properties: { apiVersion: { enum: [apiVersion] }, kind: { enum: kinds } },
        allOf: kinds.map((kind) =>
          when({ required: ["kind"], properties: { kind: { const: kind } } }, documentSchema(kind, providers)),
        ),
      },
    ),
  };
}
