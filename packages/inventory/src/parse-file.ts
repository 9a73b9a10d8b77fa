import { apiVersion, type Kind, kinds, namePattern, type Resource } from "@hostwright/core";
import { dig, type Fields, isFields, listAt, type Path, textAt } from "./data.ts";
import { complaintOf, type Origin, type ParsedFile } from "./entry.ts";
import { patchesNamedBy } from "./other-tools.ts";
import { isOurs } from "./validation/ownership.ts";
import type { Validator } from "./validation/validator.ts";
import { parseDocuments, type Span } from "./yaml/documents.ts";
import { decode, type Flaw, flawOfText } from "./yaml/text.ts";
import { Converter } from "./yaml/values.ts";

const nameShape = new RegExp(namePattern);
const top: Path = [];

function nameAt(document: unknown, ...path: string[]): string | undefined {
  const name = textAt(document, ...path);
  return name !== undefined && name.length <= 63 && nameShape.test(name) ? name : undefined;
}

/** Lets an invalid object be referred to, and have its name and its own references checked in the same run. */
function standIn(kind: Kind, name: string, document: Fields): Resource {
  const written = kind === "HostPool" ? dig(document, "spec", "template", "spec") : document.spec;
  const cluster = nameAt(written, "node", "cluster");
  const spec = { provider: nameAt(written, "provider") ?? "", node: cluster && { cluster } };
  return {
    apiVersion,
    kind,
    metadata: { name },
    spec: kind === "HostPool" ? { template: { spec } } : spec,
  } as Resource;
}

class FileReader {
  readonly parsed: ParsedFile = { entries: [], complaints: [], obscured: new Set(), patches: [], skipped: 0 };
  readonly #file: string;
  readonly #validator: Validator;

  constructor(file: string, validator: Validator) {
    this.#file = file;
    this.#validator = validator;
  }

  report({ offset, message }: Flaw): void {
    this.parsed.complaints.push({ file: this.#file, place: offset, message });
  }

  /** For text that cannot be read at all. */
  refuse(flaw: Flaw, text: string): void {
    this.report(flaw);
    for (const kind of kinds) if (text.includes(kind)) this.parsed.obscured.add(kind);
  }

  /** Tells whether anything in the value is ours. */
  take(value: unknown, span: Span, base: Path): boolean {
    if (value === null) return false;
    const origin = { file: this.#file, span, base };
    if (isFields(value) && value.kind === "List") return this.#takeList(value, origin);
    if (isFields(value) && isOurs(value)) this.#takeObject(value, origin);
    else if (listAt(value).some(isOurs)) this.#malformed(origin, "separate objects with ---, or put them in a List");
    else if (listAt(value, "items").some(isOurs))
      this.#malformed(origin, "its items are Hostwright's, so it needs `kind: List`");
    else {
      this.parsed.skipped++;
      for (const patch of patchesNamedBy(this.#file, value)) this.parsed.patches.push(patch);
      return false;
    }
    return true;
  }

  #malformed(origin: Origin, message: string): void {
    this.parsed.complaints.push(complaintOf(origin, { path: [], message }));
    for (const kind of kinds) this.parsed.obscured.add(kind);
  }

  #takeList(list: Fields, origin: Origin): boolean {
    const { items: _items, ...rest } = list;
    if (isOurs(list.items) || Object.values(rest).some((value) => listAt(value).some(isOurs))) {
      this.#malformed(origin, "a List keeps its objects in a list named items");
    }
    return listAt(list, "items")
      .map((item, index) => this.take(item, origin.span, [...origin.base, "items", index]))
      .includes(true);
  }

  #takeObject(document: Fields, origin: Origin): void {
    const { entries, complaints, obscured } = this.parsed;
    const result = this.#validator.validate(document, this.#file);
    if (result.kind === "valid") {
      entries.push({ file: origin.file, span: origin.span, base: origin.base, resource: result.resource, valid: true });
      return;
    }
    for (const problem of result.problems) complaints.push(complaintOf(origin, problem));
    const name = nameAt(document, "metadata", "name");
    if (result.meant && name)
      entries.push({ ...origin, resource: standIn(result.meant, name, document), valid: false });
    else for (const kind of result.meant ? [result.meant] : kinds) obscured.add(kind);
  }
}

/** Makes every check that needs only this file. It yields after each document, so that the caller can pause. */
export function* parseFile(file: string, bytes: Buffer, validator: Validator): Generator<void, ParsedFile> {
  const reader = new FileReader(file, validator);
  const text = decode(bytes);
  const flaw = flawOfText(bytes, text);
  if (flaw) {
    reader.refuse(flaw, text.replaceAll("\0", ""));
    return reader.parsed;
  }
  const converter = new Converter(text.length);
  for (const parsed of parseDocuments(text)) {
    const { span } = parsed;
    const converted = parsed.kind === "flawed" ? parsed : converter.convert(parsed.document.contents);
    if (converted.kind === "flawed") reader.refuse(converted.flaw, text.slice(span.start, span.end));
    else if (reader.take(converted.value, span, top)) for (const oddity of converted.oddities) reader.report(oddity);
    yield;
  }
  return reader.parsed;
}
