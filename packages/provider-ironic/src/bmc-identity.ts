import { isIPv6 } from "node:net";
import type { Secret, SecretIdentity } from "@hostwright/core";
import { driverInfoOf, parseAddress } from "./bmc.ts";
import type { IronicSpec } from "./schema.ts";

type Entries = Readonly<Record<string, unknown>>;

/** One BMC answers on all of these, whichever protocol a Host picks. */
const usualPorts = ["", "80", "443", "623"];

/** What vendors call the only system of a BMC, which is the one that an address without a system reaches. */
const soleSystems = ["", "0", "1", "self", "system", "system.embedded.1"];

const bridgeKeys = {
  single: ["ipmi_target_channel", "ipmi_target_address"],
  dual: ["ipmi_transit_channel", "ipmi_transit_address", "ipmi_target_channel", "ipmi_target_address"],
} as const;

/** Only under a well-known scheme does the URL parser give each host one spelling. */
function hostOf({ hostname }: URL): string {
  const written = `http://${hostname}`;
  return (URL.canParse(written) ? new URL(written).hostname : hostname).replace(/\.$/, "");
}

function endpointOf(entries: Entries): string | undefined {
  const addressKey = "redfish_address" in entries ? "redfish_address" : Object.keys(entries).find(isAddressKey);
  const address = String(entries[addressKey ?? ""]);
  const url = parseAddress(isIPv6(address) ? `[${address}]` : address);
  if (!url) return undefined;
  const port = url.port || String(entries[addressKey?.replace(/address$/, "port") ?? ""] ?? entries.client_port ?? "");
  return `${hostOf(url)} ${usualPorts.includes(port) ? "" : port}`;
}

function isAddressKey(key: string): boolean {
  return key.endsWith("_address");
}

/** Which of the machines behind one address is meant: a chassis's system, a bridged target or a power outlet. */
function machinesOf(entries: Entries): readonly string[] {
  const { ipmi_bridging: bridging, redfish_system_id: system, snmp_outlet: outlet } = entries;
  if (bridging === "single" || bridging === "dual") {
    return [`bridged ${bridgeKeys[bridging].map((key) => Number(entries[key])).join(" ")}`];
  }
  if (outlet !== undefined) return [`outlet ${outlet}`];
  if (system === undefined) return soleSystems;
  return [String(system).replace(/\/+$/, "").replace(/^.*\//, "").toLowerCase()];
}

export function bmcIdentities(spec: IronicSpec, secrets: Readonly<Record<string, Secret>>): SecretIdentity[] {
  const info = spec.bmcSecretRef && driverInfoOf(spec, secrets);
  const endpoint = info?.ok ? endpointOf(info.value.entries) : undefined;
  if (!info?.ok || endpoint === undefined) return [];
  return machinesOf(info.value.entries).map((machine) => ({ key: `bmc ${endpoint} ${machine}`, what: "the same BMC" }));
}
