import { withoutDefaults } from "@hostwright/provider-kit";
import { type EquinixSpec, onDemand } from "./schema.ts";

function sorted(list: readonly string[] = []): string[] {
  return [...new Set(list)].sort();
}

/** With neither list a device gets every key, and with an empty one none, so one empty list stays. */
function keysOf({ sshKeys, sshUsers }: EquinixSpec): Pick<EquinixSpec, "sshKeys" | "sshUsers"> {
  if (!sshKeys && !sshUsers) return {};
  const needsKeys = Boolean(sshKeys?.length) || !sshUsers?.length;
  return { sshKeys: needsKeys ? sorted(sshKeys) : undefined, sshUsers: sorted(sshUsers) };
}

export function canonical(spec: EquinixSpec): EquinixSpec {
  const defaults = { reservation: onDemand, publicIPv4: true, publicIPv6: true, sshUsers: [] };
  return withoutDefaults<EquinixSpec>({ ...spec, ...keysOf(spec) }, defaults);
}
