import { isUtf8 } from "node:buffer";
import { isGzip, minute, type Secret, secretFrom } from "@hostwright/core";
import { isMap, isSeq, parseAllDocuments, type YAMLMap } from "yaml";
import { dig, isFields, listAt, textAt } from "../data.ts";
import { MissingProgram, Refused, run, type Variables } from "../programs.ts";
import { withScratch } from "../scratch.ts";
import { valuesOf } from "../yaml/read.ts";
import { secretIn } from "./found.ts";

/** The others name key services, which SOPS would call at an address of the file's choosing. */
const keptMetadata =
  /^(age|key_groups|shamir_threshold|lastmodified|mac|mac_only_encrypted|version|(un)?encrypted_\w+)$/;
const nowhere = { file: "", span: { start: 0, end: 0 }, base: [] };

/** Its own words are long, and may quote the file. */
const causes: readonly (readonly [RegExp, string])[] = [
  [/failed to parse|malformed secret key|unknown identity/i, "the age secret's `key` is not an age private key"],
  [/data key/i, "it is not encrypted for this age key; add the recipient, and run `sops updatekeys`"],
  [/MAC|authentication failed|does not match sops/, "it was changed after it was encrypted; edit it only with sops"],
  [/metadata not found/, "it lacks the `sops` section; give the file as sops wrote it"],
];

function keepOnlyAge(metadata: YAMLMap): void {
  metadata.items = metadata.items.filter(({ key }) => keptMetadata.test(String(key)));
  const groups = metadata.get("key_groups");
  const items = isSeq(groups) ? groups.items : [];
  if (!isSeq(groups) || !items.every(isMap)) metadata.delete("key_groups");
  else for (const group of items) keepOnlyAge(group);
}

function forAgeAlone(text: string): string {
  const documents = parseAllDocuments(text, { schema: "core" });
  for (const document of documents) {
    const metadata = document.get("sops");
    if (!isMap(metadata) || !isMap(document.contents) || document.has("<<")) throw new Refused("metadata not found");
    keepOnlyAge(metadata);
  }
  return documents.map((document) => document.toString({ lineWidth: 0, directives: true })).join("");
}

function objectsIn(text: Buffer): unknown[] {
  return valuesOf(text).flatMap((value) => (textAt(value, "kind") === "List" ? listAt(value, "items") : [value]));
}

function entriesAt(document: unknown, field: string): [string, Buffer][] {
  const map = dig(document, field);
  return Object.entries(isFields(map) ? map : {}).map(([key, value]) => {
    if (typeof value !== "string") throw new Error(`${field}.${key} is not text; quote it`);
    if (field === "stringData") return [key, Buffer.from(value)];
    if (!/^[A-Za-z0-9+/=\s]*$/.test(value)) throw new Error(`data.${key} is not base64; put text under stringData`);
    const bytes = Buffer.from(value, "base64");
    if (!isUtf8(bytes) && !isGzip(bytes)) throw new Error(`data.${key} is not UTF-8 text or gzip`);
    return [key, bytes];
  });
}

async function runSops(text: string, key: string, { PATH }: Variables): Promise<Buffer> {
  try {
    return await withScratch((scratch) => {
      // With a home of its own it finds no key but the one that it is given.
      const cwd = scratch.folder();
      const env = { PATH, HOME: cwd, SOPS_AGE_KEY_FILE: scratch.file(key) };
      const flags = ["--config", "/dev/null", "--decrypt", "--input-type", "yaml", "--output-type", "yaml"];
      return run("sops", [...flags, scratch.file(forAgeAlone(text))], { cwd, env, timeoutMs: minute });
    });
  } catch (error) {
    if (error instanceof MissingProgram) throw new Error("sops is not installed");
    if (!(error instanceof Refused)) throw error;
    const [, cause] = causes.find(([pattern]) => pattern.test(error.message)) ?? [];
    throw new Error(cause ?? "sops refuses it; `sops --decrypt` will say why");
  }
}

/** Gives a reader of the file's Secrets, each by its `ciphertext`. SOPS checks that the file is as it wrote it. */
export async function decryptFile(text: string, key: string, env: Variables): Promise<(ciphertext: string) => Secret> {
  const decrypted = objectsIn(await runSops(text, key, env));
  const order = objectsIn(Buffer.from(text)).map((object) => secretIn(object, nowhere)?.ciphertext);
  return (ciphertext) => {
    const document = decrypted[order.indexOf(ciphertext)];
    return secretFrom([...entriesAt(document, "data"), ...entriesAt(document, "stringData")]);
  };
}
