import * as Type from "typebox";
import type { Provider, Providers } from "../contract/provider.ts";
import type { Kind } from "../resources.ts";
import { firewallFields, loadBalancerFields, networkFields, placementGroupFields } from "./cloud-objects.ts";
import { closed, oneOf } from "./common.ts";
import { hostFields, templateFields } from "./host.ts";
import { hostAddressPoolFields } from "./host-address-pool.ts";
import { hostClusterFields } from "./host-cluster.ts";
import { hostPoolFields, templateMetadata } from "./host-pool.ts";
import { hostProviderFields } from "./host-provider.ts";

function blocks(providers: Providers, schemaOf: (provider: Provider) => Type.TSchema | undefined): Type.TProperties {
  return Object.fromEntries(
    [...providers.values()].flatMap((provider) => {
      const schema = schemaOf(provider);
      return schema ? [[provider.type, Type.Optional(schema)]] : [];
    }),
  );
}

/** A physical pool's template has only the fields that the pool owns. The hardware's stay on each Host. */
function templateBlock(provider: Provider): Type.TSchema {
  if (provider.kind === "cloud") return provider.schema;
  const owned = Object.entries(provider.schema.properties).filter(([field]) => provider.poolFields.includes(field));
  return closed(Object.fromEntries(owned), `What the pool installs on ${provider.title} hosts.`);
}

const objectFields = {
  HostNetwork: [networkFields, "A private network at a cloud."],
  HostFirewall: [firewallFields, "A firewall, or a security group."],
  HostPlacementGroup: [placementGroupFields, "A placement group that a HostPool has made for its `spread.hosts`."],
  HostLoadBalancer: [loadBalancerFields, "A TCP load balancer."],
} as const;

/** The JSON Schema of a kind's `spec`: the one source of validation, CRDs, the editor's schema and the reference. */
export function specSchema(kind: Kind, providers: Providers): Type.TObject {
  switch (kind) {
    case "Host":
      return closed({ ...hostFields, ...blocks(providers, ({ schema }) => schema) }, "One server.");
    case "HostPool": {
      const spec = closed({ ...templateFields, ...blocks(providers, templateBlock) }, "The members' spec.");
      const template = closed({ metadata: Type.Optional(templateMetadata), spec }, "What each member is.");
      return closed({ ...hostPoolFields, template }, "A number of like servers.");
    }
    case "HostProvider": {
      const type = oneOf([...providers.keys()], "The kind of provider. It cannot change once hosts are bound.");
      const settings = blocks(providers, ({ settingsSchema }) => settingsSchema);
      return closed({ ...hostProviderFields, type, ...settings }, "One account at a provider.");
    }
    case "HostAddressPool":
      return closed(hostAddressPoolFields, "Static addresses for hosts.");
    case "HostNetwork":
    case "HostFirewall":
    case "HostPlacementGroup":
    case "HostLoadBalancer": {
      const [fields, description] = objectFields[kind];
      const own = blocks(providers, (it) => (it.kind === "cloud" ? it.objects?.[kind]?.schema : undefined));
      return closed({ ...fields, ...own }, description);
    }
    case "HostCluster":
      return closed(hostClusterFields, "A Kubernetes cluster that hosts join.");
  }
}
