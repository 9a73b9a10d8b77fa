import type { BootData } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { parse } from "yaml";

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message quotes the text, which may come from a secret.
    return undefined;
  }
}

/** Metal3 takes YAML too. Much that is not network data is YAML as well, such as netplan's files. */
function parseYaml(text: string): unknown {
  try {
    const value = parse(text, { logLevel: "error" });
    return Array.isArray(value.links) || Array.isArray(value.networks) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function parseNetworkData(text: string): Result<object> {
  const value = parseJson(text.trim()) ?? parseYaml(text);
  if (value && typeof value === "object" && !Array.isArray(value)) return ok(value);
  const message = "networkData must be JSON or YAML, in the form of OpenStack's network_data.json";
  return fail(fault("InvalidSpec", "build config drive", message));
}

/** Ironic builds the ISO from this. */
export function configDriveOf(id: string, hostname: string, { userData, networkData }: BootData): Result<object> {
  const network = networkData === undefined ? undefined : parseNetworkData(networkData);
  if (network && !network.ok) return network;
  return ok({
    meta_data: { uuid: id, name: hostname, hostname, "local-hostname": hostname, local_hostname: hostname },
    user_data: userData,
    network_data: network?.value,
  });
}
