import type { Providers } from "./contract/provider.ts";
import { type Fleet, indexPools } from "./host/wanted.ts";
import { isObjectResource, type Kind, keyOf, type Resource } from "./resources.ts";

/** Objects filed as checks and decisions ask for them. */
export function fleetOf(resources: readonly Resource[], providers: Providers): Fleet {
  const filed = <K extends Kind>(kind: K): Map<string, Extract<Resource, { kind: K }>> =>
    new Map(
      resources
        .filter((resource): resource is Extract<Resource, { kind: K }> => resource.kind === kind)
        .map((resource) => [resource.metadata.name, resource]),
    );
  return {
    providers,
    pools: indexPools([...filed("HostPool").values()]),
    hosts: filed("Host"),
    hostProviders: filed("HostProvider"),
    clusters: filed("HostCluster"),
    addressPools: filed("HostAddressPool"),
    objects: new Map(resources.filter(isObjectResource).map((resource) => [keyOf(resource), resource])),
  };
}
