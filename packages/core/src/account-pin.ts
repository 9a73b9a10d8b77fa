import { digest } from "./digest.ts";
import type { HostProvider } from "./resources.ts";
import type { Hold, HostProviderStatus } from "./status.ts";

type Pin = NonNullable<HostProviderStatus["pinned"]>;

export interface PinCase {
  readonly hostProvider: HostProvider;
  /** The vendor's project id, where it has one. */
  readonly accountId: string | undefined;
  readonly credential: string;
  /** Whether any Host has a server on record, and whether the listing shows one of those. */
  readonly recorded: "none" | "seen" | "unseen";
  /** The id of the hold that a person has approved. */
  readonly approval: string | undefined;
  readonly entropy: string;
}

export type PinVerdict =
  | { readonly kind: "accepted"; readonly pin: Pin }
  | { readonly kind: "frozen"; readonly hold: Hold }
  | { readonly kind: "invalid"; readonly message: string };

/** A valid credential for another project would show every server as gone. */
export function checkPin({ hostProvider, accountId, credential, recorded, approval, entropy }: PinCase): PinVerdict {
  const { type, fleet } = hostProvider.spec;
  const pinned = hostProvider.status?.pinned;
  const salt = pinned?.salt ?? entropy.slice(0, 16);
  const pin = { type, fleet, salt, account: accountId ?? digest(salt, credential) };
  if (recorded === "none") return { kind: "accepted", pin };
  if (pinned && (pinned.type !== type || pinned.fleet !== fleet)) {
    const message = `Its hosts are bound under type ${pinned.type} and fleet ${pinned.fleet}. Change it back, or add a new HostProvider.`;
    return { kind: "invalid", message };
  }
  // A HostProvider that was put back has no salt until it is accepted, and a hold has to keep its id to be approved.
  const held = pinned ? digest(salt, pin.account) : digest(hostProvider.metadata.uid ?? "", accountId ?? credential);
  const id = held.slice(0, 10);
  if (pinned?.account === pin.account || recorded === "seen" || approval === id) return { kind: "accepted", pin };
  const message = `The credential ${pinned ? "has changed and " : ""}sees none of the recorded servers, so it may be another project's. They would be taken for gone.`;
  return { kind: "frozen", hold: { id, reason: "AccountChanged", message } };
}
