import {
  bindingOf,
  type Fleet,
  type Host,
  type HostPool,
  type HostRecord,
  indexPools,
  type Kind,
  matchesSelector,
  type Providers,
  type Resource,
  type Wanted,
} from "@hostwright/core";
import { type Of, ofKind } from "../status/stored.ts";

/** Objects filed as core's functions ask for them. */
export function fleetOf(resources: readonly Resource[], providers: Providers): Fleet {
  const filed = <K extends Kind>(kind: K): Map<string, Of<K>> =>
    new Map(ofKind(resources, kind).map((resource) => [resource.metadata.name, resource]));
  return {
    providers,
    pools: indexPools(ofKind(resources, "HostPool")),
    hosts: filed("Host"),
    hostProviders: filed("HostProvider"),
    clusters: filed("HostCluster"),
  };
}

/** Which disks a wipe of this host erases. Undefined for a cloud host. */
export function disksOf({ provider, subject }: Wanted, record: HostRecord): string | undefined {
  return provider.kind === "physical" ? provider.wipeScope(subject.spec, bindingOf(record.state)?.memory) : undefined;
}

/** Whether the pool's `hostSelector` reaches this Host. */
export function selects({ spec: { hostSelector, template } }: HostPool, { spec, metadata }: Host): boolean {
  return template.spec.provider === spec.provider && !!hostSelector && matchesSelector(hostSelector, metadata.labels);
}
