import type { IronicSpec } from "./schema.ts";
import type { Details } from "./shape.ts";

type Kind = keyof Details["interfaces"];

/** The implementations of `inspect` that boot the agent, the preferred one first. */
export const agentInspectors = ["agent", "inspector"];

/** The implementation that the node has once the Host's setup is applied. Undefined: the default of another driver. */
export function interfaceOf(spec: IronicSpec, details: Details, kind: Kind): string | undefined {
  return spec.interfaces?.[kind] ?? (spec.driver === details.driver ? details.interfaces[kind] : undefined);
}

/** Whether an implementation of `inspect` or `raid` does nothing, or works through the BMC alone. */
export function lacksAgent(name: string | undefined): boolean {
  return name === undefined || /^(no-|redfish|idrac|ilo|irmc|ibmc)/.test(name);
}

/** Redfish inspection lists the machine's MAC addresses within seconds, and boots nothing. */
export function bmcListsMacs(spec: IronicSpec, details: Details): boolean {
  return interfaceOf(spec, details, "inspect")?.endsWith("redfish") ?? false;
}
