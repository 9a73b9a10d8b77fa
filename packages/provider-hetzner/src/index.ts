export { hetznerCloud } from "./cloud/provider.ts";
export type { HetznerCloudSpec } from "./cloud/schema.ts";
export type { HetznerCloudDetails, HetznerCloudShape } from "./cloud/servers.ts";
