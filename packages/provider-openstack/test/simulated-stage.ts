import {
  FaultInjector,
  OpenStackSimulator,
  Rig,
  seededRandom,
  simulatedOrigin,
  transportTo,
  VirtualClock,
} from "@hostwright/testkit";
import { openstack } from "../src/index.ts";
import type { Stage } from "./contract.ts";

export function simulatedStage(): Stage & { simulator: OpenStackSimulator; clock: VirtualClock } {
  const clock = new VirtualClock();
  const simulator = new OpenStackSimulator({ clock, random: seededRandom(1) });
  const faults = new FaultInjector(transportTo(simulator));
  simulator.configure({ hypervisors: 3 });
  return {
    simulator,
    clock,
    faults,
    connect: (project, options) =>
      Rig.connect(openstack(), {
        secret: simulator.secret(simulatedOrigin, project),
        clock,
        transport: faults.send,
        ...options,
      }),
    async request(...request) {
      const { status, body } = simulator.request(...request);
      return { status, json: JSON.parse(body || "null") };
    },
    async until(check) {
      for (let seconds = 0; !(await check()); seconds++) {
        if (seconds > 600) throw new Error("the cloud did not settle");
        await clock.advance(1000);
      }
    },
    add: async (kind, name) => simulator.add(kind, name),
    addForeign: async (kind, name) => simulator.add(kind, name, { foreign: true }),
    addDemandingImage: async (name, needs) => simulator.add("images", name, needs),
    addKeyPair: async (name) => simulator.addKeyPair(name),
    addFloatingIp: async () => simulator.addFloatingIp(),
    floatingIps: async () => simulator.floatingIps(),
    republishImage: async (name) => simulator.republishImage(name),
    setLocked: async (id, locked) => simulator.setLocked(id, locked),
    vanish: async (id) => simulator.vanish(id),
    limitInstances: async (limit) => simulator.setQuota({ instances: limit ?? Infinity }),
  };
}
