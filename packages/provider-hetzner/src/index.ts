export { hetznerCloud } from "./cloud/provider.ts";
export type { HetznerCloudSpec } from "./cloud/schema.ts";
export type { HetznerCloudDetails, HetznerCloudShape } from "./cloud/servers.ts";
export { type HetznerRobotOptions, hetznerRobot } from "./robot/provider.ts";
export type { RobotSettings, RobotSpec } from "./robot/schema.ts";
export type { RobotShape } from "./robot/shape.ts";
export type { Shell as RobotShell } from "./robot/shell.ts";
