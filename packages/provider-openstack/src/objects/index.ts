import {
  type ObjectProvider,
  type ObjectProviders,
  type ObjectSessions,
  type Problem,
  parseCidr,
} from "@hostwright/core";
import { floatingProblem } from "../check.ts";
import type { Context } from "../observe.ts";
import { balancerNeeds, balancers } from "./balancer.ts";
import type { BalancerShape } from "./balancer-parts.ts";
import { changesOf } from "./calls.ts";
import { firewallDiff, firewalls } from "./firewall.ts";
import { networks } from "./network.ts";
import { type NetworkShape, networkNeeds } from "./network-needs.ts";
import { balancerSchema, networkSchema } from "./schema.ts";
import { serverGroups } from "./server-group.ts";
import { objectSession } from "./session.ts";

function problem(path: Problem["path"], message: string | false | undefined): Problem[] {
  return message ? [{ path, message }] : [];
}

/** Every other listing is left out, which pays for the parts that are read four times an hour. */
const listedEvery = 2;

const network: ObjectProvider<NetworkShape> = {
  listedEvery,
  schema: networkSchema,
  check({ cidr }) {
    const range = parseCidr(cidr);
    const tiny = typeof range !== "string" && range.last - range.first < 7n;
    return problem(["cidr"], tiny && "the gateway and DHCP leave no address for a server; use /29 or larger");
  },
  diff: (subject, object) => changesOf(networkNeeds(subject, object)),
};

const balancer: ObjectProvider<BalancerShape> = {
  listedEvery,
  schema: balancerSchema,
  fixed: ["network", "address", "driver", "flavorID", "availabilityZone"],
  check: ({ ports }, { network: name, floatingIP, driver }) => [
    ...problem(["openstack"], name === undefined && "name the balancer's network in openstack.network"),
    ...problem(["openstack", "floatingIP"], floatingProblem({ floatingIP })),
    ...(driver === "ovn" ? ports : []).flatMap(({ proxyProtocol, healthCheck }, at) => [
      ...problem(["ports", at, "proxyProtocol"], proxyProtocol && "the ovn driver has no PROXY protocol"),
      ...problem(["ports", at, "healthCheck", "path"], healthCheck?.path && "the ovn driver checks only by TCP"),
    ]),
  ],
  uses: ({ network: name }) => (name === undefined ? [] : [{ kind: "HostNetwork", name, path: ["network"] }]),
  diff: (subject, object) => changesOf(balancerNeeds(subject, object)),
};

export const objects: ObjectProviders = {
  HostNetwork: network,
  HostFirewall: { diff: firewallDiff },
  HostPlacementGroup: { listedEvery, diff: () => [] },
  HostLoadBalancer: balancer,
};

export function objectSessions(context: Context): ObjectSessions {
  return {
    HostNetwork: objectSession(context, networks),
    HostFirewall: objectSession(context, firewalls),
    HostPlacementGroup: serverGroups(context),
    HostLoadBalancer: objectSession(context, balancers),
  };
}
