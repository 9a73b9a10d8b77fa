// What mutants are written with.
export const disruption = (file) => `packages/core/src/disruption/${file}.ts`;
export const core = (file) => `packages/core/src/${file}.ts`;

export const never = (file, condition) => [file, condition, "false"];
export const always = (file, condition) => [file, condition, "true"];

/** Histories that have all these parts, without the slow ones that grow a pool to thirty. */
export const among = (...parts) => `^(?!.*replicas=30)${parts.map((part) => `(?=.*${part})`).join("")}`;
export const cloud = (...parts) => among("type=(hetznerCloud|openstack|equinix)", ...parts);
