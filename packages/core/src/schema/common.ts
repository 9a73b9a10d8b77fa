import * as Type from "typebox";

export const group = "hostwright.dev";
export const apiVersion = `${group}/v1alpha1`;

/** An object that refuses unknown fields, so that a misspelt one is an error. */
export function closed<Fields extends Type.TProperties>(fields: Fields, description?: string): Type.TObject<Fields> {
  return Type.Object(fields, { additionalProperties: false, ...(description && { description }) });
}

/** One of some strings, in the form that a Kubernetes structural schema accepts. */
export function oneOf<const Value extends string>(values: readonly Value[], description: string): Type.TUnsafe<Value> {
  return Type.Unsafe<Value>({ type: "string", enum: values, description });
}

export function text(description: string, options: Type.TStringOptions = {}): Type.TString {
  return Type.String({ minLength: 1, description, ...options });
}

export function flag(description: string): Type.TOptional<Type.TBoolean> {
  return Type.Optional(Type.Boolean({ description }));
}

export function count(description: string, minimum = 0, maximum = 100_000): Type.TInteger {
  return Type.Integer({ minimum, maximum, description });
}

export function textList(description: string): Type.TArray<Type.TString> {
  return Type.Array(Type.String({ minLength: 1 }), { description });
}

export function textMap(description: string, values: Type.TStringOptions = {}): Type.TUnsafe<Record<string, string>> {
  return Type.Unsafe({ type: "object", additionalProperties: { type: "string", ...values }, description });
}

/** Any object: for data that a vendor defines and we pass on. */
export function openObject(description: string): Type.TUnsafe<Record<string, unknown>> {
  return Type.Unsafe({ type: "object", additionalProperties: true, description });
}

/** A name or a numeric id. CRDs get `x-kubernetes-int-or-string` for it. */
export function textOrInteger(description: string): Type.TUnsafe<string | number> {
  return Type.Unsafe({ anyOf: [{ type: "integer" }, { type: "string" }], description });
}

const label = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
export const namePattern = `^${label}(\\.${label})*$`;

/** Names end up in vendors' labels, which take 63 characters. A schema's `title` says what its pattern means. */
export function name(description: string, maxLength = 63): Type.TString {
  return Type.String({
    pattern: namePattern,
    maxLength,
    title: "lower-case letters, digits, '-' and '.'",
    description,
  });
}

export function duration(description: string): Type.TString {
  return Type.String({ pattern: "^([0-9]+(ms|s|m|h))+$", title: "a duration such as 90s, 10m or 1h30m", description });
}

export function date(description: string): Type.TString {
  return Type.String({
    pattern: "^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}(\\.[0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2}))?$",
    title: "a date such as 2027-01-31, or an RFC 3339 time",
    description,
  });
}

export function secretRef(description: string): Type.TObject<{ name: Type.TString }> {
  return closed({ name: name("The secret's name, in the same namespace.", 253) }, description);
}
