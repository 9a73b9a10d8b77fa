import { encodeMark, type Mark, markKeys } from "@hostwright/core";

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

export function hasMark(metadata: Metadata | undefined): boolean {
  return metadata?.[`${prefix}fleet`] !== undefined;
}

export function withoutOurs(metadata: Metadata): Metadata {
  return Object.fromEntries(Object.entries(metadata).filter(([key]) => !key.startsWith(prefix)));
}
