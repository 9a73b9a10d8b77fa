import { blockOf, type Finding, type HostSpec, type Provider, type References, renderOnTrial } from "@hostwright/core";

/** A provider cannot judge network data while it has placeholders, so it is shown the text with them filled in. */
export function* checkNetworkData(
  name: string,
  spec: HostSpec,
  provider: Provider,
  around: References,
): Iterable<Finding> {
  const template = spec.networkData?.inline;
  if (!template?.includes("@@") || !spec[provider.type]) return;
  const rendered = renderOnTrial(template, name, spec, provider, around);
  if (rendered.kind === "invalid") return;
  const messagesFor = (common: HostSpec): string[] =>
    (provider.check?.(blockOf(spec, provider), { installs: false, common }) ?? []).map(({ message }) => message);
  for (const message of messagesFor({ ...spec, networkData: { inline: rendered.text } }))
    if (!messagesFor(spec).includes(message)) yield { path: ["spec", "networkData", "inline"], message };
}
