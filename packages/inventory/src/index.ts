export { editorSchema } from "./describe/editor-schema.ts";
export { referenceMarkdown } from "./describe/reference.ts";
export { createLoader, type Inventory, type Loader } from "./loader.ts";
export { formatProblem, type InventoryProblem } from "./problem.ts";
export { readDocuments } from "./read-documents.ts";
export { openSource, type SourceOptions } from "./sources/open-source.ts";
export type { Snapshot, Source, SourceFile } from "./sources/source.ts";
export { textSource } from "./sources/text.ts";
export { suggestion } from "./validation/nearest.ts";
