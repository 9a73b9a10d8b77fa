import { vendorDocument } from "@hostwright/lab/openapi";
import { HetznerCloudSimulator, Rig, RigObject, seededRandom, VirtualClock } from "@hostwright/testkit";
import { hetznerCloud } from "../src/cloud/provider.ts";

// A trimmed copy of the document may lack these collections. Where it has them, they are checked.
export const openApi = vendorDocument("hetzner-cloud.openapi.json", {
  paths: /^\/v1\/(volumes|primary_ips|floating_ips|load_balancers|load_balancer_types)\b/,
  madeUp: { defragmenting: "unknown" },
});

export function checkedSimulator(options) {
  const simulator = new HetznerCloudSimulator(options);
  return openApi?.watch(simulator) ?? simulator;
}

export async function setUp(options = {}) {
  const clock = new VirtualClock();
  const simulator = checkedSimulator({ clock, random: seededRandom(1) });
  const connect = () => Rig.simulate(hetznerCloud(), simulator, { clock, ...options });
  const rig = await connect();
  const host = (block = {}, name = "web-1") => rig.host(name, { ...simulator.hostBlock(1), ...block });
  const object = (kind, name, spec, block) => new RigObject(rig, kind, name, spec, block);
  return { simulator, person: simulator.console, rig, host, object, connect };
}
