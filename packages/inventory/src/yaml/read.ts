import { group } from "@hostwright/core";
import { parseDocuments, type Span } from "./documents.ts";
import { Positions } from "./positions.ts";
import { decode, type Flaw, flawOfText, withLikelyCause } from "./text.ts";
import { Converter } from "./values.ts";

export type Scanned =
  | { readonly kind: "value"; readonly span: Span; readonly value: unknown; readonly oddities: readonly Flaw[] }
  /** `text` is the part of the file that the flaw makes unreadable. */
  | { readonly kind: "flawed"; readonly flaw: Flaw; readonly text: string };

/** A file's documents as plain data, one at a time. */
export function* scan(bytes: Buffer): Generator<Scanned> {
  const text = decode(bytes);
  const flaw = flawOfText(bytes, text);
  if (flaw) {
    yield { kind: "flawed", flaw, text: text.replaceAll("\0", "") };
    return;
  }
  const converter = new Converter(text.length);
  for (const parsed of parseDocuments(text)) {
    const { span } = parsed;
    const result = parsed.kind === "flawed" ? parsed : converter.convert(parsed.document.contents);
    const own = (): string => text.slice(span.start, span.end);
    if (result.kind === "flawed") {
      yield { kind: "flawed", flaw: withLikelyCause(result.flaw, text), text: own() };
      continue;
    }
    const { value, oddities } = result;
    const garbling = oddities.find(({ garbles }) => garbles);
    if (garbling && own().includes(group)) yield { kind: "flawed", flaw: garbling, text: own() };
    else yield { kind: "value", span, value, oddities };
  }
}

/** It throws at the first flaw. */
export function valuesOf(bytes: Buffer): unknown[] {
  return Array.from(scan(bytes), (found) => {
    if (found.kind === "value") return found.value;
    const { line, column } = new Positions(decode(bytes)).of(found.flaw.offset);
    throw new Error(`line ${line}, column ${column}: ${found.flaw.message}`);
  });
}
