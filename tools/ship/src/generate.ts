import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { generatedFiles } from "./generated-files.ts";
import { root } from "./programs.ts";

for (const [path, text] of Object.entries(await generatedFiles())) writeFileSync(join(root, path), text);
