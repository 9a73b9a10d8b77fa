import {
  autoscalingProblems,
  checkHost,
  checkResource,
  claimedSpec,
  type Finding,
  type Host,
  type HostPool,
  type HostSpec,
  hostnameOf,
  matchesSelector,
  type Provider,
  providerOf,
  type References,
  writtenText,
} from "@hostwright/core";
import { type Complaint, complaintOf, type Entry } from "../entry.ts";
import { quote } from "../problem.ts";
import { checkNetworkData } from "./boot-data.ts";

const inTemplate = ["spec", "template", "spec"];

function findingsOf(name: string, spec: HostSpec, provider: Provider, around: References): Finding[] {
  return [...checkHost(name, spec, around), ...checkNetworkData(name, spec, provider, around)].filter(
    ({ missing }) => !missing,
  );
}

function keyOf({ path, message }: Finding): string {
  // A message may end with the placeholders that one host has.
  return JSON.stringify([path, message.split(";")[0]]);
}

/** With no machine to claim yet, a template is tried on one that has every variable that it asks for. */
function anyMachine({ spec }: HostPool, provider: Provider): HostSpec {
  const text = JSON.stringify([spec.template, writtenText(spec.template.spec.userData)]);
  const asked = [...text.matchAll(/@@hostwright\.vars\.([^@|\s]+)/g)];
  const vars = Object.fromEntries(asked.map(([, name]) => [name, "1"]));
  return { provider: spec.template.spec.provider, state: "Available", vars, [provider.type]: provider.example };
}

type Machine = readonly [name: string, spec: HostSpec];

/** What claiming each machine would make wrong. What is wrong with a Host by itself is reported there. */
function* faultsOfClaims(
  pool: HostPool,
  machines: readonly Machine[],
  provider: Provider,
  around: References,
): Iterable<readonly [Finding, name: string]> {
  const hostnames = new Map<string, string>();
  for (const [name, own] of machines) {
    const claimed = claimedSpec(own, pool, provider.type);
    const findings = findingsOf(name, claimed, provider, around);
    const known = new Set(findings.length > 0 ? findingsOf(name, own, provider, around).map(keyOf) : []);
    for (const finding of findings) if (!known.has(keyOf(finding))) yield [finding, name];

    const hostname = pool.spec.template.spec.hostname?.includes("@@") ? hostnameOf(name, claimed, provider) : undefined;
    if (hostname?.kind !== "text") continue;
    const namesake = hostnames.get(hostname.text);
    if (namesake)
      yield [{ path: ["spec", "hostname"], message: `this gives Host ${quote(namesake)}'s name again` }, name];
    else hostnames.set(hostname.text, name);
  }
}

/** A physical pool's template is whole only once it is merged into a Host that the pool can claim. */
function* checkClaims(entry: Entry, pool: HostPool, hosts: readonly Host[], around: References): Iterable<Complaint> {
  const { hostSelector, template } = pool.spec;
  const provider = providerOf(template.spec, around);
  if (provider?.kind !== "physical" || !hostSelector || !template.spec[provider.type]) return;
  const claimable = hosts
    .filter(({ spec }) => spec.provider === template.spec.provider && spec[provider.type])
    .filter(({ metadata }) => matchesSelector(hostSelector, metadata.labels))
    .map(({ metadata, spec }): Machine => [metadata.name, spec]);
  const machines = claimable.length > 0 ? claimable : [["host", anyMachine(pool, provider)] as const];

  const reported = checkResource(pool, around).map((finding) => keyOf({ ...finding, path: finding.path.slice(2) }));
  const faults = new Map<string, { finding: Finding; names: string[] }>();
  for (const [finding, name] of faultsOfClaims(pool, machines, provider, around)) {
    if (reported.includes(keyOf(finding))) continue;
    const fault = faults.get(keyOf(finding)) ?? { finding, names: [] };
    faults.set(keyOf(finding), fault);
    fault.names.push(name);
  }
  for (const { finding, names } of faults.values()) {
    const more = names.length > 1 ? ` and ${names.length - 1} more` : "";
    const whose = claimable.length > 0 ? ` (for Host ${quote(names[0] ?? "")}${more})` : "";
    yield complaintOf(entry, { path: [...inTemplate, ...finding.path.slice(1)], message: finding.message + whose });
  }
}

/** What is wrong with a pool only for the members that it would have. */
export function* checkMembers(entries: readonly Entry[], around: References): Iterable<Complaint> {
  const pools = entries.filter(({ resource }) => resource.kind === "HostPool");
  if (pools.length === 0) return;
  const available = entries.flatMap(({ resource }) =>
    resource.kind === "Host" && resource.spec.state === "Available" ? [resource] : [],
  );
  for (const entry of pools) {
    const pool = entry.resource as HostPool;
    // In a cluster `replicas` may be left over from `kubectl scale`, so the engine does not stop a pool for it.
    if (pool.spec.autoscaling && pool.spec.replicas !== undefined)
      yield complaintOf(entry, { path: ["spec", "replicas"], message: autoscalingProblems.replicas });
    yield* checkClaims(entry, pool, available, around);
  }
}
