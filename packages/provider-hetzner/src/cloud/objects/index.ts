import type { ObjectProviders, ObjectSessions } from "@hostwright/core";
import type { Account } from "../account.ts";
import { balancer, balancerSession } from "./balancer.ts";
import { firewall, firewallSession } from "./firewall.ts";
import { network, networkSession } from "./network.ts";
import { placementGroup, placementGroupSession } from "./placement-group.ts";

export const objects: ObjectProviders = {
  HostNetwork: network,
  HostFirewall: firewall,
  HostPlacementGroup: placementGroup,
  HostLoadBalancer: balancer,
};

export function objectSessions(account: Account): ObjectSessions {
  return {
    HostNetwork: networkSession(account),
    HostFirewall: firewallSession(account),
    HostPlacementGroup: placementGroupSession(account),
    HostLoadBalancer: balancerSession(account),
  };
}
