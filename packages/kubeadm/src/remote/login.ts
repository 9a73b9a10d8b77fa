import type { Clock } from "@hostwright/core";
import type { ClusterKeys } from "../keys/names.ts";
import { type ClientCertificate, type ClientRequest, signClient } from "../keys/sign.ts";

export type Login = () => Promise<ClientCertificate>;

/** Long enough for a server whose clock is ahead of ours. */
const lifetimeMs = 2 * 3_600_000;

/** Gives the same certificate for half of its life, and then a new one. */
export function renewing(
  keys: ClusterKeys,
  who: Pick<ClientRequest, "authority" | "user" | "group">,
  clock: Pick<Clock, "now">,
): Login {
  let held: { readonly since: number; readonly certificate: Promise<ClientCertificate> } | undefined;
  return () => {
    const now = clock.now();
    // A clock that was set back could leave us with a certificate that is not valid yet.
    if (!held || Math.abs(now - held.since) >= lifetimeMs / 2)
      held = { since: now, certificate: signClient(keys, { ...who, now, lifetimeMs }) };
    return held.certificate;
  };
}
