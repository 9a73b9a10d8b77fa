import { isIP } from "node:net";
import { checkAddressPool, checkAddressPoolNames } from "./addresses/checks.ts";
import { addressValues } from "./addresses/given.ts";
import { addressesOf } from "./addresses/ranges.ts";
import { checkAutoscaling } from "./autoscaling/checks.ts";
import type { Problem, Provider } from "./contract/provider.ts";
import { dataFields, joinProblem, unpackWritten, writtenText } from "./data-source.ts";
import { durationMs, hour, second } from "./duration.ts";
import { checkCluster, checkMemberPool, checkRole } from "./kubeadm/checks.ts";
import { checkObject, checkUses } from "./objects/checks.ts";
import { type ObjectReferences, providerOf } from "./objects/uses.ts";
import { joinPlaceholders, type Rendered, render, secretsAskedFor, versionPlaceholder } from "./placeholders.ts";
import type { Host, HostAddressPool, HostCluster, HostPool, Kind, Resource } from "./resources.ts";
import { namePattern } from "./schema/common.ts";
import type { HostSpec } from "./schema/host.ts";
import { longestPoolName } from "./schema/host-pool.ts";
import { blockOf, hostnameOf, namingValues } from "./subject.ts";
import { checkWindows } from "./windows.ts";

/** What a spec can refer to. The loader checks specs against it, and so does the engine for objects that bypass that. */
export interface References extends ObjectReferences {
  readonly clusters: ReadonlyMap<string, HostCluster>;
  readonly addressPools: ReadonlyMap<string, HostAddressPool>;
  readonly pools: ReadonlyMap<string, HostPool>;
  readonly hosts: ReadonlyMap<string, Host>;
}

export interface Finding extends Problem {
  /** Set when the problem is a reference to nothing, so that the nearest name can be offered. */
  readonly missing?: { readonly kind: Kind; readonly name: string };
}

const hostnameShape = new RegExp(namePattern);

export function isHostname(text: string): boolean {
  return text.length <= 63 && hostnameShape.test(text);
}

export function describeProblem({ path, message }: Problem): string {
  return `${path.join(".")}: ${message}.`;
}

function at(path: string, message: string): Finding {
  return { path: path.split("."), message };
}

function under(prefix: Problem["path"], findings: readonly Finding[]): Finding[] {
  return findings.map((finding) => ({ ...finding, path: [...prefix, ...finding.path] }));
}

function missing(path: string, kind: Kind, name: string): Finding {
  return { ...at(path, `there is no ${kind} named "${name}"`), missing: { kind, name } };
}

function* strayBlocks(
  spec: Readonly<Record<string, unknown>>,
  type: string,
  references: References,
): Iterable<Finding> {
  for (const other of references.providers.keys()) {
    if (other !== type && spec[other] !== undefined) yield at(other, `the provider's type is ${type}, not ${other}`);
  }
}

const standInAddresses = { ranges: ["192.0.2.2"], prefix: 24, gateway: "192.0.2.1" };

/** Boot data with stand-ins for the values that only an install has. */
export function renderOnTrial(
  template: string,
  name: string,
  spec: HostSpec,
  provider: Provider,
  { addressPools, clusters }: References,
): Rendered {
  const values = namingValues(name, spec, provider).set("hostname", name);
  for (const poolName of spec.addressPools ?? []) {
    // A pool that is missing is reported as such.
    const pool = addressPools.get(poolName) ?? { metadata: { name: poolName }, spec: standInAddresses };
    for (const [key, value] of addressValues(pool, addressesOf(pool).next().value ?? "")) values.set(key, value);
  }
  if (spec.node) for (const key of joinPlaceholders) values.set(key, "1");
  const version = clusters.get(spec.node?.cluster ?? "")?.spec.kubeadm?.version;
  if (version) values.set(versionPlaceholder, version);
  for (const { placeholder } of secretsAskedFor(template)) values.set(placeholder, "1");
  return render(template, values);
}

export function oneSourceMessage(field: (typeof dataFields)[number]): string {
  return `give one of inline, ${field === "userData" ? "gzipBase64, " : ""}configMapRef and secretRef`;
}

/** @param references Without them, placeholders are not checked. */
function* checkBootData(name: string, spec: HostSpec, provider: Provider, references?: References): Iterable<Finding> {
  for (const field of dataFields) {
    const source = spec[field];
    if (!source) continue;
    if (Object.values(source).filter((way) => way !== undefined).length !== 1) yield at(field, oneSourceMessage(field));
    const written = unpackWritten(source);
    const path = `${field}.${source.inline === undefined ? "gzipBase64" : "inline"}`;
    if (written?.kind === "invalid") yield at(path, `this ${written.message}`);
    if (!references || written?.kind !== "text" || !written.text.includes("@@")) continue;
    const result = renderOnTrial(written.text, name, spec, provider, references);
    if (result.kind === "invalid") yield at(path, result.message);
  }
  const unjoinable = spec.node?.join && joinProblem(spec, writtenText(spec.userData));
  if (unjoinable) yield at("node.join", `this ${unjoinable}`);
  if (spec.networkData && provider.kind === "cloud") yield at("networkData", "only physical hosts take network data");
}

