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
  {
    verbs: ["scale", "image", "scale and roll"],
    needs: { members: [5], nodes: [true], pool: ["surge", "unavailable"] },
  },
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
  { verbs: ["add hosts", "sync ends", "hardware breaks"], needs: { type: ["equinix", "openstack"], nodes: [false] } },
  { verbs: ["reboot", "replace", "maintain", "power", "state", "cordon", "node unwell"], needs: { nodes: [true] } },
  {
    verbs: ["hook on the Host", "hook on the Host", "maintain", "lose state", "lose state", "rename", "replace"],
    needs: { hosts: [1, 2], members: [0, 2] },
  },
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

const makers = { type: ["hetznerCloud", "openstack"], spread: [false, true], hosts: [0, 1, 2] } as const;
const anyObjects = {
  ...makers,
  objects: ["unused", "inside", "balanced"],
  objectPolicy: ["Retain", "Delete", "Delete"],
} as const;
const updated = { updatePolicy: ["Replace"], hosts: [1, 2, 3], members: [0, 2, 3, 5] } as const;
const deletable = { ...makers, objects: ["unused"], objectPolicy: ["Delete"] } as const;
const balanced = { ...anyObjects, objects: ["balanced"], members: [1, 2, 3] } as const;
const serviced = { type: ["ironic"] } as const;

/** Each needs other providers or settings, so a history has only one. */
export const surroundingThemes: readonly Theme[] = [
  { verbs: ["remove object", "remove everything", "object policy", "revert", "remove", "state"], needs: anyObjects },
  {
    verbs: ["remove object", "remove only", "revert", "a stranger joins the network", "add objects"],
    needs: anyObjects,
  },
  {
    verbs: ["back up", "restore", "restore", "object policy", "object policy", "remove object", "add objects"],
    needs: anyObjects,
  },
  {
    verbs: ["restore", "object policy", "remove object"],
    needs: deletable,
  },
  {
    verbs: ["empty the pool", "remove object", "revert"],
    needs: { ...deletable, objects: ["inside"], hosts: [0], members: [1] },
  },
  { verbs: ["a stranger joins the network", "remove object"], needs: { ...deletable, type: ["hetznerCloud"] } },
  { verbs: ["rules", "ports", "open a rule by hand", "object vanishes", "lose state", "add hosts"], needs: anyObjects },
  { verbs: ["scale", "image", "reboot", "replace", "maintain", "power", "state", "size"], needs: balanced },
  { verbs: ["rename", "revert", "vanish", "replace", "lose state", "restore", "scale"], needs: balanced },
  {
    verbs: ["mishap", "mishap", "kill", "outage", "freeze", "remove everything", "add everything", "image"],
    needs: anyObjects,
  },
  { verbs: ["scale", "image", "vanish", "lose state"], needs: { ...anyObjects, spread: [true], members: [3, 5] } },
  { verbs: ["add hosts", "remove", "state", "image", "scale", "revert", "rename"], needs: { addressPool: [true] } },
  {
    verbs: ["add hosts", "remove", "replace", "lose state", "restore", "mishap", "kill"],
    needs: { addressPool: [true] },
  },
  { verbs: ["windows", "windows", "image", "size", "scale", "reboot", "replace", "revert"], needs: updated },
  { verbs: ["windows", "windows", "come of age", "lose state", "mishap", "kill", "node unwell"], needs: updated },
  { verbs: ["roll", "roll", "cancel roll", "mishap", "kill", "maintain", "scale", "windows"], needs: updated },
  { verbs: ["firmware", "firmware", "lose state", "restore", "mishap", "kill", "reboot"], needs: serviced },
  {
    verbs: ["firmware", "firmware", "power", "replace", "maintain", "image", "scale", "pause", "windows"],
    needs: serviced,
  },
];

const autoscaled = { nodes: [true], members: [1, 2, 3], hosts: [0], guards: ["tight"] } as const;
const scaling = ["autoscaler adds", "autoscaler adds", "autoscaler removes", "autoscaler removes"] as const;

/** A pool has `replicas` or an autoscaler, so these mix with no other theme. */
export const autoscalerThemes: readonly Theme[] = [
  { verbs: [...scaling, "autoscaler gives up", "bounds", "bounds", "revert"], needs: autoscaled },
  { verbs: [...scaling, "autoscaler gives up", "image", "image", "replace"], needs: autoscaled },
  { verbs: [...scaling, "back up", "restore", "restore", "lose state", "image"], needs: autoscaled },
  { verbs: [...scaling, "mishap", "mishap", "kill", "freeze", "cluster down", "outage"], needs: autoscaled },
  { verbs: [...scaling, "autoscaler gives up", "vanish", "node unwell", "stubborn pod", "pause"], needs: autoscaled },
  { verbs: [...scaling, "autoscaler gives up", "sold out"], needs: { ...autoscaled, type: ["hetznerCloud"] } },
];
