import type { Fleet, HostRecord, Kind, Providers, Resource, Wanted } from "@hostwright/core";
import { type Of, ofKind } from "../status/stored.ts";

/** Objects filed as core's functions ask for them. */
export function fleetOf(resources: readonly Resource[], providers: Providers): Fleet {
  const filed = <K extends Kind>(kind: K): Map<string, Of<K>> =>
    new Map(ofKind(resources, kind).map((resource) => [resource.metadata.name, resource]));
  const pools = filed("HostPool");
  for (const pool of [...pools.values()]) if (pool.spec.previousName) pools.set(pool.spec.previousName, pool);
  return {
    providers,
    pools,
    hosts: filed("Host"),
    hostProviders: filed("HostProvider"),
    clusters: filed("HostCluster"),
  };
}

/** Which disks a wipe of this host erases. Undefined for a cloud host. */
export function disksOf({ provider, subject }: Wanted, record: HostRecord): string | undefined {
  return provider.kind === "physical" ? provider.wipeScope(subject.spec, record.memory) : undefined;
}
