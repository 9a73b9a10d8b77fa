import { Composer, type Document, type ErrorCode, Lexer, Parser, Schema, type YAMLError } from "yaml";
import { deepestNesting, mostTokensInDocument } from "../limits.ts";
import type { Flaw } from "./text.ts";

/** Where a document lies in its file. It is all that is kept of positions until there is an error to place. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export type Parsed =
  | { readonly kind: "document"; readonly span: Span; readonly document: Document.Parsed }
  | { readonly kind: "flawed"; readonly span: Span; readonly flaw: Flaw };

export const tooDeep = `this is nested more than ${deepestNesting} levels deep`;
const tooLong = `this document has more than ${mostTokensInDocument / 1e6} million tokens; split it with ---`;

const options = {
  // One for all documents, whatever version of YAML they declare.
  schema: new Schema({ schema: "core", resolveKnownTags: false, merge: false }),
  // Keys are judged as values are made. The library's search for duplicates is quadratic.
  uniqueKeys: false,
  stringKeys: true,
};

/** The library's other messages may quote the file. */
const fixedTexts: ReadonlySet<ErrorCode> = new Set(["BAD_INDENT", "MISSING_CHAR", "KEY_OVER_1024_CHARS"]);

const messages: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "a tab is used to indent; use spaces",
  BAD_DQ_ESCAPE: "this is not an escape that YAML knows; double the backslash, or use single quotes",
  BAD_SCALAR_START: "a value that starts with this character needs quotes",
  BLOCK_AS_IMPLICIT_KEY: "check the indentation here and on the next line, or quote a value that holds ': '",
  MULTILINE_IMPLICIT_KEY: "a key needs ': ' after it on the same line; check this line and its indentation",
};

function flawOf({ code, message, pos }: YAMLError): Flaw {
  const words = fixedTexts.has(code) ? message : "unexpected text; check the indentation and the quotes";
  return { offset: pos[0], message: `invalid YAML: ${messages[code] ?? words}` };
}

function parsedFrom(document: Document.Parsed, start: number): Parsed {
  const span = { start, end: document.range[2] };
  // Later errors mostly follow from the first.
  const error = document.errors.find(({ code }) => code !== "NON_STRING_KEY");
  return error ? { kind: "flawed", span, flaw: flawOf(error) } : { kind: "document", span, document };
}

/** One document at a time, so that memory follows the largest document and not the file. */
export function* parseDocuments(text: string): Generator<Parsed> {
  const parser = new Parser();
  const composer = new Composer(options);
  let start = 0;
  let tokens = 0;

  function* emit(documents: Iterable<Document.Parsed>): Generator<Parsed> {
    for (const document of documents) {
      yield parsedFrom(document, start);
      start = document.range[2];
    }
  }

  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      tokens = 0;
      yield* emit(composer.next(token));
    }
    // The stack holds the document and a scalar besides the collections.
    const deep = parser.stack.length > deepestNesting + 2;
    if (!deep && ++tokens <= mostTokensInDocument) continue;
    yield* emit(composer.end());
    const flaw = deep ? { offset: parser.offset, message: tooDeep } : { offset: start, message: tooLong };
    yield { kind: "flawed", span: { start, end: text.length }, flaw };
    return;
  }
  for (const token of parser.end()) yield* emit(composer.next(token));
  yield* emit(composer.end(true, text.length));
}
