import { dataFields, type HostSpec, type Resource, writtenText } from "@hostwright/core";

/** People put tokens and passwords into inline boot data, and output ends up in logs and tickets. */
export function withoutInlineData<Spec extends HostSpec>(spec: Spec): Spec {
  const hidden = dataFields.flatMap((field) => {
    const inline = writtenText(spec[field]);
    return inline === undefined ? [] : [[field, { inline: `(${Buffer.byteLength(inline)} bytes, not shown)` }]];
  });
  return { ...spec, ...Object.fromEntries(hidden) };
}

export function fitToShow(resource: Resource): Resource {
  if (resource.kind === "Host") return { ...resource, spec: withoutInlineData(resource.spec) };
  if (resource.kind !== "HostPool") return resource;
  const { template } = resource.spec;
  return { ...resource, spec: { ...resource.spec, template: { ...template, spec: withoutInlineData(template.spec) } } };
}

export async function toYaml(value: unknown): Promise<string> {
  return (await import("../../cli/yaml.ts")).yamlOf(value);
}
