import { apiVersion, type Kind, kinds, namePattern, type Resource } from "@hostwright/core";
import { configMapIn } from "./config-maps.ts";
import { dig, type Fields, isFields, listAt, type Path, textAt } from "./data.ts";
import { complaintOf, type Origin, type ParsedFile } from "./entry.ts";
import { secretIn } from "./secrets/found.ts";
import { isBlank } from "./sources/text.ts";
import { isOurs } from "./validation/ownership.ts";
import type { Validator } from "./validation/validator.ts";
import { scan } from "./yaml/read.ts";
import type { Flaw } from "./yaml/text.ts";

const nameShape = new RegExp(namePattern);
const top: Path = [];

function nameAt(document: unknown, ...path: string[]): string | undefined {
  const name = textAt(document, ...path);
  return name !== undefined && name.length <= 63 && nameShape.test(name) ? name : undefined;
}

/** The required fields, which the checks rely on. */
const emptySpecs: Partial<Record<Kind, object>> = {
  HostAddressPool: { ranges: [], prefix: 0 },
  HostNetwork: { cidr: "" },
  HostFirewall: { rules: [] },
  HostLoadBalancer: { ports: [] },
};

/** Lets an invalid object be referred to, and have its name and its own references checked in the same run. */
function standIn(kind: Kind, name: string, document: Fields): Resource {
  const written = kind === "HostPool" ? dig(document, "spec", "template", "spec") : document.spec;
  const cluster = nameAt(written, "node", "cluster");
  const spec = { ...emptySpecs[kind], provider: nameAt(written, "provider") ?? "", node: cluster && { cluster } };
  return {
    apiVersion,
    kind,
    metadata: { name },
    spec: kind === "HostPool" ? { template: { spec } } : spec,
  } as Resource;
}

export class FileReader {
  readonly parsed: ParsedFile = {
    entries: [],
    complaints: [],
    obscured: new Set(),
    secrets: [],
    configMaps: [],
    blank: false,
    skipped: 0,
  };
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
  take(value: unknown, origin: Origin): boolean {
    if (value === null) return false;
    if (isFields(value) && value.kind === "List") return this.#takeList(value, origin);
    if (isFields(value) && isOurs(value)) this.#takeObject(value, origin);
    else if (listAt(value).some(isOurs)) this.#malformed(origin, "separate objects with ---, or put them in a List");
    else if (listAt(value, "items").some(isOurs))
      this.#malformed(origin, "its items are Hostwright's, so it needs `kind: List`");
    else {
      this.parsed.skipped++;
      const secret = secretIn(value, origin);
      if (secret) this.parsed.secrets.push(secret);
      const configMap = configMapIn(value, origin);
      if (configMap) this.parsed.configMaps.push(configMap);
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
      .map((item, index) => this.take(item, { ...origin, base: [...origin.base, "items", index] }))
      .includes(true);
  }

  #takeObject(document: Fields, origin: Origin): void {
    const { entries, complaints, obscured } = this.parsed;
    const result = this.#validator.validate(document, origin.file);
    if (result.kind === "valid") {
      const { file, span, base, patchOf } = origin;
      entries.push({ file, span, base, patchOf, resource: result.resource, valid: true });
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
  reader.parsed.blank = isBlank(bytes);
  for (const found of scan(bytes)) {
    if (found.kind === "flawed") reader.refuse(found.flaw, found.text);
    else if (reader.take(found.value, { file, span: found.span, base: top }))
      for (const oddity of found.oddities) reader.report(oddity);
    yield;
  }
  return reader.parsed;
}
