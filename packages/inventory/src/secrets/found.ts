import { userDataKeyPattern } from "@hostwright/core";
import { dig, isFields, type Path, textAt } from "../data.ts";
import type { Origin } from "../entry.ts";
import { fingerprint } from "../sources/source.ts";

/** A Kubernetes Secret among the documents. Its values are not kept. */
export interface FoundSecret {
  readonly origin: Origin;
  readonly name: string;
  readonly namespace: string | undefined;
  /** The first value that anybody can read. */
  readonly plain: Path | undefined;
  /** Set if SOPS encrypted it. It stays the same through a build that changes no value. */
  readonly ciphertext: string | undefined;
  /** Whether it has a key that a host may be given. */
  readonly forHosts: boolean;
}

const userDataKey = new RegExp(userDataKeyPattern);
const cipherMark = "ENC[AES256_GCM,";

/** A secretGenerator can be fed files that SOPS encrypted, which Flux decrypts before it builds. */
function isFromEncryptedFile(field: string, key: string, value: string): boolean {
  return key.startsWith("sops_") || (field === "data" && Buffer.from(value, "base64").includes(cipherMark));
}

export function secretIn(document: unknown, origin: Origin): FoundSecret | undefined {
  if (textAt(document, "kind") !== "Secret" || textAt(document, "apiVersion") !== "v1") return undefined;
  const values = ["data", "stringData"].flatMap((field) => {
    const map = dig(document, field);
    return Object.entries(isFields(map) ? map : {}).map(([key, value]) => [field, key, String(value)] as const);
  });
  const readable = values.find(
    ([field, key, value]) => value !== "" && !value.startsWith(cipherMark) && !isFromEncryptedFile(field, key, value),
  );
  const encrypted = values.some(([, , value]) => value.startsWith(cipherMark));
  return {
    origin,
    name: textAt(document, "metadata", "name") ?? "",
    namespace: textAt(document, "metadata", "namespace"),
    forHosts: values.some(([, key]) => userDataKey.test(key)),
    plain: readable?.slice(0, 2),
    ciphertext: encrypted ? fingerprint(JSON.stringify(values.sort())) : undefined,
  };
}
