import { Document, Scalar, visit } from "yaml";
import { spellOutControls } from "./style.ts";

/** kubectl reads YAML 1.1, where a bare `no` is a boolean. */
export function yamlOf(value: unknown): string {
  const document = new Document(value, { aliasDuplicateObjects: false, compat: "yaml-1.1" });
  visit(document, {
    Scalar(_key, node) {
      // The output spells controls out, and only between double quotes does that keep their meaning.
      if (typeof node.value === "string" && spellOutControls(node.value) !== node.value)
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0 });
}
