import type { ObjectKind } from "@hostwright/core";
import type { EquinixSpec } from "@hostwright/provider-equinix";
import type { HetznerCloudSpec, RobotSpec } from "@hostwright/provider-hetzner";
import type { OpenStackSpec } from "@hostwright/provider-openstack";
import { type Vendor, type VendorType, vendors } from "@hostwright/simulation";
import type { SimulatorOptions } from "@hostwright/testkit";

/** The blocks of an inventory's Hosts and pools. A physical pool's block is only part of a Host's. */
type Blocks<Spec> = readonly Partial<Spec>[];

/** The inventory's networks and firewalls, by `keyOf`. The sync makes those, and a namesake would be a Conflict. */
type Made = ReadonlySet<string>;

const kindOf: Readonly<Record<string, ObjectKind>> = {
  networks: "HostNetwork",
  firewalls: "HostFirewall",
  securityGroups: "HostFirewall",
};

function lacking(names: readonly string[], field: string, made: Made): string[] {
  return names.filter((name) => !made.has(`${kindOf[field]}/${name}`));
}

function distinct(names: readonly (string | number | readonly (string | number)[] | undefined)[]): string[] {
  return [...new Set(names.flat().filter((name) => typeof name === "string"))];
}

function hetznerCloud(options: SimulatorOptions, blocks: Blocks<HetznerCloudSpec>, made: Made): Vendor {
  const vendor = vendors.hetznerCloud(options);
  const named = (
    field: "sshKeys" | "networks" | "firewalls" | "volumes" | "placementGroup" | `primaryIPv${4 | 6}`,
  ): string[] => distinct(blocks.map((block) => block[field]));
  for (const name of named("sshKeys")) vendor.simulator.add("ssh_keys", name);
  for (const name of named("placementGroup")) vendor.simulator.add("placement_groups", name);
  for (const kind of ["networks", "firewalls", "volumes"] as const)
    for (const name of lacking(named(kind), kind, made)) vendor.simulator.add(kind, name);
  for (const version of [4, 6] as const)
    for (const name of named(`primaryIPv${version}`)) vendor.simulator.addPrimaryIp(name, `ipv${version}`, false);
  return vendor;
}

function equinix(options: SimulatorOptions, blocks: Blocks<EquinixSpec>): Vendor {
  const vendor = vendors.equinix(options);
  for (const label of distinct(blocks.map(({ sshKeys }) => sshKeys))) vendor.simulator.addSshKey(label);
  return vendor;
}

function openstack(options: SimulatorOptions, blocks: Blocks<OpenStackSpec>, made: Made): Vendor {
  const vendor = vendors.openstack(options);
  const builtIn = ["private", "public", "default"];
  const wanted = {
    networks: blocks.map(({ networks }) => networks),
    securityGroups: blocks.map(({ securityGroups }) => securityGroups),
    serverGroups: blocks.map(({ serverGroup }) => serverGroup),
  };
  for (const kind of ["networks", "securityGroups", "serverGroups"] as const)
    for (const name of lacking(distinct(wanted[kind]), kind, made))
      if (!builtIn.includes(name)) vendor.simulator.add(kind, name);
  for (const name of distinct(blocks.map(({ image }) => image))) vendor.simulator.republishImage(name);
  for (const name of distinct(blocks.map(({ keyPair }) => keyPair))) vendor.simulator.addKeyPair(name);
  return vendor;
}

function hetznerRobot(options: SimulatorOptions, blocks: Blocks<RobotSpec>): Vendor {
  const vendor = vendors.hetznerRobot(options);
  const firstNumber = vendor.simulator.machine(0).number;
  /** The simulated shell knows each machine by the address that it was racked with. */
  const racked = new Map<string, string>();
  for (const { serverNumber, ip, rootDevices = [] } of blocks) {
    if (serverNumber === undefined || ip === undefined) continue;
    const machine = vendor.simulator.machine(serverNumber - firstNumber);
    racked.set(ip, machine.ip);
    machine.ip = ip;
    const [model] = machine.disks;
    const disks = rootDevices.flatMap(({ wwn }) => (wwn && model ? [{ ...model, wwn }] : []));
    if (disks.length > 0) machine.disks.splice(0, machine.disks.length, ...disks);
  }
  const readdress = <Shell extends object>(shell: Shell): Shell =>
    new Proxy(shell, {
      get:
        (_shell, method) =>
        (login: { host: string }, ...rest: unknown[]) =>
          Reflect.apply(Reflect.get(shell, method) as () => unknown, shell, [
            { ...login, host: racked.get(login.host) },
            ...rest,
          ]),
    });
  return { ...vendor, provider: vendor.overShell?.(readdress) ?? vendor.provider };
}

/** A vendor that has the machines, keys and networks that these blocks name. Its catalog of types stays its own. */
export const stocked: Record<VendorType, (options: SimulatorOptions, blocks: Blocks<object>, made: Made) => Vendor> = {
  hetznerCloud,
  equinix,
  openstack,
  hetznerRobot,
  // Its rack has a machine for every MAC address.
  ironic: vendors.ironic,
};
