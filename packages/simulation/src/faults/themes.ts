import type { VerbName } from "./histories.ts";
import type { Setting } from "./setting.ts";

/** Verbs that bear on one another, and the settings in which they have something to act on. */
export interface Theme {
  readonly verbs: readonly VerbName[];
  readonly needs?: { readonly [Field in keyof Setting]?: readonly Setting[Field][] };
}

const clouds = ["hetznerCloud", "equinix", "openstack"] as const;
const physical = ["ironic", "hetznerRobot"] as const;

/** A history keeps to a theme or two, since faults hide where a few verbs meet again and again. */
export const themes: readonly Theme[] = [
  { verbs: ["image", "site", "size", "reword", "updatePolicy", "state", "revert"] },
  { verbs: ["scale", "scale", "image", "image", "add hosts", "revert", "approve"], needs: { members: [2, 3, 5] } },
  { verbs: ["scale", "image"], needs: { members: [5], nodes: [true], pool: ["surge", "unavailable"] } },
  { verbs: ["remove", "remove all", "remove only", "deletionPolicy", "revert", "forget"] },
  { verbs: ["rename", "rename", "revert", "revert", "remove", "sync ends"] },
  { verbs: ["back up", "restore", "restore", "deletionPolicy", "remove", "replace", "image"] },
  { verbs: ["restore", "deletionPolicy", "remove"], needs: { deletionPolicy: ["Delete"] } },
  { verbs: ["lose state", "forget", "maintain", "retry", "scale"] },
  { verbs: ["power cut", "lose state", "vanish", "overwriteUntil", "power off by hand"], needs: { type: ["ironic"] } },
  {
    verbs: ["add hosts", "sync ends", "hardware breaks", "vanish", "onVanished", "vendor fails"],
    needs: { type: clouds },
  },
  { verbs: ["reboot", "replace", "maintain", "power", "state", "cordon", "node unwell"], needs: { nodes: [true] } },
  { verbs: ["hook", "uncordon", "lift hooks", "replace", "maintain", "state"], needs: { nodes: [true] } },
  {
    verbs: ["stubborn pod", "control plane", "drop node", "force drains", "replace", "cluster down", "state"],
    needs: { nodes: [true] },
  },
  { verbs: ["adopt", "adopt", "replace", "state", "image", "sold out", "site"] },
  { verbs: ["add a machine to inspect", "state", "approve", "overwriteUntil"], needs: { type: physical } },
  { verbs: ["add a machine with a dead BMC", "add a Host with another's BMC", "remove"], needs: { type: ["ironic"] } },
  { verbs: ["add a Host with a foreign Node's name", "state", "remove"], needs: { nodes: [true] } },
  {
    verbs: ["node unwell", "put aside", "hardware breaks", "odd status", "power off by hand", "vanish", "maintain"],
    needs: { pool: ["repair"], members: [2, 3, 5] },
  },
  { verbs: ["relabel", "retire a machine", "replace", "scale", "image"], needs: { type: physical, members: [1, 2] } },
  { verbs: ["pause", "observe", "state", "image", "replace", "remove"] },
  { verbs: ["outage", "throttle", "rotate credentials", "wrong credentials", "vendor fails", "add hosts", "replace"] },
  { verbs: ["mishap", "mishap", "kill", "freeze", "clock jump", "image", "replace", "scale"] },
];
