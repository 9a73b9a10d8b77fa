import { collect, type Text } from "./sources/text.ts";

/** The documents of any tool's YAML, read as an inventory's are. An error says where, and quotes nothing. */
export async function readDocuments(input: Text): Promise<unknown[]> {
  const [bytes, { valuesOf }] = await Promise.all([collect(input), import("./yaml/read.ts")]);
  return valuesOf(bytes);
}
