import { decodeMark, digest, encodeMark, group, type Mark } from "@hostwright/core";

export type Tags = readonly string[];

const prefix = `${group}/`;
/** Records a tag that we set, so that only such tags are ever removed, even after the state is lost. */
const claimPrefix = `${prefix}tag=`;

export function isOwnTag(tag: string): boolean {
  return tag.startsWith(prefix);
}

export function markIn(tags: Tags): Mark | undefined {
  return decodeMark(Object.fromEntries(tags.filter(isOwnTag).map((tag) => tag.split("="))), prefix);
}

export function withoutMark(tags: Tags): Tags {
  return tags.filter((tag) => !isOwnTag(tag) || tag.startsWith(claimPrefix));
}

export function withMark(tags: Tags, mark: Mark): Tags {
  return [...withoutMark(tags), ...Object.entries(encodeMark(mark, prefix)).map((pair) => pair.join("="))];
}

function claim(tag: string): string {
  return claimPrefix + digest("", tag);
}

/** Adds the Host's tags, and removes those that we set and the Host no longer has. */
export function withHostTags(tags: Tags, wanted: Tags = []): Tags {
  const wantedClaims = wanted.map(claim);
  const dropped = tags.filter((tag) => tag.startsWith(claimPrefix) && !wantedClaims.includes(tag));
  const kept =
    dropped.length === 0 ? tags : tags.filter((tag) => !dropped.includes(tag) && !dropped.includes(claim(tag)));
  const added = wanted.filter((tag) => !tags.includes(tag));
  return added.length === 0 ? kept : [...new Set([...kept, ...added, ...added.map(claim)])];
}
