import { minute } from "@hostwright/core";
import { expect } from "vitest";
import { asNode, fleet, serving, story } from "./support.ts";

export const bmc = (version, file = `bmc-${version}`) => [
  { component: "bmc", version, url: `http://127.0.0.1/${file}.bin` },
];
export const good = { firmware: bmc("2.0"), bios: { Turbo: "Off" } };
export const wrongPair = { firmware: bmc("2.0", "bmc-1.5") };
/** The system is shut down, and then Ironic restarts the machine. */
export const service = ["power", "reset"];
export const refused = { firmware: bmc("2.0", "broken-2.0") };

export function controls({ world, account, simulator }) {
  const macOf = (name) => simulator.hostBlock(world.machineOf(name)).bootMac;
  const hosts = () => [...world.inventory.values()].filter(({ kind }) => kind === "Host");
  const bmcOf = (name = "web-1") => simulator.bmcOf(macOf(name));
  const before = simulator.deeds.length;
  return {
    world,
    account,
    simulator,
    macOf,
    bmcOf,
    /** Gives every Host these fields in place of the `firmware` and `bios` that it had. */
    want(block, spec = {}) {
      for (const { metadata, spec: was } of hosts())
        world.edit("Host", metadata.name, {
          ...spec,
          ironic: { ...was.ironic, firmware: undefined, bios: undefined, ...block },
        });
    },
    flashes: () => hosts().map(({ metadata }) => bmcOf(metadata.name).flashes.length),
    done: () => simulator.deeds.slice(before).flatMap(({ kind }) => (kind === "edit" ? [] : kind)),
    reasons: () =>
      world
        .hosts()
        .map(({ metadata }) => world.condition("Host", metadata.name).reason)
        .sort(),
    ready: (name = "web-1") => world.condition("Host", name),
    drift: () => world.condition("Host", "web-1", "Drifted"),
    async rest(ms = 25 * minute) {
      await world.commit();
      await world.until(() => false, ms);
      expect(
        world.reports.filter(({ kind }) => kind === "defect"),
        story(world),
      ).toEqual([]);
    },
  };
}

export const running = async (count, options) => controls(await fleet("ironic", count, options));
export const nodes = (count, options) => running(count, { host: asNode, cluster: {}, ...options });

/** The fewest Nodes that served at once, and the pods that were on a machine as it was restarted. */
export function watch({ world, simulator }) {
  const seen = { fewest: Infinity, pods: [] };
  world.everyBeat(() => {
    seen.fewest = Math.min(seen.fewest, serving(world).length);
  });
  let read = simulator.deeds.length;
  world.afterRequest = () => {
    for (const { kind, server } of simulator.deeds.slice(read))
      if (kind !== "edit") seen.pods.push(...world.cluster.podsOn(server.name));
    read = simulator.deeds.length;
  };
  return seen;
}
