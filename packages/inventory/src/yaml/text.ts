import { isUtf8 } from "node:buffer";

/** Something wrong with the YAML itself. Its message never quotes the file, which may be another tool's secret. */
export interface Flaw {
  readonly offset: number;
  readonly message: string;
  /** It changes what its whole document means, so the document's other errors only follow from it. */
  readonly garbles?: boolean;
}

/** Byte-order marks are dropped on every line, since `cat` leaves them in the middle of its output. */
export function decode(bytes: Buffer): string {
  return bytes
    .toString()
    .replace(/\r\n?/g, "\n")
    .replace(/^\uFEFF/gm, "");
}

const notUtf8 = "this is not UTF-8 text; save the file as UTF-8";

/** Each of these could pass for valid YAML that holds no hosts. */
const refusals: readonly (readonly [RegExp, string])[] = [
  [/\0/, notUtf8],
  [/^(<{7}|>{7})( |$)/m, "this is a Git conflict marker; finish the merge"],
  [/^version https:\/\/git-lfs\./, "this is a Git LFS pointer, which is not followed; commit the file itself"],
];

export function flawOfText(bytes: Buffer, text: string): Flaw | undefined {
  if (!isUtf8(bytes)) return { offset: text.indexOf("\uFFFD"), message: notUtf8 };
  for (const [pattern, message] of refusals) {
    const offset = text.search(pattern);
    if (offset >= 0) return { offset, message };
  }
  return undefined;
}

/** What word processors and web pages put where YAML needs a space: after a key or a dash, or as indentation. */
const falseSpace = /(?<=^ *|^ *-|:)[\u00a0\u2000-\u200a\u202f\u3000]/m;
const beyondAscii = /\P{ASCII}/u;

/** @param start Where the text is in its file. */
export function falseSpaceIn(text: string, start: number): Flaw | undefined {
  const found = beyondAscii.test(text) ? text.search(falseSpace) : -1;
  if (found < 0) return undefined;
  const code = text.charCodeAt(found).toString(16).toUpperCase().padStart(4, "0");
  const what = code === "00A0" || code === "202F" ? "a no-break space" : "a special space";
  return {
    offset: start + found,
    message: `${what} (U+${code}) is here, where YAML needs an ordinary one; type it again`,
    garbles: true,
  };
}

/** YAML reads such a space as part of a word, so the flaw that it causes, on that line or beside it, misleads. */
export function withLikelyCause(flaw: Flaw, text: string): Flaw {
  const ownLine = text.lastIndexOf("\n", flaw.offset - 1);
  const start = text.lastIndexOf("\n", ownLine - 1) + 1;
  const [nearby = ""] = /.*\n?.*\n?.*/.exec(text.slice(start, flaw.offset + 2000)) ?? [];
  return falseSpaceIn(nearby, start) ?? flaw;
}
