import { isIPv4 } from "node:net";
import type { HostSpec, Problem } from "@hostwright/core";
import { type BootData, writtenUserData } from "@hostwright/core";
import { isReservedLabel } from "./labels.ts";
import { type HetznerCloudSpec, idIn } from "./schema.ts";

const largestUserDataBytes = 32 * 1024;
const labelWord = "[a-zA-Z0-9]([-_.a-zA-Z0-9]{0,61}[a-zA-Z0-9])?";
const labelKey = new RegExp(`^([a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?/)?${labelWord}$`);
const labelValue = new RegExp(`^(${labelWord})?$`);
const wordRule = "up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";

/** The API takes only text, and cloud-init here decodes base64. Text that fits is sent as text, which any system reads. */
export function userDataText({ userData, gzippedUserData }: BootData): string | undefined {
  return gzippedUserData && userDataProblem(userData) ? gzippedUserData.toString("base64") : userData;
}

export function userDataProblem(userData = ""): string | undefined {
  const bytes = Buffer.byteLength(userData);
  if (bytes <= largestUserDataBytes) return undefined;
  return `the user data has ${bytes} bytes, and Hetzner Cloud takes at most ${largestUserDataBytes}`;
}

function labelProblem(key: string, value: string): string | undefined {
  if (isReservedLabel(key)) return "this prefix is reserved";
  if (!labelKey.test(key)) return `a label's key is an optional DNS prefix and '/', then ${wordRule}`;
  return labelValue.test(value) ? undefined : `a label's value is empty, or ${wordRule}`;
}

function* networkProblems(spec: Partial<HetznerCloudSpec>): Iterable<Problem> {
  const hasNetwork = (spec.networks?.length ?? 0) > 0;
  if (spec.privateIP !== undefined) {
    if (!isIPv4(spec.privateIP)) yield { path: ["privateIP"], message: `"${spec.privateIP}" is not an IPv4 address` };
    if (!hasNetwork) yield { path: ["privateIP"], message: "name its network first in networks" };
  }
  for (const family of ["IPv4", "IPv6"] as const) {
    if (spec[`public${family}`] === false && spec[`primary${family}`] !== undefined) {
      yield { path: [`primary${family}`], message: `public${family} is false` };
    }
  }
  if (spec.publicIPv4 !== false || spec.publicIPv6 !== false) return;
  if (!hasNetwork) yield { path: ["publicIPv4"], message: "a server with no public address needs one of networks" };
  if (spec.firewalls?.length) yield { path: ["firewalls"], message: "firewalls apply to public addresses only" };
}

export function* problemsOf(spec: Partial<HetznerCloudSpec>, common: HostSpec): Iterable<Problem> {
  yield* networkProblems(spec);
  for (const [key, value] of Object.entries(spec.labels ?? {})) {
    const message = labelProblem(key, value);
    if (message) yield { path: ["labels", key], message };
  }
  for (const [index, fallback] of (spec.fallbacks ?? []).entries()) {
    if (!fallback.serverType && !fallback.location) {
      yield { path: ["fallbacks", index], message: "give serverType, location or both" };
    }
  }
  // Placeholders change the size, so the rendered text is measured again before it is sent.
  const tooLarge = userDataProblem(userDataText(writtenUserData(common)));
  if (tooLarge) yield { path: [], message: tooLarge };
}

/** Only ids: two projects may each have a volume of one name. */
export function identitiesOf(spec: HetznerCloudSpec): { path: Problem["path"]; value: string }[] {
  const exclusive = [
    ...(spec.volumes ?? []).map((reference, index) => ({ path: ["volumes", index], what: "volume", reference })),
    { path: ["primaryIPv4"], what: "primary IP", reference: spec.primaryIPv4 },
    { path: ["primaryIPv6"], what: "primary IP", reference: spec.primaryIPv6 },
  ];
  return exclusive
    .filter(({ reference }) => idIn(reference ?? "") !== undefined)
    .map(({ path, what, reference }) => ({ path, value: `Hetzner ${what} ${reference}` }));
}
