import type { Provider } from "@hostwright/core";
import { equinix } from "@hostwright/provider-equinix";
import { hetznerCloud, hetznerRobot } from "@hostwright/provider-hetzner";
import { ironic } from "@hostwright/provider-ironic";
import { openstack } from "@hostwright/provider-openstack";

export function builtInProviders(): Provider[] {
  return [hetznerCloud(), hetznerRobot(), equinix(), openstack(), ironic()];
}
