import type { ParsedRequest } from "./facts.ts";
import { quote } from "./finding.ts";

const begin = "-----BEGIN CERTIFICATE REQUEST-----";
const end = "-----END CERTIFICATE REQUEST-----";
// Nothing may surround the block: the signer must not be able to read another one than we did.
const onlyBlock = new RegExp(`^${begin}\\r?\\n([A-Za-z0-9+/\\r\\n]+(?:=[=\\r\\n]*)?)${end}$`);
const longestPem = 64 * 1024;

let pkcs10: Promise<typeof import("./pkcs10.ts")> | undefined;

/** Loaded late, so that programs which read no request start faster. */
export function loadPkcs10(): Promise<typeof import("./pkcs10.ts")> {
  pkcs10 ??= import("./pkcs10.ts");
  return pkcs10;
}

function unreadable(reason: string): ParsedRequest {
  return { kind: "unreadable", reason };
}

/** Reads a PEM certificate request and checks its signature. No input makes it reject. */
export async function parseRequest(pem: string): Promise<ParsedRequest> {
  if (pem.length > longestPem) return unreadable(`the request has ${pem.length} bytes; the limit is ${longestPem}`);
  const body = onlyBlock.exec(pem.trim())?.[1];
  if (!body) return unreadable("the request is not exactly one PEM block of type CERTIFICATE REQUEST");
  const { decodeRequest } = await loadPkcs10();
  try {
    return { kind: "readable", claims: decodeRequest(Buffer.from(body, "base64")) };
  } catch (error) {
    return unreadable(`the PEM block is not a PKCS #10 request: ${quote(String(error))}`);
  }
}

export function toPem(der: Uint8Array): string {
  return `${begin}\n${Buffer.from(der)
    .toString("base64")
    .replace(/.{1,64}/g, "$&\n")}${end}\n`;
}
