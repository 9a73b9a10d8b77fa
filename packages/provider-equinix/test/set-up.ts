import { vendorDocument } from "@hostwright/lab/openapi";
import { EquinixSimulator, Rig, seededRandom, VirtualClock } from "@hostwright/testkit";
import { equinix } from "../src/provider.ts";

// The document lists no 429 or 503 at all, and no 403 for some calls. A trimmed copy may lack one path.
export const openApi = vendorDocument("equinix-metal.openapi.json", {
  paths: /\/operating-systems$/,
  statuses: [403, 429, 503],
  madeUp: { defragmenting: "active" },
});

export function checkedSimulator(options) {
  const simulator = new EquinixSimulator(options);
  return openApi?.watch(simulator) ?? simulator;
}

export async function setUp(options = {}) {
  const clock = new VirtualClock();
  const simulator = checkedSimulator({ clock, random: seededRandom(1) });
  const connect = () => Rig.simulate(equinix(), simulator, { clock, ...options });
  const rig = await connect();
  const host = (block = {}, name = "web-1") => rig.host(name, { ...simulator.hostBlock(1), ...block });
  return { simulator, rig, host, connect };
}
