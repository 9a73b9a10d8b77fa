import { isIPv4 } from "node:net";
import { closed, flag, type ObjectSpecs, oneOf, type Problem, text, textOrInteger } from "@hostwright/core";
import * as Type from "typebox";

export const standardType = "lb11";

export const balancerSchema = closed(
  {
    type: Type.Optional(text("The load balancer type's name or id. Default lb11.")),
    location: Type.Optional(text("The location's name or id, such as fsn1. It is needed unless the spec has `adopt`.")),
    network: Type.Optional(textOrInteger("The name or id of a network, through which it then reaches its servers.")),
    privateIP: Type.Optional(text("A fixed IPv4 address in `network`.", { format: "ipv4" })),
    public: flag("Whether it answers on its public addresses. Default true."),
    algorithm: Type.Optional(
      oneOf(["round_robin", "least_connections"], "How it picks a target. Default round_robin."),
    ),
  },
  "A Hetzner Cloud load balancer.",
);

export type BalancerBlock = Type.Static<typeof balancerSchema>;

export function* balancerProblems({ adopt }: ObjectSpecs["HostLoadBalancer"], block: BalancerBlock): Iterable<Problem> {
  const at = (field: string, message: string): Problem => ({ path: ["hetznerCloud", field], message });
  const { location, network, privateIP } = block;
  if (location === undefined && !adopt) yield at("location", "say where the load balancer is to be, such as fsn1");
  if (privateIP !== undefined && !isIPv4(privateIP)) yield at("privateIP", `"${privateIP}" is not an IPv4 address`);
  if (network !== undefined) return;
  if (privateIP !== undefined) yield at("privateIP", "name its network in network");
  if (block.public === false) yield at("public", "a load balancer with no public address needs a network");
}
