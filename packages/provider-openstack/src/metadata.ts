import { digest, encodeMark, type Mark, markKeys } from "@hostwright/core";
import { mapOf } from "@hostwright/provider-kit";
import * as Type from "typebox";

export const Metadata = mapOf(Type.String());
export type Metadata = Readonly<Record<string, string>>;

/** The mark is metadata, since tags are too short for a host's name. Keys may not hold a slash. */
export const prefix = "hostwright:";

/** What Nova does not remember by itself. */
export const notes = {
  /** The Host's image as it was written, and the id that it had then. */
  image: `${prefix}image`,
  imageId: `${prefix}image-id`,
  /** The Host's `floatingIP.network` as it was written when the address was last checked. */
  floatingNetwork: `${prefix}floating-network`,
  /** The address that the server has because its Host asks for one. It is taken off when the Host no longer does. */
  floatingAddress: `${prefix}floating-address`,
} as const;

/** Nova merges this into the metadata in one step. It removes no key, so a part that the mark lacks is emptied. */
export function markUpdate(mark: Mark, present: Mark | undefined): Metadata {
  const stale = markKeys.filter((key) => present?.[key] !== undefined).map((key) => [prefix + key, ""]);
  return { ...Object.fromEntries(stale), ...encodeMark(mark, prefix) };
}

const claimPrefix = `${prefix}keys-`;
/** As many digests as one value holds. */
const claimsInNote = 10;

export function claimOf(key: string): string {
  return digest("", key);
}

/** The digests of the keys that came from the Host. Only those are ever removed, even after the state is lost. */
export function claimsIn(metadata: Metadata): string[] {
  return Object.entries(metadata).flatMap(([key, value]) => (key.startsWith(claimPrefix) ? value.split(" ") : []));
}

/** Sets the Host's keys, and removes those that it once had and has no longer. */
export function withHostKeys(metadata: Metadata, wanted: Metadata = {}): Metadata {
  const before = claimsIn(metadata);
  const kept = Object.entries(metadata).filter(
    ([key]) => !key.startsWith(claimPrefix) && !before.includes(claimOf(key)),
  );
  const claims = Object.keys(wanted).map(claimOf).sort();
  const claimNotes = Array.from({ length: Math.ceil(claims.length / claimsInNote) }, (_, n) => [
    claimPrefix + n,
    claims.slice(n * claimsInNote, (n + 1) * claimsInNote).join(" "),
  ]);
  return { ...Object.fromEntries([...kept, ...claimNotes]), ...wanted };
}

export function hasMark(metadata: Metadata | undefined): boolean {
  return metadata?.[`${prefix}fleet`] !== undefined;
}

export function withoutOurs(metadata: Metadata): Metadata {
  return Object.fromEntries(Object.entries(metadata).filter(([key]) => !key.startsWith(prefix)));
}
