import { largestFile, tooLarge } from "../limits.ts";
import { fingerprint, type Snapshot, type Source } from "./source.ts";

export type Text = string | AsyncIterable<Uint8Array | string>;

export async function collect(text: Text): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of typeof text === "string" ? [text] : text) {
    const bytes = Buffer.from(chunk);
    size += bytes.length;
    if (size > largestFile) throw new Error(`the text is ${tooLarge}`);
    chunks.push(bytes);
  }
  return Buffer.concat(chunks);
}

export function isBlank(bytes: Buffer): boolean {
  return bytes.every((byte) => byte <= 0x20);
}

async function snapshotOf(name: string, text: Text): Promise<Snapshot> {
  const bytes = await collect(text);
  // This is what a failed command at the other end of a pipe leaves.
  if (isBlank(bytes)) throw new Error("it is empty");
  const version = fingerprint(bytes);
  const files = [{ path: name, version, size: bytes.length }];
  return { revision: version, files, refused: [], read: (wanted) => wanted.map((file) => [file, bytes]) };
}

/** One file's worth of YAML, such as the output of `kustomize build`. A stream is read once, on first use. */
export function textSource(text: Text, name = "<stdin>"): Source {
  let snapshot: Promise<Snapshot> | undefined;
  return { description: name, snapshot: () => (snapshot ??= snapshotOf(name, text)) };
}
