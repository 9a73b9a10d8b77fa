import { type Failure, fail, fault, ok, type Result } from "@hostwright/errors";
import { parseDocument } from "yaml";

export type Mapping = Readonly<Record<string, unknown>>;

const longestFile = 1024 * 1024;

export function unusable(message: string): Failure {
  return fail(fault("Credentials", "read secret", message));
}

export function isMapping(value: unknown): value is Mapping {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * The entries under `clouds`. Scalars stay text, so an id such as 0123 or 12e45 is kept as written. The parser's own
 * messages quote the file, which holds a password, so only their code and position are passed on.
 */
export function cloudsIn(file: string, text: string): Result<Map<string, Mapping>> {
  if (text.length > longestFile) return unusable(`${file} is larger than 1 MiB`);
  const document = parseDocument(text, {
    schema: "failsafe",
    customTags: ["null"],
    merge: true,
    uniqueKeys: false,
    logLevel: "error",
  });
  const problem = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (problem) {
    const at = problem.linePos?.[0];
    const what = problem.code.toLowerCase().replaceAll("_", " ");
    return unusable(`${file} is not valid YAML${at ? ` at line ${at.line}, column ${at.col}` : ""} (${what})`);
  }
  let root: unknown;
  try {
    root = document.toJS();
  } catch {
    return unusable(`${file} has an alias that cannot be resolved; put a value that starts with * in quotes`);
  }
  if (!isMapping(root) || !isMapping(root.clouds)) return unusable(`${file} has no "clouds" section`);
  return ok(new Map(Object.entries(root.clouds).filter((entry): entry is [string, Mapping] => isMapping(entry[1]))));
}