function* checkHostname(name: string, spec: HostSpec, provider: Provider): Iterable<Finding> {
  if (spec.hostname === undefined) return;
  const hostname = hostnameOf(name, spec, provider);
  if (hostname.kind === "invalid") yield at("hostname", hostname.message);
  else if (!isHostname(hostname.text)) {
    yield at("hostname", `"${hostname.text}" is not a host name: use up to 63 lower-case letters, digits, '-' and '.'`);
  }
}

/** @param whole False for a physical pool's template, which lacks what each claimed Host adds. */
function* checkSpec(name: string, spec: HostSpec, references: References, whole: boolean): Iterable<Finding> {
  if (spec.node && !references.clusters.has(spec.node.cluster))
    yield missing("node.cluster", "HostCluster", spec.node.cluster);
  if (!references.hostProviders.has(spec.provider)) yield missing("provider", "HostProvider", spec.provider);
  yield* checkRole(spec, references);
  if (spec.addressPools) yield* checkAddressPoolNames(spec.addressPools, references);
  const provider = providerOf(spec, references);
  if (!provider) return;
  yield* strayBlocks(spec, provider.type, references);
  if (spec[provider.type] === undefined) {
    yield at("provider", `"${spec.provider}" is of type ${provider.type}, so a block named ${provider.type} is needed`);
    return;
  }
  yield* checkBootData(name, spec, provider, whole ? references : undefined);
  if (references.objects.size > 0) yield* checkUses(spec, references);
  if (whole) yield* checkHostname(name, spec, provider);
  const installs = (spec.state ?? "Provisioned") === "Provisioned" && !spec.adopt;
  yield* under([provider.type], provider.check?.(blockOf(spec, provider), { installs, common: spec }) ?? []);
}

/** @param spec The Host's own, or that with its pool's template merged in. */
export function checkHost(name: string, spec: HostSpec, references: References): Finding[] {
  const findings = [...checkSpec(name, spec, references, true)];
  if (providerOf(spec, references)?.kind === "cloud") {
    if (spec.state === "Inspected" || spec.state === "Available") {
      findings.push(at("state", `${spec.state} is for physical hosts; a cloud server is Provisioned or Absent`));
    }
    if (spec.adopt && spec.adopt.serverId === undefined) findings.push(at("adopt", "serverId is needed"));
  }
  findings.push(...checkWindows(spec.windows));
  if (spec.previousName === name) findings.push(at("previousName", "this is the Host's present name"));
  if (spec.windows && spec.state === "Available")
    findings.push(at("windows", "an Available host follows the windows of the pool that claims it; set them there"));
  if (spec.overwriteUntil !== undefined && Number.isNaN(Date.parse(spec.overwriteUntil))) {
    findings.push(at("overwriteUntil", `"${spec.overwriteUntil}" is not a date`));
  }
  spec.addresses?.forEach((address, index) => {
    if (!isIP(address)) findings.push({ path: ["addresses", index], message: `"${address}" is not an IP address` });
  });
  return under(["spec"], findings);
}

function* checkSpreading(template: HostSpec, references: References): Iterable<Finding> {
  const provider = providerOf(template, references);
  if (!provider) return;
  const field = provider.kind === "cloud" ? provider.placementGroups?.field : undefined;
  if (field === undefined) yield at("spec.spread.hosts", `${provider.title} has no placement groups`);
  else if (field in blockOf(template, provider))
    yield at(`spec.template.spec.${provider.type}.${field}`, "with spread.hosts, the pool makes its own groups");
}

interface Shape {
  readonly format?: string;
  readonly properties?: Readonly<Record<string, Shape>>;
}

/** Where a block holds an IP address, as its schema tells. */
function addressesIn(value: unknown, { format, properties }: Shape): Problem["path"][] {
  if (format === "ipv4" || format === "ipv6") return value === undefined ? [] : [[]];
  return Object.entries(properties && value ? value : {}).flatMap(([key, inner]) =>
    addressesIn(inner, properties?.[key] ?? {}).map((path) => [key, ...path]),
  );
}

function* checkExclusive(spec: HostPool["spec"], references: References): Iterable<Finding> {
  const template = spec.template.spec;
  const provider = providerOf(template, references);
  const members = spec.autoscaling?.max ?? spec.replicas ?? spec.adopt?.length ?? 1;
  if (!provider || members < 2 || !template[provider.type]) return;
  const block = blockOf(template, provider);
  const exclusive = (provider.identities?.(block) ?? []).map(({ path }) => path);
  const message = `only one server can have this, and the pool has ${members}`;
  for (const path of [...addressesIn(block, provider.schema as Shape), ...exclusive])
    yield { path: ["spec", "template", "spec", provider.type, ...path], message };
}

