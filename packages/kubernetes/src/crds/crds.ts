import {
  apiVersion,
  dataFields,
  group,
  type Kind,
  kinds,
  longestPoolName,
  type Providers,
  portPattern,
  specSchema,
} from "@hostwright/core";
import { crdNameOf, historyKind, pluralOf } from "../paths.ts";
import { type Rule, rulesOf } from "./rules.ts";
import { printerColumns, statusSchema } from "./status.ts";
import { type Schema, structural } from "./structural.ts";

export interface Crd {
  readonly apiVersion: "apiextensions.k8s.io/v1";
  readonly kind: "CustomResourceDefinition";
  readonly metadata: { readonly name: string };
  readonly spec: Schema;
}

/** Replaces the part of a schema that lies at `path`. */
function edited(schema: Schema, [name, ...rest]: readonly string[], edit: (inner: Schema) => Schema): Schema {
  if (name === undefined) return edit(schema);
  if (name === "*") return { ...schema, items: edited(schema.items as Schema, rest, edit) };
  const properties = schema.properties as Record<string, Schema>;
  return { ...schema, properties: { ...properties, [name]: edited(properties[name] ?? {}, rest, edit) } };
}

function withRule(schema: Schema, { at, maxLength, ...rule }: Rule): Schema {
  const key = "x-kubernetes-validations";
  return edited(schema, at, (inner) => ({
    ...inner,
    ...(maxLength && { maxLength }),
    [key]: [...((inner[key] as object[] | undefined) ?? []), rule],
  }));
}

/** No CEL rule, since before 1.34 the API server finds any rule on an int-or-string in a long list too costly. */
const portBounds = { minimum: 1, maximum: 65_535, pattern: `^(${portPattern})(-(${portPattern}))?$` };

function specOf(kind: Kind, providers: Providers): Schema {
  const written: Schema = { ...specSchema(kind, providers) };
  const ofAddresses = (list: Schema): Schema => ({ ...list, items: { type: "string", format: "ip" } });
  const spec = structural(kind === "Host" ? edited(written, ["addresses"], ofAddresses) : written, `${kind}.spec`);
  if (kind === "HostFirewall") return edited(spec, ["rules", "*", "port"], (port) => ({ ...port, ...portBounds }));
  if (kind !== "Host" && kind !== "HostPool") return spec;
  // Whoever applies one way to give boot data replaces the way that an earlier tool applied.
  const asWhole = (source: Schema): Schema => ({ ...source, "x-kubernetes-map-type": "atomic" });
  const at = kind === "Host" ? [] : ["template", "spec"];
  return dataFields.reduce((schema, field) => edited(schema, [...at, field], asWhole), spec);
}

function objectSchema(kind: Kind, providers: Providers): Schema {
  const spec = specOf(kind, providers);
  const name = { type: "string", maxLength: kind === "HostPool" ? longestPoolName : 63 };
  const object: Schema = {
    type: "object",
    description: spec.description,
    ...(spec.required ? { required: ["spec"] } : {}),
    properties: {
      apiVersion: { type: "string" },
      kind: { type: "string" },
      metadata: { type: "object", properties: { name } },
      spec,
      status: statusSchema(kind),
    },
  };
  return rulesOf(kind, providers).reduce(withRule, object);
}

const scale = {
  specReplicasPath: ".spec.replicas",
  statusReplicasPath: ".status.replicas",
  labelSelectorPath: ".status.selector",
};

function crdOf(kind: Parameters<typeof pluralOf>[0], version: object, categories?: readonly string[]): Crd {
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: crdNameOf(kind) },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural: pluralOf(kind), singular: kind.toLowerCase(), ...(categories && { categories }) },
      versions: [{ name: apiVersion.slice(group.length + 1), served: true, storage: true, ...version }],
    },
  };
}

const historySchema: Schema = {
  type: "object",
  description: "A page of the manager's history. Read it with `hostwright history`.",
  required: ["spec"],
  properties: {
    spec: {
      type: "object",
      required: ["data"],
      properties: { data: { type: "string", description: "JSON, as gzip in base64." } },
    },
  },
};

/** The CustomResourceDefinitions, with a block for each of these providers. */
export function crds(providers: Providers): Crd[] {
  const versionOf = (kind: Kind): object => ({
    subresources: { status: {}, ...(kind === "HostPool" && { scale }) },
    additionalPrinterColumns: printerColumns(kind),
    schema: { openAPIV3Schema: objectSchema(kind, providers) },
  });
  return [
    ...kinds.map((kind) => crdOf(kind, versionOf(kind), ["hostwright"])),
    crdOf(historyKind, { schema: { openAPIV3Schema: historySchema } }),
  ];
}
