import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from "yaml";
import { isFields } from "../data.ts";
import { aliasGrowth, deepestNesting, largestFile } from "../limits.ts";
import { quote } from "../problem.ts";
import { tooDeep } from "./documents.ts";
import { type Flaw, falseSpaceIn } from "./text.ts";

export type Converted =
  | {
      readonly kind: "value";
      /** JSON data in which aliased parts are shared. As in Kubernetes, a field that is null is left out. */
      readonly value: unknown;
      /** Errors in a document of ours, which they may quote. In another tool's they are that tool's business. */
      readonly oddities: readonly Flaw[];
    }
  | { readonly kind: "flawed"; readonly flaw: Flaw };

interface Anchored {
  readonly value: unknown;
  readonly weight: number;
  readonly height: number;
}

/** Roughly the bytes that a value takes besides its text. */
const nodeWeight = 16;
const plainTag = /^(!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge))$/;

class Refusal extends Error {
  readonly offset: number;

  constructor(node: ParsedNode, message: string) {
    super(message);
    this.offset = node.range[0];
  }
}

export function isMergeKey(key: unknown): boolean {
  return isScalar(key) && key.type === "PLAIN" && key.source === "<<";
}

/** Why a number would not reach a provider as it was written. */
function numberTrouble(value: number, written: string): string | undefined {
  if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return "is read as a number, which cannot hold it; quote it";
  if (/^[-+]?0\d+$/.test(written))
    return "is read as a number, by some tools in octal; quote it, or drop the leading 0";
  return undefined;
}

/**
 * Turns the documents of one file into plain data. The library's `toJS` takes quadratic time over aliases and
 * limits how often one is used, whereas a list of hosts may well use one anchor ten thousand times.
 */
export class Converter {
  #aliasBudget: number;
  #anchors = new Map<string, Anchored>();
  #oddities: Flaw[] = [];
  #weight = 0;
  #deepest = 0;

  constructor(fileLength: number) {
    this.#aliasBudget = Math.min(fileLength * aliasGrowth, largestFile);
  }

  convert(root: ParsedNode | null): Converted {
    this.#anchors = new Map();
    this.#oddities = [];
    try {
      return { kind: "value", value: this.#node(root, 0), oddities: this.#oddities };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { kind: "flawed", flaw: { offset: error.offset, message: error.message } };
    }
  }

  #odd(node: ParsedNode, message: string): void {
    this.#oddities.push({ offset: node.range[0], message });
  }

  #node(node: ParsedNode | null, depth: number): unknown {
    if (node === null) return null;
    if (isAlias(node)) return this.#alias(node, depth);
    if (node.tag && !plainTag.test(node.tag))
      this.#odd(node, "YAML tags are not read; quote a value that starts with !");
    if (!node.anchor) return this.#content(node, depth);
    const [weight, deepest] = [this.#weight, this.#deepest];
    this.#anchors.delete(node.anchor);
    this.#deepest = depth;
    const value = this.#content(node, depth);
    this.#anchors.set(node.anchor, { value, weight: this.#weight - weight, height: this.#deepest - depth });
    this.#deepest = Math.max(this.#deepest, deepest);
    return value;
  }

  #alias(node: Alias.Parsed, depth: number): unknown {
    const anchored = this.#anchors.get(node.source);
    if (!anchored)
      throw new Refusal(node, "this alias has no finished anchor before it; anchors do not reach past ---");
    if (anchored.weight > this.#aliasBudget) throw new Refusal(node, "aliases expand this file past the limit");
    if (depth + anchored.height > deepestNesting) throw new Refusal(node, tooDeep);
    this.#aliasBudget -= anchored.weight;
    this.#weight += anchored.weight;
    this.#deepest = Math.max(this.#deepest, depth + anchored.height);
    return anchored.value;
  }

  #content(node: Exclude<ParsedNode, Alias.Parsed>, depth: number): unknown {
    this.#weight += nodeWeight;
    this.#deepest = Math.max(this.#deepest, depth);
    if (isScalar(node)) return this.#scalar(node);
    if (isMap(node)) return this.#map(node, depth + 1);
    return node.items.map((item) => this.#node(item, depth + 1));
  }

  #scalar(node: Scalar.Parsed): unknown {
    this.#weight += node.source.length;
    this.#checkSpaces(node);
    const trouble = typeof node.value === "number" && numberTrouble(node.value, node.source);
    if (!trouble) return node.value;
    this.#odd(node, `${quote(node.source)} ${trouble}`);
    return node.source;
  }

  /** Such a space can leave YAML that is valid and means something else. In quotes it is meant. */
  #checkSpaces({ type, source, range }: Scalar.Parsed): void {
    const found = type === "PLAIN" ? falseSpaceIn(source, range[0]) : undefined;
    if (found) this.#oddities.push(found);
  }

  /** A key is its text as written, even where it looks like a number. */
  #key(node: ParsedNode, depth: number): string | undefined {
    const value = isScalar(node) && !node.anchor ? node.source : this.#node(node, depth);
    if (isScalar(node) && !node.anchor) this.#checkSpaces(node);
    if (value === "__proto__") this.#odd(node, "__proto__ cannot be a key");
    else if (typeof value === "object") this.#odd(node, "a key must be text; quote a value that starts with { or [");
    else return String(value);
    return undefined;
  }

  #map(node: YAMLMap.Parsed, depth: number): Record<string, unknown> {
    const fields: Record<string, unknown> = {};
    const written = new Set<string>();
    const merged: [ParsedNode, unknown][] = [];
    for (const pair of node.items) {
      const key = this.#key(pair.key, depth);
      const value = this.#node(pair.value, depth);
      if (key === undefined) continue;
      this.#weight += key.length;
      if (isMergeKey(pair.key)) {
        for (const source of Array.isArray(value) ? value : [value]) merged.push([pair.key, source]);
        continue;
      }
      if (written.has(key)) {
        throw new Refusal(pair.key, `duplicate key${depth === 1 ? "; is a --- missing between two documents?" : ""}`);
      }
      written.add(key);
      if (value !== null) fields[key] = value;
    }
    for (const [at, source] of merged) mergeInto(fields, written, at, source);
    return fields;
  }
}

function mergeInto(fields: Record<string, unknown>, written: Set<string>, at: ParsedNode, source: unknown): void {
  if (!isFields(source)) throw new Refusal(at, "<< takes a map, or a list of maps");
  for (const [key, value] of Object.entries(source)) {
    if (!written.has(key)) fields[key] = value;
    written.add(key);
  }
}
