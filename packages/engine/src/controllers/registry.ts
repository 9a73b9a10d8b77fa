import { type Kind, kinds, type Resource } from "@hostwright/core";
import type { Context } from "../context.ts";
import { AddressPoolController } from "./address-pool.ts";
import { ClusterController } from "./cluster.ts";
import type { Controller } from "./controller.ts";
import { HostController } from "./host.ts";
import { ObjectController } from "./object.ts";
import { PoolController } from "./pool.ts";
import { ProviderController } from "./provider.ts";

type ControllerClass<K extends Kind> = new (stored: Extract<Resource, { kind: K }>, context: Context) => object;

/** A new kind is registered here, and nowhere else in the engine. */
const classes = {
  HostProvider: ProviderController,
  HostCluster: ClusterController,
  HostAddressPool: AddressPoolController,
  HostNetwork: ObjectController,
  HostFirewall: ObjectController,
  HostPlacementGroup: ObjectController,
  HostLoadBalancer: ObjectController,
  HostPool: PoolController,
  Host: HostController,
} satisfies { [K in Kind]: ControllerClass<K> };

/** The controllers of each kind, by name. */
export type Registry = { readonly [K in Kind]: Map<string, InstanceType<(typeof classes)[K]>> };

export function emptyRegistry(): Registry {
  return Object.fromEntries(kinds.map((kind) => [kind, new Map()])) as unknown as Registry;
}

/** All but the hosts, of which there can be very many. */
export function besideHosts(registry: Registry): Controller[] {
  return kinds.flatMap((kind): Controller[] => (kind === "Host" ? [] : [...registry[kind].values()]));
}

/** Keeps one controller for each stored object. Gives the version that it knew before. */
export function takeIn(context: Context, resource: Resource, gone: boolean): Resource | undefined {
  const controllers = context.controllers[resource.kind] as Map<string, Controller>;
  const { name, uid } = resource.metadata;
  let controller = controllers.get(name);
  const was = controller?.stored;
  if (controller && (gone || was?.metadata.uid !== uid)) {
    controllers.delete(name);
    void controller.close();
    controller.gone();
    controller = undefined;
  }
  if (gone) return was;
  if (controller) {
    const { epoch } = controller;
    controller.receive(resource);
    controller.changed(was, controller.epoch !== epoch);
    return was;
  }
  const made = new (classes[resource.kind] as new (stored: Resource, context: Context) => Controller)(
    resource,
    context,
  );
  controllers.set(name, made);
  made.changed(undefined, true);
  return was;
}