function* checkMaxAge({ maxAge, minReadySeconds = 0, strategy, template }: HostPool["spec"]): Iterable<Finding> {
  if (maxAge === undefined) return;
  const ageMs = durationMs(maxAge, Infinity);
  if (ageMs < hour) yield at("spec.maxAge", "give at least 1h");
  else if (ageMs <= durationMs(template.spec.provisioningTimeout, 0) + minReadySeconds * second)
    yield at(
      "spec.maxAge",
      "give more than provisioningTimeout and minReadySeconds, or a member is due before it serves",
    );
  if (strategy === "OnDelete") yield at("spec.maxAge", "with strategy OnDelete, the pool replaces no member by itself");
}

function* checkPool({ metadata, spec }: HostPool, references: References): Iterable<Finding> {
  const template = spec.template.spec;
  const kind = providerOf(template, references)?.kind;
  yield* under(["spec", "template", "spec"], [...checkSpec(metadata.name, template, references, kind === "cloud")]);
  if (metadata.name.length > longestPoolName) yield at("metadata.name", `use at most ${longestPoolName} characters`);
  yield* under(["spec"], [...checkWindows(spec.windows)]);
  yield* checkMaxAge(spec);
  if (spec.maxSurge === 0 && spec.maxUnavailable === 0) {
    yield at("spec.maxUnavailable", "with maxSurge 0 as well, no update could begin");
  }
  if (template.hostname !== undefined && !template.hostname.includes("@@")) {
    yield at("spec.template.spec.hostname", "all members would share this name; use a placeholder");
  }
  if (kind === "physical" && !spec.hostSelector) yield at("spec", "a pool of physical hosts needs a hostSelector");
  if (kind === "physical" && spec.spread?.locations)
    yield at("spec.spread.locations", "physical pools spread by label");
  if (kind === "physical" && spec.adopt)
    yield at("spec.adopt", "a physical pool adopts the Available Hosts that say `adopt`");
  yield* checkAutoscaling(spec);
  if (spec.spread?.hosts) yield* checkSpreading(template, references);
  if (kind !== "cloud") return;
  yield* checkExclusive(spec, references);
  if (spec.spread?.label) yield at("spec.spread.label", "cloud pools spread by locations");
  for (const field of ["hostSelector", "reuseHosts"] as const) {
    if (spec[field] !== undefined) yield at(`spec.${field}`, "this is for pools of physical hosts");
  }
}

export function checkResource(resource: Resource, references: References): Finding[] {
  switch (resource.kind) {
    case "Host":
      return checkHost(resource.metadata.name, resource.spec, references);
    case "HostPool":
      return [...checkPool(resource, references), ...checkMemberPool(resource)];
    case "HostProvider":
      return under(["spec"], [...strayBlocks(resource.spec, resource.spec.type, references)]);
    case "HostAddressPool":
      return under(["spec"], [...checkAddressPool(resource, references)]);
    case "HostNetwork":
    case "HostFirewall":
    case "HostPlacementGroup":
    case "HostLoadBalancer": {
      const { spec } = resource;
      if (!references.hostProviders.has(spec.provider))
        return [missing("spec.provider", "HostProvider", spec.provider)];
      const strays = strayBlocks(spec, providerOf(spec, references)?.type ?? "", references);
      return under(["spec"], [...strays, ...checkObject(resource, references)]);
    }
    case "HostCluster":
      return [...checkCluster(resource, references)];
  }
}

export interface Identity {
  readonly path: Problem["path"];
  /** In words, and unique across the inventory. */
  readonly value: string;
}

export function serverIdentity(serverId: string | number, provider: string): string {
  return `server ${serverId} of ${provider}`;
}

export function previousNameIdentity(name: string): string {
  return `previous name ${name}`;
}

/** What no two Hosts may share. */
export function identitiesOf({ metadata, spec }: Host, references: References): Identity[] {
  const provider = providerOf(spec, references);
  if (!provider || spec[provider.type] === undefined) return [];
  const identities: Identity[] = (provider.identities?.(blockOf(spec, provider)) ?? []).map(({ path, value }) => ({
    path: ["spec", provider.type, ...path],
    value,
  }));
  if (spec.adopt?.serverId !== undefined) {
    identities.push({
      path: ["spec", "adopt", "serverId"],
      value: serverIdentity(spec.adopt.serverId, spec.provider),
    });
  }
  if (spec.previousName !== undefined) {
    identities.push({ path: ["spec", "previousName"], value: previousNameIdentity(spec.previousName) });
  }
  const hostname = hostnameOf(metadata.name, spec, provider);
  if (hostname.kind === "text") {
    const path = spec.hostname === undefined ? ["metadata", "name"] : ["spec", "hostname"];
    identities.push({ path, value: `host name ${hostname.text} in ${spec.node?.cluster ?? spec.provider}` });
  }
  return identities;
}
