import type { Gate } from "@hostwright/core";

/** Admits every request. */
export const openGate: Gate = { admit: () => undefined, report: () => undefined };
