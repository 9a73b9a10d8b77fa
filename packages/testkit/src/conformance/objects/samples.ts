import assert from "node:assert/strict";
import type { FirewallRule, ObjectIds, ObjectKind, Provider, Server } from "@hostwright/core";
import type { RigHost } from "../../rig-host.ts";
import { RigObject } from "../../rig-object.ts";
import type { ObjectControls } from "../../simulators/simulator.ts";
import type { Case, World } from "../world.ts";

export const ssh: FirewallRule = {
  direction: "in",
  protocol: "tcp",
  port: "22",
  cidrs: ["192.0.2.0/24", "2001:db8::/32"],
};

const specs: Record<ObjectKind, RigObject["spec"]> = {
  HostNetwork: { cidr: "10.0.0.0/16" },
  HostFirewall: { rules: [ssh, { direction: "in", protocol: "icmp", cidrs: ["0.0.0.0/0"] }] },
  HostPlacementGroup: {},
  HostLoadBalancer: { ports: [{ port: 6443 }, { port: 80, targetPort: 8080, healthCheck: { path: "/healthz" } }] },
};

function declares(provider: Provider, kind: ObjectKind): boolean {
  return provider.kind === "cloud" && provider.objects?.[kind] !== undefined;
}

/** A case for the providers that declare this kind. */
export function about(kind: ObjectKind, name: string, run: Case["run"]): Case {
  return { name: `${kind}: ${name}`, applies: (provider) => declares(provider, kind), run };
}

export function controls({ simulator }: World): ObjectControls {
  return simulator.objects ?? assert.fail("the provider declares `objects`, and its simulator has none");
}

function idsOf(objects: readonly RigObject[]): ObjectIds {
  return Object.fromEntries(objects.map(({ kind, name, id }) => [kind, { [name]: id }]));
}

/** One that is yet to be made. A load balancer's network is made at once, and is in `needs`. */
export async function sample(
  world: World,
  kind: ObjectKind,
  name = "main",
): Promise<RigObject & { needs: RigObject[] }> {
  const inNetwork = kind === "HostLoadBalancer" && declares(world.provider, "HostNetwork");
  const needs = inNetwork ? [await made(world, "HostNetwork", `${name}-net`)] : [];
  const object = new RigObject(world.rig, kind, name, specs[kind], controls(world).block(kind, needs[0]?.name));
  return Object.assign(object, { ids: idsOf(needs), needs });
}

export async function made(world: World, kind: ObjectKind, name?: string): ReturnType<typeof sample> {
  const object = await sample(world, kind, name);
  await object.converge();
  return object;
}

/** The nth host, which names these objects. */
export function hostUsing(world: World, n: number, objects: readonly RigObject[]): RigHost {
  const host = world.host(n);
  const { provider } = world;
  for (const { kind, name } of objects) {
    const field = provider.kind === "cloud" ? provider.placementGroups?.field : undefined;
    const naming =
      kind === "HostPlacementGroup"
        ? { [field ?? assert.fail("the provider has no `placementGroups`")]: name }
        : controls(world).naming(kind as "HostNetwork" | "HostFirewall", name);
    host.block = { ...host.block, ...naming };
  }
  host.ids = idsOf(objects);
  return host;
}

export async function usedBy(object: RigObject, { id }: Server): Promise<boolean> {
  return (await object.read())?.usedBy.some(({ serverId }) => serverId === id) === true;
}

/** The ids of what has come to exist since this was called. */
export function additions(world: World, kind: ObjectKind): () => string[] {
  const before = controls(world).ids(kind);
  return () =>
    controls(world)
      .ids(kind)
      .filter((id) => !before.includes(id));
}
