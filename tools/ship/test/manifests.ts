import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { root } from "../src/programs.ts";

export const objectsIn = (text) => parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
export const readYaml = (path) => objectsIn(readFileSync(join(root, path), "utf8"));
