import {
  bindingOf,
  type Fleet,
  type HostRecord,
  indexPools,
  type Kind,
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
