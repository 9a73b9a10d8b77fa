import { isUtf8 } from "node:buffer";
import type { Secret } from "./contract/secrets.ts";

/** No real key has a colon, and whatever reads a key as text finds none. */
const binarySuffix = ":base64";

/** A value that is not UTF-8 text is kept in base64, under a key of its own. */
export function secretFrom(entries: readonly (readonly [key: string, bytes: Buffer])[]): Secret {
  return Object.fromEntries(
    entries.map(([key, bytes]) =>
      isUtf8(bytes) ? [key, bytes.toString()] : [key + binarySuffix, bytes.toString("base64")],
    ),
  );
}

/** The bytes of one key, text or not. */
export function secretBytes(secret: Secret | undefined, key: string): Buffer | undefined {
  const text = secret?.[key];
  if (text !== undefined) return Buffer.from(text);
  const binary = secret?.[key + binarySuffix];
  return binary === undefined ? undefined : Buffer.from(binary, "base64");
}

/** The reverse of `secretFrom`. */
export function secretEntries(secret: Secret): [key: string, bytes: Buffer][] {
  return Object.entries(secret).map(([key, value]) =>
    key.endsWith(binarySuffix)
      ? [key.slice(0, -binarySuffix.length), Buffer.from(value, "base64")]
      : [key, Buffer.from(value)],
  );
}
