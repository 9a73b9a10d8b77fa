import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { HttpRequest, HttpResponse } from "@hostwright/core";
import { Ajv } from "ajv";
import formats from "ajv-formats";

interface Parameter {
  readonly name: string;
  readonly in: string;
  readonly required?: boolean;
  readonly schema: { readonly type?: string };
}

type Content = { readonly "application/json"?: { readonly schema: object } };

interface Operation {
  readonly deprecated?: boolean;
  readonly parameters?: readonly (Parameter | { readonly $ref: string })[];
  readonly requestBody?: { readonly required?: boolean; readonly content: Content };
  readonly responses: Readonly<Record<string, { readonly content?: Content }>>;
}

export interface OpenApiDocument {
  readonly servers: readonly { readonly url: string }[];
  readonly paths: Readonly<Record<string, Readonly<Record<string, Operation>>>>;
  readonly components?: { readonly schemas?: object; readonly parameters?: Readonly<Record<string, Parameter>> };
}

/** What may happen although the document leaves it out. */
export interface Gaps {
  readonly paths?: RegExp;
  /** Any operation may answer with these. */
  readonly statuses?: readonly number[];
  /** Values that a test makes up on purpose, each with the listed value that it is checked as. */
  readonly madeUp?: Readonly<Record<string, string>>;
}

interface Handler {
  handle(request: HttpRequest): HttpResponse;
}

/** OpenAPI 3.0 allows `nullable` without `type`, which JSON Schema does not. References get the document's id. */
function toJsonSchema(schema: object): object {
  return JSON.parse(JSON.stringify(schema), (key, value) => {
    if (key === "$ref" && typeof value === "string") return `api${value}`;
    if (value?.nullable !== true) return value;
    const { nullable: _nullable, ...rest } = value;
    return { anyOf: [{ type: "null" }, rest] };
  });
}

function typed(text: string): unknown {
  return /^(\d+|true|false)$/.test(text) ? JSON.parse(text) : text;
}

/** Holds the traffic of a simulator to a vendor's OpenAPI 3.0 document. */
export class OpenApi {
  readonly #document: OpenApiDocument;
  readonly #gaps: Gaps;
  readonly #ajv = new Ajv({ strict: false, logger: false });
  readonly #converted = new Map<object, object>();
  readonly #routes: readonly (readonly [RegExp, Readonly<Record<string, Operation>>])[];

  constructor(document: OpenApiDocument, gaps: Gaps = {}) {
    this.#document = document;
    this.#gaps = gaps;
    formats.default(this.#ajv);
    this.#ajv.addSchema(toJsonSchema({ components: { schemas: document.components?.schemas } }), "api");
    const base = new URL(document.servers[0]?.url ?? "").pathname;
    this.#routes = Object.entries(document.paths)
      // A literal path wins over a template that also matches it.
      .sort(([a], [b]) => a.split("{").length - b.split("{").length)
      .map(([path, operations]) => [new RegExp(`^${base}${path.replace(/\{\w+\}/g, "[^/]+")}$`), operations]);
  }

  /** From now on, a request or reply that breaks the document makes the simulator's `handle` throw. */
  watch<Simulator extends Handler>(simulator: Simulator): Simulator {
    const handle = simulator.handle.bind(simulator);
    simulator.handle = (request) => {
      const response = handle(request);
      const problems = [...this.#problems(request, response)];
      if (problems.length === 0) return response;
      throw new Error(`${request.method} ${request.url} breaks the OpenAPI document: ${problems.join("; ")}`);
    };
    return simulator;
  }

  *#problems(request: HttpRequest, response: HttpResponse): Iterable<string> {
    const { pathname, searchParams } = new URL(request.url);
    const operation = this.#routes.find(([pattern]) => pattern.test(pathname))?.[1][request.method.toLowerCase()];
    if (!operation) {
      if (!this.#gaps.paths?.test(pathname)) yield "there is no such operation";
      return;
    }
    if (operation.deprecated) yield "the operation is deprecated";
    yield* this.#queryProblems(operation, searchParams);
    if (request.body || operation.requestBody?.required) {
      yield* this.#bodyProblems("request", operation.requestBody?.content, request.body);
    }
    const documented = operation.responses[response.status] ?? operation.responses[`${String(response.status)[0]}XX`];
    if (documented) yield* this.#bodyProblems("reply", documented.content, response.body);
    else if (!this.#gaps.statuses?.includes(response.status)) yield `status ${response.status} is not listed`;
  }

  *#queryProblems(operation: Operation, query: URLSearchParams): Iterable<string> {
    const shared = this.#document.components?.parameters ?? {};
    const parameters = (operation.parameters ?? [])
      .flatMap((parameter) =>
        "$ref" in parameter ? (shared[parameter.$ref.split("/").at(-1) ?? ""] ?? []) : parameter,
      )
      .filter((parameter) => parameter.in === "query");
    for (const name of query.keys()) {
      if (!parameters.some((parameter) => parameter.name === name)) yield `there is no parameter ${name}`;
    }
    for (const { name, required, schema } of parameters) {
      const values = query.getAll(name).map(schema.type === "string" ? String : typed);
      if (values.length > 0) yield* this.#mismatches(name, schema, schema.type === "array" ? values : values[0]);
      else if (required) yield `the parameter ${name} is missing`;
    }
  }

  *#bodyProblems(what: string, content: Content | undefined, body: string | undefined): Iterable<string> {
    const schema = content?.["application/json"]?.schema;
    const madeUp = new Map<unknown, string>(Object.entries(this.#gaps.madeUp ?? {}));
    const json: unknown = body ? JSON.parse(body, (_key, value) => madeUp.get(value) ?? value) : undefined;
    if (schema) yield* this.#mismatches(what, schema, json);
    else if (body) yield `the ${what} should have no body`;
  }

  *#mismatches(what: string, schema: object, value: unknown): Iterable<string> {
    // Ajv compiles a schema once for each object that it is given.
    const converted = this.#converted.get(schema) ?? toJsonSchema(schema);
    this.#converted.set(schema, converted);
    if (!this.#ajv.validate(converted, value)) yield this.#ajv.errorsText(this.#ajv.errors, { dataVar: what });
  }
}

/** The document of this name in the folder that HOSTWRIGHT_OPENAPI names, if it names one. */
export function vendorDocument(file: string, gaps?: Gaps): OpenApi | undefined {
  const folder = process.env.HOSTWRIGHT_OPENAPI;
  return folder ? new OpenApi(JSON.parse(readFileSync(join(folder, file), "utf8")), gaps) : undefined;
}
