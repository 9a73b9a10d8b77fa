import { minute, second } from "@hostwright/core";
import { World } from "@hostwright/simulation";
import { asNode, converge, names, usable } from "../../../packages/simulation/test/system/support.ts";

export const userDataMarker = "only-the-host-may-read-this";

/** Five providers and two pools that have converged, and then met the usual kinds of trouble. */
export async function troubledFleet() {
  const world = new World();
  const cloud = world.addAccount("hetznerCloud", { maxDestroy: 3 }, "cloud");
  const edge = world.addAccount("equinix", {}, "edge");
  const lab = world.addAccount("openstack", {}, "lab");
  const racks = world.addAccount("ironic", { overwriteUntil: "2030-01-01" }, "racks");
  const robot = world.addAccount("hetznerRobot", {}, "robot");
  world.addCluster();
  const write = (account, prefix, count, spec = {}) => {
    const labels = { role: prefix };
    for (const name of names(count, prefix))
      world.writeHost(account, name, { ...usable(account), ...spec }, { labels });
  };
  write(cloud, "web", 12, { userData: { inline: `#cloud-config\n# ${userDataMarker}\n` } });
  write(cloud, "staging", 4, { deletionPolicy: "Delete" });
  write(cloud, "bastion", 1);
  write(edge, "proxy", 6);
  write(lab, "ci", 3);
  write(racks, "storage", 8);
  write(robot, "db", 3);
  world.writePool(cloud, "workers", { replicas: 24 }, { template: asNode });
  world.writePool(edge, "ingress", { replicas: 4 }, { template: asNode });
  await converge(world, 24 * 60 * minute);

  for (const name of names(4, "staging")) world.erase("Host", name);
  world.erase("Host", "bastion-1");
  world.writeHost(racks, "storage-9", {}, { image: "broken" });
  await world.commit();
  await world.pass(40 * minute);
  world.edit("HostPool", "ingress", { replicas: 8 });
  await world.commit();
  await world.pass(40 * second);
  return { world, accounts: { cloud, edge, lab, racks, robot } };
}

/** A project with every kind of object, and with a hold, a conflict, drift, a failing target and no address left. */
export async function troubledProject() {
  const world = new World();
  const account = world.addAccount("hetznerCloud", {}, "cloud");
  const { objects } = account.simulator;
  const write = (kind, name, spec) => world.write(kind, name, { provider: "cloud", ...spec });
  const balancer = (name, location) =>
    write("HostLoadBalancer", name, {
      deletionPolicy: "Delete",
      ports: [{ port: 443 }],
      targets: { pools: ["web"] },
      hetznerCloud: { location },
    });
  const template = { addressPools: ["storage"] };
  write("HostNetwork", "inner", { cidr: "10.7.0.0/16", hetznerCloud: { zone: "eu-central" } });
  world.write("HostAddressPool", "storage", { ranges: ["10.20.0.10-10.20.0.11"], prefix: 24 });
  world.writePool(account, "web", { replicas: 2, spread: { hosts: true } }, { template });
  for (const name of ["api", "old"]) balancer(name, "fsn1");
  await converge(world);

  const [{ metadata, status }] = world.hosts();
  objects.setHealth(status.serverId, "unhealthy");
  objects.addStranger("HostFirewall", "taken");
  write("HostFirewall", "taken", { rules: [] });
  balancer("api", "nbg1");
  world.erase("HostLoadBalancer", "old");
  world.writeHost(account, "late", template);
  await world.commit();
  await world.pass(10 * minute);
  return { world, ailing: metadata.name };
}
