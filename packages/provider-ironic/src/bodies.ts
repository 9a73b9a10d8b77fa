import { mapOf, maybe, nullable } from "@hostwright/provider-kit";
import * as Type from "typebox";

/* What is read of Ironic's replies. A column of its database that can be empty arrives as null. */

const Text = nullable(Type.String());
/** Operators, drivers and the agent write these, and Ironic gives them no form. */
export const Loose = mapOf(Type.Unknown());
export type Loose = Type.Static<typeof Loose>;

/** Enough to tell whose a node is. */
export const NodeIdentity = Type.Object({ uuid: Type.String(), name: Text, extra: nullable(Loose) });

/**
 * A listing asks for these fields, so they are plain columns only. Others cost Ironic a query or a search for passwords
 * for each node, or hold user data. The optional ones need a later version of the API.
 */
export const Node = Type.Object({
  ...NodeIdentity.properties,
  driver: Type.String(),
  // Ironic hides a node's lock and error from its own project unless the owner is asked for as well.
  owner: Text,
  instance_uuid: Text,
  inspect_interface: Text,
  raid_interface: Text,
  bios_interface: Text,
  raid_config: nullable(Type.Object({ logical_disks: maybe(Type.Array(Loose)) })),
  provision_state: Type.String(),
  target_provision_state: Text,
  provision_updated_at: Text,
  power_state: Text,
  target_power_state: Text,
  last_error: Text,
  reservation: Text,
  maintenance: Type.Boolean(),
  maintenance_reason: Text,
  fault: Text,
  protected: Type.Boolean(),
  protected_reason: Text,
  retired: nullable(Type.Boolean()),
  automated_clean: nullable(Type.Boolean()),
  inspection_started_at: Text,
  inspection_finished_at: Text,
  properties: nullable(Loose),
  parent_node: Type.Optional(Text),
  firmware_interface: Type.Optional(Text),
  service_step: maybe(Loose),
  disable_power_off: maybe(Type.Boolean()),
});
export type Node = Type.Static<typeof Node>;

export const PortBody = Type.Object({
  uuid: Type.String(),
  address: Type.String(),
  node_uuid: Type.String(),
  pxe_enabled: Type.Boolean(),
  physical_network: Text,
  created_at: Type.String(),
});

export const EventBody = Type.Object({ uuid: Type.String(), created_at: Type.String(), severity: Text, event: Text });

export const DriverBody = Type.Unsafe<Record<`enabled_${string}_interfaces`, string[] | null | undefined>>({
  type: "object",
  required: ["name"],
  patternProperties: { "^enabled_.+_interfaces$": nullable(Type.Array(Type.String())) },
});

/** What Ironic's agent reports. Any of it may be missing or null. */
export const Inventory = Type.Object({
  cpu: maybe(Loose),
  memory: maybe(Loose),
  boot: maybe(Loose),
  system_vendor: maybe(Loose),
  disks: maybe(Type.Array(nullable(Loose))),
  interfaces: maybe(Type.Array(nullable(Loose))),
});
export type Inventory = Type.Static<typeof Inventory>;

export const Firmware = Type.Array(Type.Object({ component: Type.String(), current_version: Text }));
export const BiosSettings = Type.Array(Type.Object({ name: Type.String(), value: Text }));

/** Ironic leaves the link out of the last page. */
export const Paged = Type.Object({ next: Type.Optional(Text) });
