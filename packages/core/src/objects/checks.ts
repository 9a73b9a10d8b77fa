import type { Finding, References } from "../checks.ts";
import { overlaps, parseCidr, type Span } from "../ip.ts";
import { type HostLoadBalancer, type ObjectResource, poolLabel } from "../resources.ts";
import type { FirewallRule } from "../schema/cloud-objects.ts";
import type { HostSpec } from "../schema/host.ts";
import { nounOf } from "./context.ts";
import { objectsFor, providerOf, usesOfHost } from "./uses.ts";

function isPortRange(port: string | number): boolean {
  const [, first, last = first] = /^([1-9]\d*)(?:-([1-9]\d*))?$/.exec(`${port}`) ?? [];
  return Number(first) <= Number(last) && Number(last) <= 65_535;
}

function* checkRule({ protocol, port, cidrs }: FirewallRule, index: number): Iterable<Finding> {
  const path = ["rules", index, "port"];
  if (port !== undefined && protocol !== "tcp" && protocol !== "udp")
    yield { path, message: `${protocol} has no ports` };
  else if (port !== undefined && !isPortRange(port))
    yield { path, message: `"${port}" is not a port from 1 to 65535, or a range such as 30000-32767` };
  for (const [position, cidr] of cidrs.entries()) {
    const span = parseCidr(cidr);
    if (typeof span === "string") yield { path: ["rules", index, "cidrs", position], message: span };
  }
}

function* checkNetwork(cidr: string): Iterable<Finding> {
  const span = parseCidr(cidr);
  if (typeof span === "string") yield { path: ["cidr"], message: span };
  else if (span.bits !== 32) yield { path: ["cidr"], message: "a network's range is IPv4" };
}

function* checkBalancer({ spec }: HostLoadBalancer, { pools, hosts }: References): Iterable<Finding> {
  for (const [index, { port }] of spec.ports.entries()) {
    if (spec.ports.findIndex((other) => other.port === port) < index)
      yield { path: ["ports", index, "port"], message: `port ${port} is listed twice` };
  }
  for (const [field, kind, known] of [
    ["pools", "HostPool", pools],
    ["hosts", "Host", hosts],
  ] as const) {
    for (const [index, name] of (spec.targets?.[field] ?? []).entries()) {
      if (known.has(name)) continue;
      yield {
        path: ["targets", field, index],
        message: `there is no ${kind} named "${name}"`,
        missing: { kind, name },
      };
    }
  }
}

function checkKind(resource: ObjectResource, references: References): Iterable<Finding> {
  switch (resource.kind) {
    case "HostNetwork":
      return checkNetwork(resource.spec.cidr);
    case "HostFirewall":
      return resource.spec.rules.flatMap((rule, index) => [...checkRule(rule, index)]);
    case "HostLoadBalancer":
      return checkBalancer(resource, references);
    case "HostPlacementGroup":
      return resource.metadata.labels?.[poolLabel] === undefined
        ? [{ path: ["provider"], message: "placement groups are made by a HostPool that has `spread.hosts`" }]
        : [];
  }
}

/** Paths start at the spec. */
export function checkObject(resource: ObjectResource, references: References): Finding[] {
  const { kind, spec } = resource;
  const findings = [...checkKind(resource, references)];
  const provider = providerOf(spec, references);
  if (!provider) return findings;
  const kindProvider = provider.kind === "cloud" ? provider.objects?.[kind] : undefined;
  if (!kindProvider)
    return [{ path: ["provider"], message: `Hostwright makes no ${nounOf(resource)} at ${provider.title}` }];
  const block = spec[provider.type] as object | undefined;
  if (!block && kindProvider.schema?.required?.length) {
    const message = `"${spec.provider}" is of type ${provider.type}, so a block named ${provider.type} is needed`;
    return [...findings, { path: ["provider"], message }];
  }
  // A provider's check may rely on well-formed ranges.
  const malformed = findings.some(({ missing }) => !missing);
  return malformed ? findings : [...findings, ...(kindProvider.check?.(spec, block ?? {}) ?? [])];
}

/** A server cannot route between two networks that have the same addresses. Paths start at the spec. */
export function* checkUses(spec: HostSpec, references: References): Iterable<Finding> {
  const joined: { readonly name: string; readonly span: Span }[] = [];
  for (const use of usesOfHost(spec, references)) {
    const [network] = objectsFor([use], spec.provider, references);
    const span = network?.kind === "HostNetwork" ? parseCidr(network.spec.cidr) : "";
    if (typeof span === "string") continue;
    const other = joined.find((it) => it.name !== use.name && overlaps(it.span, span));
    if (other)
      yield { path: use.path, message: `the range of HostNetwork "${use.name}" overlaps that of "${other.name}"` };
    joined.push({ name: use.name, span });
  }
}
