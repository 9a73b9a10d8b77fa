import { IronicSimulator, simulatedOrigin, transportTo, VirtualClock } from "@hostwright/testkit";
import { contract, lostDatabase } from "./contract.ts";
import type { Site } from "./site.ts";

const clock = new VirtualClock();
const simulator = new IronicSimulator({ clock });
simulator.limitPages(5);
const steps = new Map([
  ["wipe", "clean"],
  ["install", "deploy"],
]);

const site: Site = {
  connection: { secret: simulator.secret(simulatedOrigin), clock, transport: transportTo(simulator) },
  script: (key, step, behaviour) => simulator.script(key, step, behaviour),
  setBmcPassword: (mac, password) => simulator.setBmcPassword(mac, password),
  dropDatabase: () => simulator.dropDatabase(),
  powered: (mac) => simulator.machineAt(mac)?.powered ?? false,
  did: (mac) =>
    simulator.deeds
      .filter(({ serverId }) => serverId === simulator.machineAt(mac)?.id)
      .flatMap(({ kind }) => steps.get(kind) ?? []),
};

contract(site);
lostDatabase(site);
