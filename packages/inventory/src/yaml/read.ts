import { parseDocuments } from "./documents.ts";
import { Positions } from "./positions.ts";
import { decode, type Flaw, flawOfText } from "./text.ts";
import { Converter } from "./values.ts";

/** It throws at the first flaw. */
export function valuesOf(bytes: Buffer): unknown[] {
  const text = decode(bytes);
  const refuse = ({ offset, message }: Flaw): never => {
    const { line, column } = new Positions(text).of(offset);
    throw new Error(`line ${line}, column ${column}: ${message}`);
  };
  const flaw = flawOfText(bytes, text);
  if (flaw) refuse(flaw);
  const converter = new Converter(text.length);
  return Array.from(parseDocuments(text), (parsed) => {
    const converted = parsed.kind === "flawed" ? parsed : converter.convert(parsed.document.contents);
    return converted.kind === "flawed" ? refuse(converted.flaw) : converted.value;
  });
}
