import type { Provider } from "@hostwright/core";
import { equinix } from "@hostwright/provider-equinix";
import { hetznerCloud, hetznerRobot } from "@hostwright/provider-hetzner";
import { ironic } from "@hostwright/provider-ironic";
import { openstack } from "@hostwright/provider-openstack";
import {
  EquinixSimulator,
  HetznerCloudSimulator,
  HetznerRobotSimulator,
  IronicSimulator,
  OpenStackSimulator,
  type Simulator,
  type SimulatorOptions,
} from "@hostwright/testkit";

/** A real provider, and the simulator that stands in for its vendor. */
export interface Vendor<S extends Simulator = Simulator> {
  readonly provider: Provider;
  readonly simulator: S;
  /** The same provider, with its SSH calls passed through a wrapper. */
  readonly overShell?: (wrap: <Shell extends object>(shell: Shell) => Shell) => Provider;
}

export const vendors = {
  hetznerCloud: (options: SimulatorOptions): Vendor<HetznerCloudSimulator> => ({
    provider: hetznerCloud(),
    simulator: new HetznerCloudSimulator(options),
  }),
  equinix: (options: SimulatorOptions): Vendor<EquinixSimulator> => ({
    provider: equinix(),
    simulator: new EquinixSimulator(options),
  }),
  openstack: (options: SimulatorOptions): Vendor<OpenStackSimulator> => ({
    provider: openstack(),
    simulator: new OpenStackSimulator(options),
  }),
  ironic: (options: SimulatorOptions): Vendor<IronicSimulator> => ({
    provider: ironic(),
    simulator: new IronicSimulator(options),
  }),
  hetznerRobot(options: SimulatorOptions): Vendor<HetznerRobotSimulator> {
    const simulator = new HetznerRobotSimulator(options);
    const { shell } = simulator;
    return { provider: hetznerRobot({ shell }), simulator, overShell: (wrap) => hetznerRobot({ shell: wrap(shell) }) };
  },
};

export type VendorType = keyof typeof vendors;
export type SimulatorOf<T extends VendorType> = ReturnType<(typeof vendors)[T]>["simulator"];
export const vendorTypes = Object.keys(vendors) as VendorType[];
