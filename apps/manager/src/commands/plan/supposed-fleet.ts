import {
  blockOf,
  type Cluster,
  type Fleet,
  fleetOf,
  hour,
  isObjectResource,
  type Providers,
  providerOf,
  type Resource,
  type Secret,
  type Secrets,
} from "@hostwright/core";
import { Engine } from "@hostwright/engine";
import { ok } from "@hostwright/errors";
import { MemoryLeases, MemoryStore, VirtualClock } from "@hostwright/testkit";
import type { DryPorts } from "../../runtime/dry-run.ts";
import { ofKind } from "../status/stored.ts";
import { supposedCluster } from "./supposed-cluster.ts";
import { machineId, SupposedAccounts } from "./supposed-world.ts";

export interface SupposedPorts extends DryPorts {
  readonly clock: VirtualClock;
}

/** Every secret is there and has every key. One that a HostProvider names stands for that provider's account. */
function supposedSecrets(resources: readonly Resource[]): Secrets {
  const secrets = new Map<string, Secret>();
  const blank: Secret = new Proxy({}, { get: (_, key) => (key === "toJSON" ? undefined : "") });
  for (const { metadata, spec } of ofKind(resources, "HostProvider"))
    if (!secrets.has(spec.secretRef.name)) secrets.set(spec.secretRef.name, { account: metadata.name });
  return { get: (name) => secrets.get(name) ?? blank, locate: (name) => name, subscribe: () => () => {} };
}

/** Every physical machine and every server and object to adopt is there. */
function addExisting(accounts: SupposedAccounts, secrets: Secrets, fleet: Fleet): void {
  const accountOf = ({ provider }: { readonly provider: string }): string =>
    secrets.get(fleet.hostProviders.get(provider)?.spec.secretRef.name ?? "")?.account ?? "";
  for (const [name, { spec }] of fleet.hosts) {
    const provider = providerOf(spec, fleet);
    const id = provider?.kind === "physical" ? machineId(provider, blockOf(spec, provider)) : spec.adopt?.serverId;
    if (id !== undefined)
      accounts.add(accountOf(spec), `${id}`, name, provider?.kind === "physical" ? "unknown" : "installed");
  }
  for (const { spec } of fleet.pools.values())
    for (const { serverId, name } of spec.adopt ?? [])
      accounts.add(accountOf(spec.template.spec), `${serverId}`, name, "installed");
  for (const { kind, metadata, spec } of fleet.objects.values())
    if (spec.adopt) accounts.objectsOf(accountOf(spec)).add(kind, `${spec.adopt.id}`, metadata.name);
}

/** What a manager would be handed if the vendors, secrets and clusters of these revisions were all in order. */
export function supposedPorts(
  revisions: readonly (readonly Resource[])[],
  real: Providers,
  now: number,
): SupposedPorts {
  const accounts = new SupposedAccounts();
  const secrets = supposedSecrets(revisions.flat());
  for (const revision of revisions) addExisting(accounts, secrets, fleetOf(revision, real));
  const clusters = new Map<string, Cluster>();
  for (const { metadata, spec } of ofKind(revisions.flat(), "HostCluster")) {
    if (!clusters.get(metadata.name)?.controlPlane)
      clusters.set(metadata.name, supposedCluster(accounts, metadata.name, spec.kubeadm));
  }
  let drawn = 0;
  return {
    providers: accounts.standInFor(real),
    secrets,
    clock: new VirtualClock(now),
    entropy: () => (++drawn).toString(16).padStart(32, "0"),
    openCluster: async ({ metadata: { name } }) => ok(clusters.get(name) ?? supposedCluster(accounts, name)),
    probe: async () => undefined,
  };
}

/** Lets virtual time pass for as long as the work takes. */
export async function inTime<T>({ clock }: SupposedPorts, work: Promise<T>): Promise<T> {
  let ended = false;
  const end = (): void => {
    ended = true;
  };
  work.then(end, end);
  while (!ended) await clock.advance(hour, () => ended);
  return work;
}

/** Without what would keep it from being built. What a pause keeps from going, or from stopping, is taken to run still. */
function unhindered(resource: Resource, { hostProviders }: Fleet): Resource {
  if (resource.kind === "HostCluster" || resource.kind === "HostAddressPool") return resource;
  if (isObjectResource(resource)) return { ...resource, spec: { ...resource.spec, paused: undefined } } as Resource;
  if (resource.kind === "HostPool") {
    // An autoscaler may have given it members, and one shows what becomes of them all.
    const bounds = resource.spec.autoscaling;
    const autoscaling = bounds && { ...bounds, min: bounds.min || Math.min(1, bounds.max) };
    return { ...resource, spec: { ...resource.spec, paused: undefined, autoscaling } };
  }
  if (resource.kind === "HostProvider") {
    const unlimited = { maxInFlight: undefined, maxCreate: Number.MAX_SAFE_INTEGER };
    const spec = { ...resource.spec, ...unlimited, mode: undefined, overwriteUntil: "9999-01-01" };
    return { ...resource, spec };
  }
  const { paused, provider, state } = resource.spec;
  if (!paused && hostProviders.get(provider)?.spec.mode !== "Observe") return resource;
  const running = { paused: undefined, powered: undefined, state: state === "Absent" ? "Provisioned" : state } as const;
  return { ...resource, spec: { ...resource.spec, ...running } };
}

/** The state of a manager that has built this revision, more than an hour ago. */
export async function buildFleet(ports: SupposedPorts, revision: readonly Resource[]): Promise<Resource[]> {
  const { clock, providers } = ports;
  const fleet = fleetOf(revision, providers);
  const store = new MemoryStore({ clock });
  await inTime(ports, store.apply(revision.map((resource) => unhindered(resource, fleet))));
  const engine = new Engine({ ...ports, store, leases: new MemoryLeases(clock).join() });
  await inTime(ports, engine.start());
  await clock.advance(hour, () => engine.overview.progress !== "working");
  await inTime(ports, engine.stop());
  await clock.advance(2 * hour);
  return [...(await inTime(ports, store.list()))];
}
