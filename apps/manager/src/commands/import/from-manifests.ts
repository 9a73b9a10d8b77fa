import { createReadStream } from "node:fs";
import { fleetOf, type HostProvider, isHostname, type Providers, type Server } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { readDocuments } from "@hostwright/inventory";
import { hetznerBareMetalHost } from "./caph.ts";
import { resourceOf, usualName } from "./documents.ts";
import { type Candidate, emptyHarvest, type Harvest, keepValid } from "./harvest.ts";
import { type Converter, isFields, Manifest } from "./manifest.ts";
import { bareMetalHost } from "./metal3.ts";
import { Names } from "./names.ts";

const converters = new Map<unknown, Converter>([
  ["BareMetalHost", bareMetalHost],
  ["HetznerBareMetalHost", hetznerBareMetalHost],
]);

interface Found {
  readonly converter: Converter;
  readonly manifest: Manifest;
  readonly listing?: readonly Server[] | undefined;
}

/** The items of a list of one kind, as the API serves it, do not repeat the kind. */
function hostsIn(document: unknown, listed?: string): Found[] {
  if (!isFields(document)) return [];
  const kind = String(document.kind ?? listed);
  if (kind.endsWith("List") && Array.isArray(document.items)) {
    return document.items.flatMap((item) => hostsIn(item, kind.slice(0, -"List".length)));
  }
  const converter = converters.get(kind);
  return converter ? [{ converter, manifest: new Manifest(document) }] : [];
}

async function readHosts(file: string): Promise<Found[]> {
  const name = file === "-" ? "standard input" : file;
  const documents = await readDocuments(file === "-" ? process.stdin : createReadStream(file)).catch((error) => {
    throw new Error(`cannot read ${name}: ${messageOf(error)}`);
  });
  const found = documents.flatMap((document) => hostsIn(document));
  if (found.length === 0) throw new Error(`${name} has no ${[...converters.keys()].join(" or ")}.`);
  return found;
}

function annotationsOf(manifest: Manifest): string[] {
  const annotations = manifest.peek("metadata.annotations");
  return Object.keys(isFields(annotations) ? annotations : {})
    .filter((key) => !key.startsWith("kubectl.kubernetes.io/"))
    .map((key) => `metadata.annotations[${key}]`);
}

/** Labels of the tools that applied or owned the old object would make those tools act on the new one. */
function splitLabels(manifest: Manifest): { labels?: Record<string, string>; dropped: string[] } {
  const written = manifest.peek("metadata.labels");
  const all = Object.entries(isFields(written) ? written : {});
  const ofTools = ([key]: [string, unknown]): boolean =>
    /(x-k8s\.io|fluxcd\.io|argoproj\.io|app\.kubernetes\.io)(\/|$)/.test(key);
  const kept = all.filter((label) => !ofTools(label)).map(([key, value]) => [key, String(value)]);
  return {
    labels: kept.length > 0 ? Object.fromEntries(kept) : undefined,
    dropped: all.filter(ofTools).map(([key]) => `metadata.labels[${key}]`),
  };
}

function candidateOf(
  { converter, manifest, listing }: Found,
  provider: string,
  names: Names,
  { failures }: Harvest,
): (Candidate & { notes: string[] })[] {
  const written = manifest.text("metadata.name") ?? "";
  const label = [manifest.text("metadata.namespace"), written || "a host without a name"].filter(Boolean).join("/");
  const name = names.take(written, "host");
  const conversion = manifest.peek("metadata.deletionTimestamp")
    ? ({ kind: "refused", reason: "it is being deleted." } as const)
    : converter.convert(manifest, name, listing);
  if (conversion.kind === "refused") {
    failures.push(`${label}: ${conversion.reason}`);
    return [];
  }
  const { labels, dropped } = splitLabels(manifest);
  const lost = [...dropped, ...annotationsOf(manifest), ...manifest.leftBehind("spec")];
  const notes = [
    ...(name === written ? [] : [`Its Host is named ${name}.`]),
    ...conversion.notes,
    ...(lost.length > 0 ? [`Not carried over: ${lost.join(", ")}.`] : []),
  ];
  return [{ label, notes, host: resourceOf("Host", { name, labels }, { provider, ...conversion.spec }) }];
}

/** Machines that were all inspected under one name, such as the ramdisk's, keep their Hosts' names. */
function withoutSharedHostnames<C extends Candidate>(candidates: readonly C[]): C[] {
  const uses = new Map<string, number>();
  for (const { host } of candidates) {
    const name = host.spec.hostname ?? host.metadata.name;
    uses.set(name, (uses.get(name) ?? 0) + 1);
  }
  return candidates.map((candidate) => {
    const { hostname = "", ...spec } = candidate.host.spec;
    return (uses.get(hostname) ?? 0) > 1 ? { ...candidate, host: { ...candidate.host, spec } } : candidate;
  });
}

/** The HostProvider that the Hosts are for, in an inventory. */
export interface Destination {
  readonly hostProvider: HostProvider;
  list(): Promise<readonly Server[]>;
}

/** Converts the hosts of Metal3 and of the Cluster API provider for Hetzner. Without a destination it calls nothing. */
export async function fromManifests(
  providers: Providers,
  file: string,
  providerName: string | undefined,
  destination?: Destination,
): Promise<Harvest> {
  if (providerName !== undefined && !isHostname(providerName)) {
    throw new Error(`"${providerName}" cannot name a HostProvider. Give --provider its metadata.name, not its type.`);
  }
  const found = await readHosts(file);
  const used = [...new Set(found.map(({ converter }) => converter))];
  if (used.length > 1 && providerName !== undefined) {
    throw new Error("these hosts are of two kinds, which one HostProvider cannot hold. Convert each kind by itself.");
  }
  const harvest = emptyHarvest();
  const hostProviders = new Map<string, HostProvider>();
  for (const { type, advice } of used) {
    const provider = providers.get(type);
    if (!provider) throw new Error(`these hosts need the provider ${type}, which this build lacks.`);
    const name = providerName ?? usualName(provider);
    hostProviders.set(name, resourceOf("HostProvider", { name }, { type, fleet: "any", secretRef: { name } }));
    if (destination && destination.hostProvider.spec.type !== type)
      throw new Error(
        `these hosts need a HostProvider of type ${type}, and ${name} is not one. Name it with --provider.`,
      );
    const keys = provider.secretKeys.filter(({ required }) => required).map(({ key }) => key);
    if (!destination)
      harvest.notes.push(
        `The inventory needs a HostProvider named ${name} of type ${type}, whose secret has ${keys.join(", ")}.`,
      );
    harvest.notes.push(advice);
  }
  const names = new Names();
  const listing = found.some((one) => one.converter.needsListing?.(one.manifest))
    ? await destination?.list()
    : undefined;
  const candidates = found.flatMap((one) =>
    candidateOf({ ...one, listing }, providerName ?? usualName(one.converter), names, harvest),
  );
  for (const { label, host, notes } of await keepValid(
    withoutSharedHostnames(candidates),
    fleetOf([...hostProviders.values()], providers),
    harvest,
  )) {
    harvest.resources.push(host);
    harvest.notes.push(...notes.map((note) => `${label}: ${note}`));
  }
  return harvest;
}
