import { closed, count, text } from "@hostwright/core";
import * as Type from "typebox";

export const networkSchema = closed(
  {
    externalNetwork: Type.Optional(
      text("The name or id of the external network that a router leads to. Default: no router."),
    ),
    dnsServers: Type.Optional(
      Type.Array(text("A name server's address.", { format: "ipv4" }), {
        uniqueItems: true,
        description: "The name servers that DHCP hands out. Default: the cloud's.",
      }),
    ),
    mtu: Type.Optional(count("The largest packet, in bytes. Default: the cloud's.", 68)),
  },
  "A Neutron network with one subnet.",
);

const floatingIP = closed(
  {
    network: Type.Optional(text("Allocate an address on this external network, and release it with the balancer.")),
    address: Type.Optional(
      text("Attach this address, which the project already has. It is never released.", { format: "ipv4" }),
    ),
  },
  "A floating IP for the balancer. Give `network` or `address`.",
);

export const balancerSchema = closed(
  {
    network: text("The HostNetwork, or the name or id of another network, on which the balancer has its address."),
    address: Type.Optional(text("Its address on that network. Default: any that is free.", { format: "ipv4" })),
    floatingIP: Type.Optional(floatingIP),
    driver: Type.Optional(text("Octavia's provider driver, such as amphora or ovn. Default: the cloud's.")),
    flavorID: Type.Optional(text("The id of an Octavia flavor. Default: none.")),
    availabilityZone: Type.Optional(text("One of Octavia's availability zones. Default: none.")),
  },
  "An Octavia load balancer.",
);

export type NetworkBlock = Type.Static<typeof networkSchema>;
export type BalancerBlock = Type.Static<typeof balancerSchema>;
