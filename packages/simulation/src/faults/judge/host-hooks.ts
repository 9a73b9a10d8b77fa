import { type Host, hookPrefix } from "@hostwright/core";
import { type Case, isKnown } from "./case.ts";
import { isApproved } from "./consent.ts";
import type { System } from "./systems.ts";

export const hostHook = `${hookPrefix}backup`;

/** A hook that a person has set on a system's Host, and has not lifted. */
export interface HostHook {
  readonly at: number;
  /** A manager has had the chance to mark it on the server, so it outlasts the Host. */
  readonly marked?: boolean;
}

export function hasHostHook(host: Host | undefined): boolean {
  return host?.metadata.annotations?.[hostHook] !== undefined;
}

/** A hook that is there binds every disruption. One that was lost with its Host still binds a destruction. */
export function judgeHostHook(c: Case, system: System, act: "stop" | "destroy"): void {
  const { hook, host } = system;
  if (!hook || system.going || !isKnown(c, hook.at)) return;
  if (hasHostHook(c.systems.hostOf(host))) c.find("hooks", `${host} goes down while its Host has a hook`);
  else if (act === "destroy" && hook.marked && !isApproved(c, host, "Retained")) {
    c.find("hooks", `${host} is destroyed, and nobody has lifted the hook that its Host had`);
  }
}
