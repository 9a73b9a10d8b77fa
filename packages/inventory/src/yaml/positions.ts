import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  visit,
  type YAMLMap,
} from "yaml";
import type { Path } from "../data.ts";
import { parseDocuments, type Span } from "./documents.ts";
import { isMergeKey } from "./values.ts";

export interface FieldPlace {
  readonly span: Span;
  readonly path: Path;
  /** The fault is in the field's name and not in its value. */
  readonly onKey?: boolean;
}

/** An offset in the file, or a field whose offset is found only when it has to be shown. */
export type Place = number | FieldPlace;

class DocumentIndex {
  readonly #root: unknown;
  readonly #targets = new Map<unknown, unknown>();
  readonly #pairs = new Map<YAMLMap, Map<string, Pair>>();

  constructor(document: Document.Parsed) {
    this.#root = document.contents;
    const anchors = new Map<string, unknown>();
    visit(document, {
      Node: (_key, node) => {
        if (isAlias(node)) this.#targets.set(node, anchors.get(node.source));
        else if (node.anchor) anchors.set(node.anchor, node);
      },
    });
  }

  /** Of the field, or of the nearest one above it that was written. */
  offsetOf({ path, onKey }: FieldPlace): number {
    let node = this.#root;
    let shown = node;
    for (const step of path) {
      const parent = this.#follow(node);
      const pair = isMap(parent) ? this.#pairsOf(parent).get(String(step)) : undefined;
      node = isSeq(parent) ? parent.items[Number(step)] : pair?.value;
      if (!node) break;
      shown = pair && (onKey || !isScalar(node) || node.value === null) ? pair.key : node;
    }
    return (isNode(shown) && shown.range?.[0]) || 0;
  }

  #follow(node: unknown): unknown {
    return this.#targets.get(node) ?? node;
  }

  #pairsOf(map: YAMLMap): Map<string, Pair> {
    const known = this.#pairs.get(map);
    if (known) return known;
    const merged = map.items
      .filter(({ key }) => isMergeKey(key))
      .map(({ value }) => this.#follow(value))
      .flatMap((value) => (isSeq(value) ? value.items.map((item) => this.#follow(item)) : [value]))
      .filter((source) => isMap(source))
      .reverse()
      .flatMap((source) => [...this.#pairsOf(source)]);
    const own = map.items.flatMap((pair) => (isScalar(pair.key) ? [[pair.key.source ?? "", pair] as const] : []));
    const pairs = new Map([...merged, ...own]);
    this.#pairs.set(map, pairs);
    return pairs;
  }
}

/** Lines and columns in one file. It keeps one document parsed, so ask in the order of the documents. */
export class Positions {
  readonly #text: string;
  readonly #lines = new LineCounter();
  #current: { readonly span: Span; readonly index: DocumentIndex | undefined } | undefined;

  constructor(text: string) {
    this.#text = text;
    this.#lines.addNewLine(0);
    for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) this.#lines.addNewLine(end + 1);
  }

  of(place: Place): { line: number; column: number } {
    const { line, col } = this.#lines.linePos(typeof place === "number" ? place : this.#offsetOf(place));
    return { line, column: col };
  }

  #offsetOf(place: FieldPlace): number {
    const { span } = place;
    if (this.#current?.span !== span) {
      const [parsed] = parseDocuments(this.#text.slice(span.start, span.end));
      this.#current = { span, index: parsed?.kind === "document" ? new DocumentIndex(parsed.document) : undefined };
    }
    return span.start + (this.#current.index?.offsetOf(place) ?? 0);
  }
}
