export type Schema = Readonly<Record<string, unknown>>;

const sameInBoth = new Set([
  ...["type", "description", "enum", "required", "pattern", "minLength", "maxLength"],
  ...["minimum", "maximum", "multipleOf", "minItems", "maxItems", "minProperties", "maxProperties"],
]);

/** A `default` would make the stored spec differ from what was written. */
const leftOut = new Set(["default", "title", "examples", "deprecated", "$comment"]);

const anything: Schema = { "x-kubernetes-preserve-unknown-fields": true };

/** A CRD cannot list types, but bounds apply only to their own type: those that nothing meets rule that type out. */
const ruledOut: Readonly<Record<string, Schema>> = {
  object: { minProperties: 1, maxProperties: 0 },
  array: { minItems: 1, maxItems: 0 },
  string: { minLength: 1, maxLength: 0 },
  number: { minimum: 1, maximum: 0 },
  boolean: { not: { enum: [true, false] } },
};

function unsupported(path: string, what: string): never {
  throw new Error(`${path}: a CRD cannot express ${what}`);
}

function union(branches: readonly Schema[], path: string): Schema {
  const converted = branches.map(({ description: _, ...branch }) => structural(branch, path));
  const types = converted.map(({ type }) => String(type));
  if (new Set(types).size === 1 && converted.every((branch) => branch.enum))
    return { type: types[0], enum: converted.flatMap((branch) => branch.enum) };
  const scalar = types.every((type) => ["string", "integer", "number", "boolean"].includes(type));
  if (!scalar || new Set(types).size < types.length || converted.some((branch) => branch.enum))
    unsupported(path, "a union of anything but different scalar types, or of constants");
  const { type: _, ...bounds } = Object.assign({}, ...converted);
  if (types.toSorted().join() === "integer,string") return { ...bounds, "x-kubernetes-int-or-string": true };
  const whole = types.includes("integer") && !types.includes("number") ? { multipleOf: 1 } : {};
  const allowed = types.map((type) => (type === "integer" ? "number" : type));
  const others = Object.entries(ruledOut).filter(([type]) => !allowed.includes(type));
  return Object.assign({ ...anything, ...whole }, bounds, ...others.map(([, impossible]) => impossible));
}

function mapValues(patterns: Schema, path: string): Schema {
  const [first, ...more] = Object.entries(patterns);
  if (!first || more.length > 0 || !/^\^\(?\.\*\)?\$$/.test(first[0])) unsupported(path, "a pattern for keys");
  return { additionalProperties: structural(first[1] as Schema, `${path}.*`) };
}

function keyword(key: string, value: unknown, schema: Schema, path: string): Schema {
  switch (key) {
    case "properties": {
      const fields = Object.entries(value as Record<string, Schema>);
      return {
        properties: Object.fromEntries(fields.map(([name, field]) => [name, structural(field, `${path}.${name}`)])),
      };
    }
    case "additionalProperties":
      // A CRD's objects are closed unless they say otherwise.
      if (typeof value === "boolean") return value ? anything : {};
      return { additionalProperties: structural(value as Schema, `${path}.*`) };
    case "patternProperties":
      return mapValues(value as Schema, path);
    case "items":
      return { items: structural(value as Schema, `${path}[]`) };
    case "anyOf":
      return union(value as Schema[], path);
    case "format":
      return value === "ip" ? { anyOf: [{ format: "ipv4" }, { format: "ipv6" }] } : { format: value };
    case "const":
      return { type: schema.type ?? typeof value, enum: [value] };
    case "uniqueItems":
      if ((schema.items as Schema).type === "object") unsupported(path, "unique objects");
      return value ? { "x-kubernetes-list-type": "set" } : {};
    case "exclusiveMinimum":
      return { minimum: value, exclusiveMinimum: true };
    case "exclusiveMaximum":
      return { maximum: value, exclusiveMaximum: true };
    default:
      if (sameInBoth.has(key)) return { [key]: value };
      return leftOut.has(key) ? {} : unsupported(path, key);
  }
}

/** JSON Schema in the dialect of CRDs. It throws rather than let through what the original refuses. */
export function structural(schema: Schema, path: string): Schema {
  if (Array.isArray(schema.type)) {
    const { description, ...rest } = schema;
    return {
      description,
      ...union(
        schema.type.map((type) => ({ ...rest, type })),
        path,
      ),
    };
  }
  const open = schema.type === "object" && schema.additionalProperties === undefined && !schema.patternProperties;
  const untyped = !schema.type && !schema.anyOf && schema.const === undefined;
  const parts = Object.entries(schema).map(([key, value]) => keyword(key, value, schema, path));
  return Object.assign({}, open || untyped ? anything : {}, ...parts);
}
