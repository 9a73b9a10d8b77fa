import {
  checkResource,
  type Finding,
  fleetOf,
  type Identity,
  identitiesOf,
  isObjectResource,
  type Kind,
  keyOf,
  nounOf,
  type Providers,
  providerOf,
  type References,
  type Resource,
  serverIdentity,
} from "@hostwright/core";
import { append } from "../data.ts";
import { type Complaint, complaintOf, type Entry, spotOf } from "../entry.ts";
import { quote } from "../problem.ts";
import { checkNetworkData } from "./boot-data.ts";
import { suggestion } from "./nearest.ts";
import { checkMembers } from "./pools.ts";
import { checkSharedByHosts } from "./shared.ts";

type Index = ReadonlyMap<string, Entry>;

interface Dangling {
  readonly entry: Entry;
  readonly finding: Finding;
}

const namePath = ["metadata", "name"];
/** A deleted provider is one mistake, however many hosts name it. */
const mostReportsOfOneName = 10;

function clash(entry: Entry, own: Identity, first: Entry, firstPath = own.path): Complaint {
  return { ...complaintOf(entry, { path: own.path, message: own.value }), other: spotOf(first, firstPath) };
}

function surroundingsOf(index: Index, providers: Providers): References {
  const valid = [...index.values()].filter(({ valid }) => valid).map(({ resource }) => resource);
  return fleetOf(valid, providers);
}

function* reportDangling(references: readonly Dangling[], index: Index): Iterable<Complaint> {
  for (const [position, { entry, finding }] of references.slice(0, mostReportsOfOneName).entries()) {
    const known = [...index.values()].filter(({ resource }) => resource.kind === finding.missing?.kind);
    const more = position === mostReportsOfOneName - 1 ? references.length - mostReportsOfOneName : 0;
    const advice = suggestion(
      finding.missing?.name ?? "",
      known.map(({ resource }) => resource.metadata.name),
    );
    const message = `${finding.message}${more > 0 ? ` (${more} more objects name it)` : ""}${advice}`;
    yield complaintOf(entry, { path: finding.path, message });
  }
}

function* checkEach(index: Index, around: References, obscured: ReadonlySet<Kind>): Iterable<Complaint> {
  const dangling = new Map<string, Dangling[]>();
  for (const entry of index.values()) {
    for (const finding of checkResource(entry.resource, around)) {
      if (!finding.missing) {
        if (entry.valid) yield complaintOf(entry, finding);
        continue;
      }
      const { kind, name } = finding.missing;
      const key = keyOf({ kind, metadata: { name } });
      // Where the object is there but broken, or may be, its own error says enough.
      if (name !== "" && !index.has(key) && !obscured.has(kind)) append(dangling, key, { entry, finding });
    }
  }
  for (const references of dangling.values()) yield* reportDangling(references, index);
}

function* checkBootData(entries: readonly Entry[], around: References): Iterable<Complaint> {
  for (const entry of entries) {
    const { kind, metadata, spec } = entry.resource;
    const host = kind === "Host" ? spec : kind === "HostPool" ? spec.template.spec : undefined;
    const provider = host?.networkData && providerOf(host, around);
    // A physical pool's template is checked with each of its machines.
    if (!provider || (kind === "HostPool" && provider.kind === "physical")) continue;
    for (const { path, message } of checkNetworkData(metadata.name, host, provider, around))
      yield complaintOf(entry, { path: kind === "HostPool" ? ["spec", "template", ...path] : path, message });
  }
}

function identitiesOfAny(resource: Resource, around: References): Identity[] {
  if (resource.kind === "Host") return identitiesOf(resource, around);
  if (isObjectResource(resource) && resource.spec.adopt) {
    const { adopt, provider } = resource.spec;
    return [{ path: ["spec", "adopt", "id"], value: `${nounOf(resource)} ${adopt.id} of ${provider}` }];
  }
  if (resource.kind !== "HostPool") return [];
  const { adopt = [], previousName, template } = resource.spec;
  const { provider, node } = template.spec;
  // Worded as a Host's are, so that a pool and a Host cannot claim the same server.
  const adopted = adopt.flatMap(({ name, serverId }, position) => [
    { path: ["spec", "adopt", position, "serverId"], value: serverIdentity(serverId, provider) },
    { path: ["spec", "adopt", position, "name"], value: `host name ${name} in ${node?.cluster ?? provider}` },
  ]);
  if (previousName === undefined) return adopted;
  return [...adopted, { path: ["spec", "previousName"], value: `previous pool name ${previousName}` }];
}

function* checkIdentities(index: Index, around: References): Iterable<Complaint> {
  const owners = new Map<string, { entry: Entry; path: Identity["path"] }>();
  for (const entry of index.values()) {
    if (!entry.valid) continue;
    for (const { path, value } of identitiesOfAny(entry.resource, around)) {
      const first = owners.get(value);
      if (!first) owners.set(value, { entry, path });
      else {
        const owner = `${first.entry.resource.kind} ${quote(first.entry.resource.metadata.name)}`;
        yield clash(entry, { path, value: `${value} is already used by ${owner}` }, first.entry, first.path);
      }
    }
  }
}

function* checkRenames(index: Index): Iterable<Complaint> {
  for (const entry of index.values()) {
    const { kind, spec } = entry.resource;
    if ((kind !== "Host" && kind !== "HostPool") || spec.previousName === undefined) continue;
    const holder = index.get(keyOf({ kind, metadata: { name: spec.previousName } }));
    // Core reports a Host that names itself.
    if (!holder || (holder === entry && kind === "Host")) continue;
    const value = `a ${kind} named ${quote(spec.previousName)} is still defined`;
    yield clash(entry, { path: ["spec", "previousName"], value }, holder, namePath);
  }
}

/** The namespace that most objects have counts as the right one, so that one slip is one error. */
function* checkNamespaces(index: Index): Iterable<Complaint> {
  const groups = new Map<string, Entry[]>();
  for (const entry of index.values()) {
    const { namespace } = entry.resource.metadata;
    if (namespace !== undefined) append(groups, namespace, entry);
  }
  const [usual, ...others] = [...groups].sort(([, a], [, b]) => b.length - a.length);
  for (const entry of others.flatMap(([, entries]) => entries)) {
    const message = `an inventory is for one namespace, and other objects are in ${quote(usual?.[0] ?? "")}`;
    yield complaintOf(entry, { path: ["metadata", "namespace"], message });
  }
}

/** The checks that need more than one document. */
export function* checkAcross(
  entries: readonly Entry[],
  providers: Providers,
  obscured: ReadonlySet<Kind>,
): Iterable<Complaint> {
  const index = new Map<string, Entry>();
  for (const entry of entries) {
    const { kind, metadata } = entry.resource;
    const first = index.get(keyOf(entry.resource));
    if (!first) index.set(keyOf(entry.resource), entry);
    else
      yield clash(entry, { path: namePath, value: `duplicate ${kind} ${quote(metadata.name)}, first defined` }, first);
  }
  const around = surroundingsOf(index, providers);
  yield* checkEach(index, around, obscured);
  yield* checkIdentities(index, around);
  const valid = [...index.values()].filter((entry) => entry.valid);
  yield* checkBootData(valid, around);
  yield* checkSharedByHosts(valid, around);
  yield* checkMembers(valid, around);
  yield* checkRenames(index);
  yield* checkNamespaces(index);
}
