import {
  byType,
  type Kind,
  kinds,
  type Provider,
  type Providers,
  type Resource,
  sourceAnnotation,
} from "@hostwright/core";
import type { Ajv, ValidateFunction } from "ajv";
import { type Fields, textAt } from "../data.ts";
import { quote } from "../problem.ts";
import { documentSchema } from "./document-schema.ts";
import { explainErrors, type FieldProblem } from "./explain.ts";
import { asWritten, checkMetadata } from "./metadata.ts";
import { nearest, suggestion } from "./nearest.ts";

export type Validated =
  | { readonly kind: "valid"; readonly resource: Resource }
  /** `meant` is the kind that the document has, or most likely should have. */
  | { readonly kind: "invalid"; readonly meant: Kind | undefined; readonly problems: readonly FieldProblem[] };

/** A document that its schema has accepted, and that is still ours to change. */
interface Draft {
  kind: Kind;
  metadata: { annotations?: Record<string, string> };
  spec?: Record<string, unknown> & { template?: { spec: Record<string, unknown> } };
}

function* checkKind(document: Fields): Iterable<FieldProblem> {
  const written = textAt(document, "kind");
  if (written === undefined) yield { path: ["kind"], message: `this field is required: ${kinds.join(", ")}` };
  else if (!kinds.some((kind) => kind === written)) {
    yield { path: ["kind"], message: `there is no kind ${quote(written)}${suggestion(written, kinds)}` };
  }
}

/** Checks one document by itself. */
export class Validator {
  readonly #ajv: Ajv;
  readonly #providers: Providers;
  readonly #compiled = new Map<string, ValidateFunction>();

  static async create(providers: Providers): Promise<Validator> {
    // Ajv is CommonJS, and a bundle that is split into chunks offers only its default export.
    const { default: ajv } = await import("ajv");
    // The schemas are our own, so checking and optimising them would only slow every start.
    const trusting = { strict: false, meta: false, validateSchema: false, validateFormats: false };
    return new Validator(
      new ajv.Ajv({ ...trusting, allErrors: true, verbose: true, code: { optimize: false } }),
      providers,
    );
  }

  private constructor(ajv: Ajv, providers: Providers) {
    this.#ajv = ajv;
    this.#providers = providers;
  }

  validate(raw: Fields, file: string): Validated {
    const document = asWritten(raw);
    const meant = kinds.find((kind) => kind === document.kind) ?? nearest(textAt(document, "kind") ?? "", kinds);
    const problems = [...checkKind(document), ...checkMetadata(document.metadata)];
    if (!meant) return { kind: "invalid", meant, problems };
    const subject = meant === document.kind ? document : { ...document, kind: meant };
    const errors = this.#errorsOf(meant, subject);
    if (problems.length + errors.length > 0) return { kind: "invalid", meant, problems: [...problems, ...errors] };
    return { kind: "valid", resource: this.#finish(subject, file) };
  }

  /** Compiling is most of a small inventory's time, so a document is first tried against its own provider alone. */
  #errorsOf(kind: Kind, document: Fields): FieldProblem[] {
    const { spec }: Partial<Draft> = document;
    const blocks = spec?.template?.spec ?? spec;
    const own = [...this.#providers.values()].find(({ type }) => blocks?.[type] !== undefined || blocks?.type === type);
    if (own && this.#compile(kind, own)(document)) return [];
    const check = this.#compile(kind);
    return check(document) ? [] : explainErrors(document, check.errors ?? []);
  }

  #compile(kind: Kind, only?: Provider): ValidateFunction {
    const key = `${kind} ${only?.type ?? ""}`;
    const check =
      this.#compiled.get(key) ?? this.#ajv.compile(documentSchema(kind, only ? byType([only]) : this.#providers));
    this.#compiled.set(key, check);
    return check;
  }

  #finish(document: Fields, file: string): Resource {
    // The copy shares nothing through aliases, and its strings are no longer slices that keep the file in memory.
    const copy: Draft = JSON.parse(JSON.stringify(document));
    copy.spec ??= {};
    copy.metadata.annotations ??= {};
    copy.metadata.annotations[sourceAnnotation] = file;
    const hostSpec = copy.kind === "Host" ? copy.spec : copy.spec.template?.spec;
    for (const provider of this.#providers.values()) {
      const block = hostSpec?.[provider.type];
      if (hostSpec && block && provider.normalize) hostSpec[provider.type] = provider.normalize(block);
    }
    return copy as Resource;
  }
}
