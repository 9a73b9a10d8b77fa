import { contentsOf } from "./object-contract.ts";
import { RigObject, targetAt } from "./object-rig.ts";
import { byHand } from "./service-contract.ts";
import { simulatedStage } from "./simulated-stage.ts";

export const ssh = { direction: "in", protocol: "tcp", port: 22, cidrs: ["192.0.2.0/24"] };
export const isWrite = ({ method, url }) => method !== "GET" && !url.includes("/identity/");

/** A simulated project, and one object of each kind that is yet to be made. */
export async function project(options?) {
  const cloud = simulatedStage();
  const rig = await cloud.connect("ours", options);
  const network = new RigObject(rig, "HostNetwork", "inner", { cidr: "10.8.0.0/24" }, { externalNetwork: "public" });
  const firewall = new RigObject(rig, "HostFirewall", "edge", { rules: [ssh] });
  const group = new RigObject(rig, "HostPlacementGroup", "workers-1");
  const block = { network: "inner", floatingIP: { network: "public" } };
  const balancer = new RigObject(rig, "HostLoadBalancer", "api", { ports: [{ port: 80 }, { port: 443 }] }, block);
  balancer.targets = [targetAt("a", "10.8.0.11")];
  const all = [network, firewall, group, balancer];
  const build = async () => {
    for (const object of all) await object.converge();
  };
  return {
    ...cloud,
    ...byHand(cloud),
    rig,
    network,
    firewall,
    group,
    balancer,
    all,
    build,
    contents: () => contentsOf(cloud),
  };
}
