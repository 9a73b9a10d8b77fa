import { type Address, type CloudObject, minute, type SeenTarget } from "@hostwright/core";
import { fault } from "@hostwright/errors";
import { maybe } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { Id, Named } from "../client.ts";
import { cloudControllerLabel, type Labels, withoutMark } from "../labels.ts";
import { PrivateNet } from "../server-body.ts";
import type { BalancerBlock } from "./balancer-schema.ts";
import { commonOf, protectedFields } from "./calls.ts";
import { Service } from "./services.ts";

const TargetBody = Type.Object({
  type: Type.String(),
  server: maybe(Type.Object({ id: Id })),
  ip: maybe(Type.Object({ ip: Type.String() })),
  label_selector: maybe(Type.Object({ selector: Type.String() })),
  use_private_ip: maybe(Type.Boolean()),
  health_status: maybe(Type.Array(Type.Object({ status: Type.Optional(Type.String()) }))),
});
type TargetBody = Type.Static<typeof TargetBody>;

const PublicAddress = Type.Object({ ip: maybe(Type.String()) });

export const BalancerBody = Type.Object({
  ...protectedFields,
  created: Type.String(),
  load_balancer_type: Named,
  location: Named,
  algorithm: Type.Object({ type: Type.String() }),
  public_net: Type.Object({ enabled: Type.Boolean(), ipv4: PublicAddress, ipv6: PublicAddress }),
  private_net: PrivateNet,
  services: Type.Array(Service),
  targets: Type.Array(TargetBody),
});
export type BalancerBody = Type.Static<typeof BalancerBody>;

export interface BalancerDetails {
  readonly type: Named;
  readonly location: Named;
  readonly algorithm: BalancerBody["algorithm"]["type"];
  readonly public: boolean;
  readonly attachment?: BalancerBody["private_net"][number];
  readonly services: readonly Service[];
  /** All but the mark. */
  readonly labels: Labels;
}

export interface BalancerShape {
  readonly kind: "HostLoadBalancer";
  readonly block: BalancerBlock;
  readonly details: BalancerDetails;
}

export type Balancer = CloudObject<BalancerDetails>;

const longestBuildMs = 10 * minute;

function healthOf({ health_status }: TargetBody): SeenTarget["health"] {
  const statuses = (health_status ?? []).map(({ status }) => status);
  if (statuses.includes("unhealthy")) return "unhealthy";
  return statuses.length > 0 && statuses.every((status) => status === "healthy") ? "healthy" : "unknown";
}

function seenTargets({ targets }: BalancerBody, wantsPrivate: boolean): SeenTarget[] {
  return targets.flatMap((target) => {
    const health = healthOf(target);
    if (target.type === "ip" && target.ip) return { address: target.ip.ip, health };
    if (target.type !== "server" || !target.server) return [];
    const incomplete = wantsPrivate && !target.use_private_ip;
    return { serverId: String(target.server.id), health, ...(incomplete && { incomplete }) };
  });
}

function addressesOf({ public_net: { enabled, ipv4, ipv6 }, private_net }: BalancerBody): Address[] {
  const external = enabled ? [ipv4.ip, ipv6.ip].flatMap((ip) => ip ?? []) : [];
  return [
    ...external.map((address): Address => ({ type: "ExternalIP", address })),
    ...private_net.map(({ ip }): Address => ({ type: "InternalIP", address: ip })),
  ];
}

/** A new load balancer is shown before it has its public address. */
function stateOf({ public_net, created }: BalancerBody, now: number): Pick<Balancer, "state" | "fault"> {
  if (!public_net.enabled || public_net.ipv4.ip) return { state: "settled" };
  if (now - Date.parse(created) < longestBuildMs) return { state: "busy" };
  return { state: "failed", fault: fault("OperationFailed", "create load balancer", "Hetzner gave it no address") };
}

export function toBalancer(body: BalancerBody, now: number): Balancer {
  const common = commonOf(body);
  const {
    labels,
    load_balancer_type: type,
    location,
    private_net: [attachment],
  } = body;
  const isOurOwn = common.mark !== undefined && common.mark.origin !== "adopted";
  const selectors = body.targets.filter(({ type }) => type === "label_selector");
  return {
    ...common,
    ...stateOf(body, now),
    ...(cloudControllerLabel in labels && { ownedBy: "the cloud controller" }),
    usedBy: selectors.map(({ label_selector }) => ({ what: `the label selector "${label_selector?.selector}"` })),
    addresses: addressesOf(body),
    ports: body.services.map(({ listen_port }) => listen_port),
    targets: seenTargets(body, isOurOwn && attachment !== undefined),
    details: {
      type: { id: type.id, name: type.name },
      location: { id: location.id, name: location.name },
      algorithm: body.algorithm.type,
      public: body.public_net.enabled,
      attachment,
      services: body.services,
      labels: withoutMark(labels),
    },
  };
}
