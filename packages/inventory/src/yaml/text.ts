import { isUtf8 } from "node:buffer";

/** Something wrong with the YAML itself. Its message never quotes the file, which may be another tool's secret. */
export interface Flaw {
  readonly offset: number;
  readonly message: string;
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
