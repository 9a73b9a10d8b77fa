export { openstack } from "./provider.ts";
export type { OpenStackSettings, OpenStackSpec } from "./schema.ts";
export type { OpenStackDetails, OpenStackShape } from "./servers.ts";
