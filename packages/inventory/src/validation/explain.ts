import type { Problem } from "@hostwright/core";
import type { ErrorObject } from "ajv";
import { isFields, type Path } from "../data.ts";
import { quote } from "../problem.ts";
import type { Schema } from "./document-schema.ts";
import { nearest, suggestion } from "./nearest.ts";

export interface FieldProblem extends Problem {
  readonly onKey?: boolean;
}

const typeWords: Readonly<Record<string, string>> = {
  string: "text",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  object: "a map of fields",
  array: "a list",
};

function pathOf(document: unknown, pointer: string): Path {
  let value = document;
  return pointer
    .split("/")
    .slice(1)
    .map((escaped) => {
      const key = escaped.replaceAll("~1", "/").replaceAll("~0", "~");
      const step = Array.isArray(value) ? Number(key) : key;
      value = (value as Record<string, unknown>)[key];
      return step;
    });
}

function wrongType(wanted: string, value: unknown): string {
  const words = typeWords[wanted] ?? wanted;
  if (value === null) return `this is empty; it must be ${words}`;
  if (wanted === "string" && (typeof value === "number" || typeof value === "boolean")) {
    return `this is read as a ${typeof value}, but text is needed; quote it`;
  }
  if (wanted === "boolean")
    return `write true or false${/^(true|false)$/.test(String(value)) ? " without quotes" : ""}`;
  if (wanted === "integer" && typeof value === "string" && /^\d+$/.test(value)) return "write it without quotes";
  return `must be ${words}`;
}

function unknownField(field: string, schema: Schema, data: unknown): string {
  const unused = Object.keys(schema.properties ?? {}).filter((name) => isFields(data) && !(name in data));
  return `unknown field${suggestion(field, unused)}`;
}

/** A required field that is there under a misspelt name is reported once, as the misspelling. */
function isMisspelt(field: string, schema: Schema, data: unknown): boolean {
  if (schema.additionalProperties !== false || !isFields(data)) return false;
  const known = Object.keys(schema.properties ?? {});
  const unused = known.filter((name) => !(name in data));
  return Object.keys(data).some((key) => !known.includes(key) && nearest(key, unused) === field);
}

function wrongValue({ keyword, params, data, message = "is not valid" }: ErrorObject, schema: Schema): string {
  switch (keyword) {
    case "type":
      return wrongType(String(params.type), data);
    case "enum":
      return `${quote(String(data))} is not valid${suggestion(String(data), schema.enum?.map(String) ?? [])}`;
    case "pattern":
      return `${quote(String(data))} is not valid; ${schema.title ? `use ${schema.title}` : message}`;
    case "anyOf":
      return `must be ${schema.anyOf?.map(({ type = "", title }) => title ?? typeWords[type] ?? "valid").join(" or ")}`;
    case "minLength":
    case "minItems":
    case "minProperties":
      return params.limit === 1 ? "must not be empty" : message.replace("NOT", "not");
    case "maxLength":
      return `use at most ${params.limit} characters`;
    default:
      return message.replace("NOT", "not");
  }
}

function explain(document: unknown, error: ErrorObject): FieldProblem[] {
  const { keyword, params, data, propertyName } = error;
  const schema = (error.parentSchema ?? {}) as Schema;
  const path = pathOf(document, error.instancePath);
  if (keyword === "additionalProperties") {
    const field: string = params.additionalProperty;
    return [{ path: [...path, field], onKey: true, message: unknownField(field, schema, data) }];
  }
  if (keyword === "required") {
    const field: string = params.missingProperty;
    return isMisspelt(field, schema, data) ? [] : [{ path: [...path, field], message: "this field is required" }];
  }
  const message = wrongValue(error, schema);
  return [propertyName === undefined ? { path, message } : { path: [...path, propertyName], onKey: true, message }];
}

/** Ajv's errors in a person's words, one for each field. */
export function explainErrors(document: unknown, errors: readonly ErrorObject[]): FieldProblem[] {
  const problems = new Map<string, FieldProblem>();
  for (const error of errors) {
    // These only repeat what a neighbouring error says.
    if (error.keyword === "propertyNames" || error.schemaPath.includes("/anyOf/")) continue;
    for (const problem of explain(document, error)) {
      const key = JSON.stringify([problem.path, problem.onKey]);
      if (!problems.has(key)) problems.set(key, problem);
    }
  }
  return [...problems.values()];
}
