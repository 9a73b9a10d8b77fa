import * as Type from "typebox";
import { Compile, type Validator } from "typebox/schema";

/*
 * A reply's schema names only the fields that are read, so that a vendor may add others. A status or a type is any
 * text, so that it may add values too. A field is optional only where its absence cannot pass for a fact.
 */

/** Thrown while a reply is decoded. Its message names a field and never a value, since a value may be a secret. */
export class UnreadableReply extends Error {}

export function nullable<Schema extends Type.TSchema>(schema: Schema): Type.TUnion<[Schema, Type.TNull]> {
  return Type.Union([schema, Type.Null()]);
}

/** A field that may be null or left out. */
export function maybe<Schema extends Type.TSchema>(schema: Schema): Type.TOptional<Type.TUnion<[Schema, Type.TNull]>> {
  return Type.Optional(nullable(schema));
}

/** An object with any keys, such as labels. */
export function mapOf<Schema extends Type.TSchema>(values: Schema): Type.TUnsafe<Record<string, Type.Static<Schema>>> {
  return Type.Unsafe({ type: "object", additionalProperties: values });
}

/** Each schema is compiled when its first reply arrives. */
const validators = new WeakMap<Type.TSchema, Validator>();

function validatorOf(schema: Type.TSchema): Validator {
  const validator = validators.get(schema) ?? Compile(schema);
  validators.set(schema, validator);
  return validator;
}

function problemWith(validator: Validator, value: unknown, place: string): string {
  const [, [error]] = validator.Errors(value);
  const missing = error?.keyword === "required" ? error.params.requiredProperties.slice(0, 1) : [];
  const steps = [...(error?.instancePath.split("/").slice(1) ?? []), ...missing];
  const field = place + steps.map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`)).join("");
  const complaint = value === undefined || missing.length > 0 ? "is missing" : error?.message;
  return `${field.replace(/^\./, "") || "the body"} ${complaint}`;
}

/**
 * The value, if it fits the schema. Call it only while `Http.send` decodes a reply, because otherwise it throws.
 * @param place Where the value is in the reply, such as `servers[3]`.
 */
export function checked<Schema extends Type.TSchema>(schema: Schema, value: unknown, place = ""): Type.Static<Schema> {
  const validator = validatorOf(schema);
  if (!validator.Check(value)) throw new UnreadableReply(problemWith(validator, value, place));
  return value as Type.Static<Schema>;
}

const Fields = mapOf(Type.Unknown());
const Items = Type.Array(Type.Unknown());

/** Reads one item. `place` is where it is in the reply. */
export type ItemReader<Item> = (value: unknown, place: string) => Item;

/** What one field of a reply's body holds. */
export function itemOf<Item>(json: unknown, key: string, read: ItemReader<Item>): Item {
  return read(checked(Fields, json)[key], key);
}

/** One field of a reply's body, if it fits the schema. */
export function fieldOf<Schema extends Type.TSchema>(json: unknown, key: string, schema: Schema): Type.Static<Schema> {
  return itemOf(json, key, fitting(schema));
}

/** The list that one field of a reply's body holds. */
export function itemsOf<Item>(json: unknown, key: string, read: ItemReader<Item>): Item[] {
  return fieldOf(json, key, Items).map((value, index) => read(value, `${key}[${index}]`));
}

/** Reads an item as it is, once it fits the schema. */
export function fitting<Schema extends Type.TSchema>(schema: Schema): ItemReader<Type.Static<Schema>> {
  return (value, place) => checked(schema, value, place);
}
