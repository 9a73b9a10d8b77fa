import {
  addressClaimsOf,
  blockOf,
  type Host,
  mayShareNetwork,
  type Provider,
  providerOf,
  type References,
  type Secret,
} from "@hostwright/core";
import { append, type Path } from "../data.ts";
import { type Complaint, complaintOf, type Entry, spotOf } from "../entry.ts";
import { quote } from "../problem.ts";

interface Claim {
  readonly entry: Entry;
  readonly host: Host;
  readonly path: Path;
}

/** A Host that names a secret. */
interface Reader extends Omit<Claim, "path"> {
  readonly provider: Provider;
}

function clash(claim: Claim, first: Claim, words: string): Complaint {
  const message = `${words} Host ${quote(first.host.metadata.name)}`;
  return { ...complaintOf(claim.entry, { path: claim.path, message }), other: spotOf(first.entry, first.path) };
}

function* checkAddresses(claims: Map<string, Claim[]>, entry: Entry, host: Host): Iterable<Complaint> {
  for (const { index, written, address } of addressClaimsOf(host)) {
    const claim = { entry, host, path: ["spec", "addresses", index] };
    const first = claims.get(address)?.find((other) => mayShareNetwork(other.host, host));
    if (first) yield clash(claim, first, `address ${written} is already used by`);
    else append(claims, address, claim);
  }
}

/** Secrets are not at hand here. Two hosts that would share a thing whatever their one secret holds do share it. */
function anySecret(names: readonly string[]): Record<string, Secret> {
  return Object.fromEntries(names.map((name) => [name, new Proxy({}, { get: (_, key) => `${name}.${String(key)}` })]));
}

function* checkSecret(name: string, readers: readonly Reader[]): Iterable<Complaint> {
  const claims = new Map<string, Claim>();
  for (const { entry, host, provider } of readers) {
    const block = blockOf(host.spec, provider);
    const field = Object.entries(block).find(([, value]) => value?.name === name)?.[0];
    const claim = { entry, host, path: ["spec", provider.type, ...(field ? [field, "name"] : [])] };
    const identities = provider.secretIdentities?.(block, anySecret(provider.secretsOf?.(block) ?? [])) ?? [];
    const shared = identities.find(({ key }) => claims.has(key));
    const first = shared && claims.get(shared.key);
    if (first) yield clash(claim, first, `the secret ${quote(name)} gives this Host ${shared.what} as`);
    else for (const { key } of identities) claims.set(key, claim);
  }
}

/** What two Hosts may not share, besides what their providers call identities. */
export function* checkSharedByHosts(entries: readonly Entry[], around: References): Iterable<Complaint> {
  const addresses = new Map<string, Claim[]>();
  const bySecret = new Map<string, Reader[]>();
  for (const entry of entries) {
    const host = entry.resource;
    if (host.kind !== "Host") continue;
    if (host.spec.addresses) yield* checkAddresses(addresses, entry, host);
    const provider = providerOf(host.spec, around);
    const block = provider?.secretIdentities && host.spec[provider.type];
    if (block) for (const name of provider.secretsOf?.(block) ?? []) append(bySecret, name, { entry, host, provider });
  }
  for (const [name, readers] of bySecret) if (readers.length > 1) yield* checkSecret(name, readers);
}
