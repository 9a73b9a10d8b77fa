import type { HostSpec, Problem } from "@hostwright/core";
import { type EquinixSpec, isReservationId } from "./schema.ts";
import { isOwnTag } from "./tags.ts";

const customIpxe = "custom_ipxe";

function* ipxeProblems(spec: Partial<EquinixSpec>, installs: boolean, common: HostSpec): Iterable<Problem> {
  const { operatingSystem, ipxeScriptUrl: url } = spec;
  if (url === undefined) {
    // The script can also be the user data.
    if (operatingSystem === customIpxe && installs && !common.userData) {
      yield { path: ["operatingSystem"], message: `${customIpxe} needs ipxeScriptUrl, or a script as user data` };
    }
    return;
  }
  if (operatingSystem !== customIpxe)
    yield { path: ["ipxeScriptUrl"], message: `operatingSystem must be ${customIpxe}` };
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    yield { path: ["ipxeScriptUrl"], message: "this is not an http(s) URL" };
}

export function* problemsOf(spec: Partial<EquinixSpec>, installs: boolean, common: HostSpec): Iterable<Problem> {
  yield* ipxeProblems(spec, installs, common);
  for (const [index, tag] of (spec.tags ?? []).entries()) {
    if (isOwnTag(tag)) yield { path: ["tags", index], message: "this prefix is reserved" };
  }
  for (const [index, { plan, metro, reservation }] of (spec.fallbacks ?? []).entries()) {
    if (reservation !== undefined) continue;
    const path = ["fallbacks", index];
    if (!plan && !metro) yield { path, message: "give plan, metro or reservation" };
    else if (isReservationId(spec.reservation)) {
      yield {
        path,
        message: "the first choice's reservation is one machine; give this fallback its own, or on-demand",
      };
    }
  }
}

export function identitiesOf({ reservation }: EquinixSpec): { path: Problem["path"]; value: string }[] {
  return isReservationId(reservation) ? [{ path: ["reservation"], value: `Equinix reservation ${reservation}` }] : [];
}
