import {
  blockOf,
  type Finding,
  type HostSpec,
  type Provider,
  type References,
  renderOnTrial,
  writtenText,
} from "@hostwright/core";

/** What `join: kubeadm` would wrap for cloud-init, although it is for another program. */
const otherFormats: readonly (readonly [RegExp, string])[] = [
  [/^\s*\{/, "JSON, such as Ignition's"],
  [/^#!ipxe/, "an iPXE script"],
  [/^(?!\s*#(!|cloud-|# *template))(.*\n)*?machine:/, "a Talos configuration"],
];

function* checkJoin({ node, userData }: HostSpec): Iterable<Finding> {
  const text = node?.join && writtenText(userData);
  const [, format] = (text && otherFormats.find(([pattern]) => pattern.test(text))) || [];
  if (!format) return;
  const message = `this needs cloud-init, and the user data is ${format}; use the join placeholders there instead`;
  yield { path: ["spec", "node", "join"], message };
}

/** A provider cannot judge network data while it has placeholders, so it is shown the text with them filled in. */
function* checkNetworkData(name: string, spec: HostSpec, provider: Provider, around: References): Iterable<Finding> {
  const template = spec.networkData?.inline;
  if (!template?.includes("@@") || !spec[provider.type]) return;
  const rendered = renderOnTrial(template, name, spec, provider, around);
  if (rendered.kind === "invalid") return;
  const messagesFor = (common: HostSpec): string[] =>
    (provider.check?.(blockOf(spec, provider), { installs: false, common }) ?? []).map(({ message }) => message);
  for (const message of messagesFor({ ...spec, networkData: { inline: rendered.text } }))
    if (!messagesFor(spec).includes(message)) yield { path: ["spec", "networkData", "inline"], message };
}

/** The faults of boot data that would otherwise show only when a host is installed. */
export function checkRendered(name: string, spec: HostSpec, provider: Provider, around: References): Finding[] {
  return [...checkJoin(spec), ...checkNetworkData(name, spec, provider, around)];
}
