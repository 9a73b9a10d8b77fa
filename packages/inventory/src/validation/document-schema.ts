import { apiVersion, type Kind, name, type Providers, specSchema, textMap } from "@hostwright/core";

/** The part of JSON Schema that Hostwright's schemas use. */
export interface Schema {
  readonly type?: string;
  readonly title?: string;
  readonly description?: string;
  readonly enum?: readonly unknown[];
  readonly format?: string;
  readonly pattern?: string;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly maxLength?: number;
  readonly anyOf?: readonly Schema[];
  readonly items?: Schema;
  readonly required?: readonly string[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: boolean | Schema;
  readonly propertyNames?: Schema;
}

const word = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
const wordTitle = "up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";
const dnsLabel = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";

const propertyNames: Schema = {
  pattern: `^((?=[^/]{1,253}/)${dnsLabel}(\\.${dnsLabel})*/)?${word}$`,
  title: `${wordTitle}, after an optional prefix such as example.com/`,
};

export const metadataSchema: Schema = {
  type: "object",
  required: ["name"],
  additionalProperties: false,
  properties: {
    name: name("Unique among the objects of its kind."),
    namespace: {
      type: "string",
      pattern: `^${dnsLabel}$`,
      title: "up to 63 lower-case letters, digits and '-'",
      description: "Used under Kubernetes. All objects that have one must have the same.",
    },
    labels: { ...textMap("Labels, as in Kubernetes.", { pattern: `^(${word})?$`, title: wordTitle }), propertyNames },
    annotations: { ...textMap("Annotations, as in Kubernetes."), propertyNames },
  },
};

/** A whole document as it is written in a file. */
export function documentSchema(kind: Kind, providers: Providers): Schema {
  const spec = specSchema(kind, providers) as Schema;
  return {
    type: "object",
    required: ["apiVersion", "kind", "metadata", ...(spec.required?.length ? ["spec"] : [])],
    additionalProperties: false,
    properties: {
      apiVersion: { type: "string", enum: [apiVersion] },
      kind: { type: "string", enum: [kind] },
      metadata: metadataSchema,
      spec,
    },
  };
}
