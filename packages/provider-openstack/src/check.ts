import { isIPv4 } from "node:net";
import type { HostSpec, Problem } from "@hostwright/core";
import { type BootData, writtenUserData } from "@hostwright/core";
import { prefix } from "./metadata.ts";
import type { OpenStackSpec } from "./schema.ts";

/** Nova takes 65,535 characters of base64. */
const mostUserDataBytes = 49_149;

export function userDataProblem({ userData = "", gzippedUserData }: BootData): string | undefined {
  const bytes = Buffer.byteLength(gzippedUserData ?? userData);
  return bytes > mostUserDataBytes
    ? `the user data has ${bytes} bytes, and Nova takes at most ${mostUserDataBytes}`
    : undefined;
}

function metadataKeyProblem(key: string): string | undefined {
  if (key.toLowerCase().startsWith(prefix)) return `keys that start with "${prefix}" hold the ownership mark`;
  return /^[-\w:. ]{1,255}$/.test(key) ? undefined : "a key takes up to 255 letters, digits, spaces and any of -_:.";
}

export function floatingProblem({ floatingIP, networks }: Partial<OpenStackSpec>): string | undefined {
  if (floatingIP === undefined) return undefined;
  const { network, address } = floatingIP;
  if ((network === undefined) === (address === undefined)) return "give either network or address";
  if (address !== undefined && !isIPv4(address)) return "the address is not an IPv4 address";
  return networks?.length === 0 ? "a floating IP needs a port, so list a network in networks" : undefined;
}

export function check(spec: Partial<OpenStackSpec>, { common }: { readonly common: HostSpec }): Problem[] {
  const problems: Problem[] = [];
  function report(path: Problem["path"], message: string | false | undefined): void {
    if (message) problems.push({ path, message });
  }
  for (const key of Object.keys(spec.metadata ?? {})) report(["metadata", key], metadataKeyProblem(key));
  for (const [index, fallback] of (spec.fallbacks ?? []).entries()) {
    report(["fallbacks", index], Object.keys(fallback).length === 0 && "give a flavor, an availabilityZone or both");
  }
  report(["floatingIP"], floatingProblem(spec));
  report(["securityGroups"], spec.securityGroups && spec.networks?.length === 0 && "security groups need a network");
  report([], userDataProblem(writtenUserData(common)));
  return problems;
}
