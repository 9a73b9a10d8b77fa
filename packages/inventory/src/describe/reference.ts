import { apiVersion, type Effect, type Kind, kinds, type Provider, type Providers, specSchema } from "@hostwright/core";
import { metadataSchema, type Schema } from "../validation/document-schema.ts";

interface Field {
  readonly path: string;
  /** The outermost field of the path. */
  readonly top: string;
  readonly schema: Schema;
  readonly required: boolean;
}

const effects: Readonly<Record<Effect, readonly [name: string, meaning: string]>> = {
  inPlace: ["in place", "Applied to the running server."],
  reboot: ["reboot", "Applied after a drain, with a reboot, where the host allows replacement."],
  service: ["service", "Applied after a drain, with a restart. The disks stay as they are."],
  rebuild: ["rebuild", "Drift, until the host allows replacement. Then the same server is installed anew."],
  replace: ["replace", "Drift, until the host allows replacement. Then the server is deleted and created anew."],
  identity: ["fixed", "Says which machine this is, and cannot change once bound."],
  none: ["none", "Read when needed. A running host is left as it is."],
};

const columns = ["Field", "Type", "Required", "Description"];

function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replace(/\s+/g, " ")).join(" | ")} |`;
  return [line(head), line(head.map(() => "---")), ...rows.map(line)].join("\n");
}

function rangeOf({ minimum, maximum }: Schema): string {
  if (minimum === undefined) return maximum === undefined ? "" : ` up to ${maximum}`;
  return maximum === undefined ? ` from ${minimum}` : ` from ${minimum} to ${maximum}`;
}

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(", ");
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  if (typeof schema.additionalProperties === "object") return `map of ${typeOf(schema.additionalProperties)}`;
  return `${schema.type ?? "any"}${rangeOf(schema)}${schema.title ? ` (${schema.title})` : ""}`;
}

function* fieldsOf(parent: Schema, prefix = "", outermost?: string): Iterable<Field> {
  for (const [name, schema] of Object.entries(parent.properties ?? {})) {
    const [path, top] = [`${prefix}${name}`, outermost ?? name];
    yield { path, top, schema, required: parent.required?.includes(name) ?? false };
    yield* schema.items ? fieldsOf(schema.items, `${path}[].`, top) : fieldsOf(schema, `${path}.`, top);
  }
}

function rowOf({ path, schema, required }: Field): string[] {
  return [`\`${path}\``, typeOf(schema), required ? "yes" : "", schema.description ?? ""];
}

function kindSection(kind: Kind, providers: Providers): string[] {
  const schema = specSchema(kind, providers) as Schema;
  // Providers' blocks have their own sections, and a template's spec is a part of a Host's.
  const own = [...fieldsOf(schema)].filter(
    ({ top, path }) => !providers.has(top) && !path.startsWith("template.spec."),
  );
  const shared = Object.keys(schema.properties?.template?.properties?.spec?.properties ?? {})
    .filter((name) => !providers.has(name))
    .map((name) => `\`${name}\``);
  const note = `\`template.spec\` takes a provider's block and these fields of a Host: ${shared.join(", ")}.`;
  return [`## ${kind}`, schema.description ?? "", table(columns, own.map(rowOf)), ...(shared.length > 0 ? [note] : [])];
}

function providerSection(provider: Provider): string[] {
  const { type, title, settingsSchema, secretKeys } = provider;
  const effectOf = new Map(Object.entries(provider.fields as Readonly<Record<string, Effect>>));
  const rows = [...fieldsOf(provider.schema as Schema)].map((field) => [
    ...rowOf(field),
    effects[effectOf.get(field.top) ?? "none"][0],
  ]);
  const owned = provider.kind === "physical" ? provider.poolFields.map((name) => `\`${name}\``).join(", ") : "";
  const settings = [...fieldsOf((settingsSchema ?? {}) as Schema)].map(rowOf);
  const keys = secretKeys.map(({ key, required, description }) => [`\`${key}\``, required ? "yes" : "", description]);
  return [
    `## ${title}`,
    `The block \`${type}\` of a Host. The effect of changed user data is ${provider.bootDataEffect}.`,
    table([...columns, "Effect of a change"], rows),
    ...(owned ? [`A pool's template takes only ${owned}.`] : []),
    ...(settings.length > 0 ? [`The block \`${type}\` of a HostProvider:`, table(columns, settings)] : []),
    "The keys of the provider's secret:",
    table(["Key", "Required", "Description"], keys),
  ];
}

/** Every field of every kind and provider, from the schemas that validate them. */
export function referenceMarkdown(providers: Providers): string {
  const parts = [
    "# Field reference",
    `This page is generated from the schemas. Every object has \`apiVersion: ${apiVersion}\`, a \`kind\`, \`metadata\` and the \`spec\` of its kind. A nested field is required only where its parent is present.`,
    "## Metadata",
    table(columns, [...fieldsOf(metadataSchema)].map(rowOf)),
    ...kinds.flatMap((kind) => kindSection(kind, providers)),
    "## Effects of a change",
    table(["Effect", "Meaning"], Object.values(effects)),
    ...[...providers.values()].flatMap(providerSection),
  ];
  return `${parts.join("\n\n")}\n`;
}
