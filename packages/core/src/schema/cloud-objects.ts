import * as Type from "typebox";
import { closed, count, flag, name, oneOf, text, textOrInteger } from "./common.ts";

const provider = name("The HostProvider that holds it. It cannot change.");

/** What every object that the inventory describes at a cloud has. */
const commonFields = {
  provider,
  deletionPolicy: Type.Optional(
    oneOf(["Retain", "Delete"], "What removing this object does at the provider. Default Retain."),
  ),
  adopt: Type.Optional(closed({ id: textOrInteger("The provider's id.") }, "Take over one that exists.")),
  paused: flag("Observe it and change nothing. Default false."),
};

export const networkFields = {
  ...commonFields,
  cidr: text("The network's IPv4 range, such as 10.0.0.0/16."),
};

const rule = closed({
  direction: oneOf(["in", "out"], "With no `out` rule, all outgoing traffic passes."),
  protocol: oneOf(["tcp", "udp", "icmp", "esp", "gre"], "The protocol."),
  port: Type.Optional(textOrInteger("For tcp and udp: a port, or a range such as 30000-32767. Default: all.")),
  cidrs: Type.Array(text("A range, such as 192.0.2.0/24 or ::/0."), {
    minItems: 1,
    maxItems: 100,
    description: "Where the traffic comes from, or for `out` where it goes.",
  }),
  description: Type.Optional(text("Shown at the provider.", { maxLength: 200 })),
});

export const firewallFields = {
  ...commonFields,
  rules: Type.Array(rule, { maxItems: 500, description: "What may pass. Other incoming traffic is dropped." }),
};

const port = closed({
  port: count("The TCP port that the balancer listens on.", 1, 65_535),
  targetPort: Type.Optional(count("The targets' port. Default: the same.", 1, 65_535)),
  proxyProtocol: flag("Tell the targets the client's address by the PROXY protocol. Default false."),
  healthCheck: Type.Optional(
    closed(
      {
        port: Type.Optional(count("The port to check. Default: `targetPort`.", 1, 65_535)),
        path: Type.Optional(
          text("A path to ask for by HTTP. Without it, the check is a TCP connection.", {
            pattern: "^/[!-~]*$",
            title: "a path that starts with '/' and has no spaces",
          }),
        ),
      },
      "How the balancer tells that a target works.",
    ),
  ),
});

export const loadBalancerFields = {
  ...commonFields,
  ports: Type.Array(port, { minItems: 1, maxItems: 100, description: "The services." }),
  targets: Type.Optional(
    closed(
      {
        pools: Type.Optional(Type.Array(name("A HostPool."), { description: "Pools whose members get traffic." })),
        hosts: Type.Optional(Type.Array(name("A Host."), { description: "Hosts that get traffic." })),
      },
      "Which servers get the traffic.",
    ),
  ),
};

export const placementGroupFields = { provider };

/** A spec may also have a block that is named after its provider's type. */
type Spec<Fields extends Type.TProperties> = Type.Static<Type.TObject<Fields>> & {
  readonly [providerType: string]: unknown;
};

export interface ObjectSpecs {
  readonly HostNetwork: Spec<typeof networkFields>;
  readonly HostFirewall: Spec<typeof firewallFields>;
  /** A pool makes these for its `spread.hosts`, so they have none of the optional fields. */
  readonly HostPlacementGroup: Spec<typeof commonFields>;
  readonly HostLoadBalancer: Spec<typeof loadBalancerFields>;
}

export type FirewallRule = Type.Static<typeof rule>;
export type BalancerPort = Type.Static<typeof port>;

/** In the order in which they refer to one another. */
export const objectKinds = ["HostNetwork", "HostFirewall", "HostPlacementGroup", "HostLoadBalancer"] as const;
export type ObjectKind = (typeof objectKinds)[number];
