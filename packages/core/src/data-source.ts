import { isUtf8 } from "node:buffer";
import { gunzipSync } from "node:zlib";
import type { BootData } from "./contract/session.ts";
import type { Resource } from "./resources.ts";
import type { DataSource, HostSpec } from "./schema/host.ts";

export const dataFields = ["userData", "networkData"] as const;

export type Unpacked =
  | { readonly kind: "text"; readonly text: string; readonly gzipped?: Buffer }
  /** The message goes on from the name of what was read. */
  | { readonly kind: "invalid"; readonly message: string };

const largestUnpackedMiB = 8;

export function isGzip(bytes: Buffer): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

function gunzip(gzipped: Buffer): Unpacked {
  try {
    const bytes = gunzipSync(gzipped, { maxOutputLength: largestUnpackedMiB * 2 ** 20 });
    if (isUtf8(bytes)) return { kind: "text", text: bytes.toString(), gzipped };
    return { kind: "invalid", message: "is gzip of something other than UTF-8 text" };
  } catch {
    return { kind: "invalid", message: `is gzip that is cut off, damaged, or over ${largestUnpackedMiB} MiB unpacked` };
  }
}

/** Boot data as a file holds it. */
export function unpack(bytes: Buffer): Unpacked {
  if (isGzip(bytes)) return gunzip(bytes);
  if (!isUtf8(bytes)) return { kind: "invalid", message: "is neither UTF-8 text nor gzip" };
  // As YAML does for inline text: cloud-init and shells trip over both.
  return {
    kind: "text",
    text: bytes
      .toString()
      .replace(/^\uFEFF/, "")
      .replaceAll("\r\n", "\n"),
  };
}

/** The data that is in the spec itself, if any is. */
export function unpackWritten({ inline, gzipBase64 }: DataSource = {}): Unpacked | undefined {
  if (inline !== undefined) return { kind: "text", text: inline };
  return gzipBase64 === undefined ? undefined : gunzip(Buffer.from(gzipBase64, "base64"));
}

export function writtenText(source: DataSource | undefined): string | undefined {
  const written = unpackWritten(source);
  return written?.kind === "text" ? written.text : undefined;
}

/** The user data that is in the spec itself, for a provider's `check`. */
export function writtenUserData({ userData }: HostSpec): BootData {
  const written = unpackWritten(userData);
  return written?.kind === "text" ? { userData: written.text, gzippedUserData: written.gzipped } : {};
}

/** The reverse of `unpackWritten`. */
export function asDataSource(text: string, gzipped?: Buffer): DataSource {
  return gzipped ? { gzipBase64: gzipped.toString("base64") } : { inline: text };
}

/** A Host's spec, or a pool's template. */
export function hostSpecOf(resource: Resource): HostSpec | undefined {
  if (resource.kind === "Host") return resource.spec;
  return resource.kind === "HostPool" ? resource.spec.template.spec : undefined;
}

/** What `join: kubeadm` would wrap for cloud-init, although it is for another program. */
const otherFormats: readonly (readonly [RegExp, string])[] = [
  [/^\s*\{/, "JSON, such as Ignition's"],
  [/^#!ipxe/, "an iPXE script"],
  [/^(?!\s*#(!|cloud-|# *template))(.*\n)*?machine:/, "a Talos configuration"],
];

/** Why `node.join` cannot be added to this user data. */
export function joinProblem({ node }: HostSpec, userData: string | undefined): string | undefined {
  const [, format] = (node?.join && userData && otherFormats.find(([pattern]) => pattern.test(userData))) || [];
  return format && `needs cloud-init, and the user data is ${format}; use the join placeholders there instead`;
}
