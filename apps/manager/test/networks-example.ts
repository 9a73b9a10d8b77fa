import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { root } from "./command.ts";

/** The objects of examples/networks, with the pool last. */
export const exampleDocuments = () =>
  ["provider", "network", "web"].flatMap((file) =>
    parseAllDocuments(readFileSync(join(root, "examples/networks", `${file}.yaml`), "utf8")).map((it) => it.toJS()),
  );
