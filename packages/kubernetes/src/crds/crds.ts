import { apiVersion, group, type Kind, kinds, longestPoolName, type Providers, specSchema } from "@hostwright/core";
import { crdNameOf, pluralOf } from "../paths.ts";
import { printerColumns, statusSchema } from "./status.ts";
import { type Schema, structural } from "./structural.ts";

export interface Crd {
  readonly apiVersion: "apiextensions.k8s.io/v1";
  readonly kind: "CustomResourceDefinition";
  readonly metadata: { readonly name: string };
  readonly spec: Schema;
}

interface Rule {
  /** The fields from `spec` down to `self`. */
  readonly at: readonly string[];
  readonly rule: string;
  readonly message: string;
}

function bootDataRules(...at: string[]): Rule[] {
  return ["userData", "networkData"].map((name) => ({
    at: [...at, name],
    rule: "has(self.inline) != has(self.secretRef)",
    message: "give one of inline and secretRef",
  }));
}

/** The checks that need no other object. The engine makes them too; here they fail `kubectl apply` at once. */
const rules: Readonly<Record<Kind, readonly Rule[]>> = {
  Host: bootDataRules(),
  HostPool: [
    ...bootDataRules("template", "spec"),
    {
      at: [],
      rule: "!has(self.maxSurge) || !has(self.maxUnavailable) || self.maxSurge + self.maxUnavailable > 0",
      message: "with maxSurge and maxUnavailable both 0, no update could begin",
    },
  ],
  HostProvider: [],
  HostCluster: [],
};

function withRule(schema: Schema, { at: [name, ...at], ...rule }: Rule): Schema {
  if (name === undefined) return { ...schema, "x-kubernetes-validations": [rule] };
  const properties = schema.properties as Record<string, Schema>;
  return { ...schema, properties: { ...properties, [name]: withRule(properties[name] ?? {}, { at, ...rule }) } };
}

function objectSchema(kind: Kind, providers: Providers): Schema {
  const spec = rules[kind].reduce(withRule, structural({ ...specSchema(kind, providers) }, `${kind}.spec`));
  const name = { type: "string", maxLength: kind === "HostPool" ? longestPoolName : 63 };
  return {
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
}

const scale = {
  specReplicasPath: ".spec.replicas",
  statusReplicasPath: ".status.replicas",
  labelSelectorPath: ".status.selector",
};

/** The four CustomResourceDefinitions, with a block for each of these providers. */
export function crds(providers: Providers): Crd[] {
  return kinds.map((kind) => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: crdNameOf(kind) },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural: pluralOf(kind), singular: kind.toLowerCase(), categories: ["hostwright"] },
      versions: [
        {
          name: apiVersion.slice(group.length + 1),
          served: true,
          storage: true,
          subresources: { status: {}, ...(kind === "HostPool" && { scale }) },
          additionalPrinterColumns: printerColumns(kind),
          schema: { openAPIV3Schema: objectSchema(kind, providers) },
        },
      ],
    },
  }));
}
