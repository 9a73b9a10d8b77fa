import { hour } from "@hostwright/core";
import { expect } from "vitest";
import { converge, pooled } from "../system/support.ts";

export const refOf = ({ name, providerID }) => ({ name, providerID });
/** How the autoscaler names an instance that has no Node. */
export const unregistered = ({ id }) => ({ name: id, providerID: id });
export const holds = (world) => world.reports.filter(({ event }) => event?.happening?.action === "hold");
export const nodeNames = (world) => world.cluster.nodes().map(({ name }) => name);

/** The autoscaler's side of a pool, through one manager. */
export function autoscalerOf(world, manager = () => world.manager, pool = "workers") {
  const groups = () => manager().engine.nodeGroups().get("main");
  async function scale(request) {
    let answer: unknown;
    void groups()
      .scale(pool, request, 4000)
      .then((given) => (answer = given));
    await world.clock.advance(5000, () => answer !== undefined);
    return answer;
  }
  return {
    groups,
    scale,
    group: () => groups().get(pool).value,
    instances: () => groups().instances(pool).value,
    grow: async (delta) => expect(await scale({ kind: "increase", delta })).toEqual({ kind: "ok" }),
    remove: (nodes) => scale({ kind: "delete", nodes: nodes.map(refOf) }),
  };
}

/** A world whose pool autoscales, under guards that would hold any second create or delete. */
export async function autoscaled(type, { min = 0, max = 30, pool = {}, ...options } = {}) {
  const provider = { maxDestroy: 1, maxCreate: 1 };
  const spec = { replicas: undefined, autoscaling: { min, max }, ...pool };
  const site = await pooled(type, 0, { provider, pool: spec, ...options });
  return { ...site, ...autoscalerOf(site.world) };
}

export async function grown(count, options = {}, type = "hetznerCloud") {
  const site = await autoscaled(type, options);
  await site.grow(count);
  await converge(site.world, 12 * hour);
  return { ...site, nodes: site.world.cluster.nodes() };
}
