import { digest, encodeMark, group, type Mark, markKeys } from "@hostwright/core";
import { mapOf } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { Reference } from "./schema.ts";

/*
 * Besides the mark, a server's labels record what Hostwright put on it. So only that is ever taken off again, even
 * after the state is lost, and a listing is compared with a Host's names without reading any catalog.
 */

export const Labels = mapOf(Type.String());
export type Labels = Readonly<Record<string, string>>;

export const markPrefix = `${group}/`;
const markLabels = new Set(markKeys.map((key) => markPrefix + key));
const standInLabel = `${markPrefix}stand-in`;
const standInAliasLabel = `${markPrefix}stand-in-alias`;

/** On the load balancers that the cloud controller makes for Services. */
export const cloudControllerLabel = "hcloud-ccm/service-uid";

export type Claimable = "networks" | "firewalls" | "volumes" | "primary-ips";

export function isOwnLabel(key: string): boolean {
  return key.startsWith(markPrefix) || key.includes(`.${markPrefix}`);
}

/** Neither a Host nor a create request of ours may pass such a label on. */
export function isReservedLabel(key: string): boolean {
  return isOwnLabel(key) || key.startsWith("hetzner.cloud/");
}

export function without(labels: Labels, drop: (key: string) => boolean): Labels {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => !drop(key)));
}

export function withoutMark(labels: Labels): Labels {
  return without(labels, (key) => markLabels.has(key));
}

export function withMark(labels: Labels, mark: Mark): Labels {
  return { ...withoutMark(labels), ...encodeMark(mark, markPrefix) };
}

export function claimKey(kind: Claimable, id: number): string {
  return `${kind}.${markPrefix}${id}`;
}

/** The id that a label claims, if it is a claim of this kind. */
export function claimedId(kind: Claimable, key: string): number | undefined {
  const prefix = `${kind}.${markPrefix}`;
  return key.startsWith(prefix) ? Number(key.slice(prefix.length)) : undefined;
}

/** A digest, since a name may hold characters that a label cannot. */
export function claimValue(reference: Reference): string {
  return digest("", String(reference));
}

/** Records that the Host asked for these, and by which names. */
export function claims(kind: Claimable, items: readonly { id: number; reference: Reference }[]): Labels {
  return Object.fromEntries(items.map(({ id, reference }) => [claimKey(kind, id), claimValue(reference)]));
}

const labelClaimPrefix = `labels.${markPrefix}`;

function labelClaim(key: string): string {
  return labelClaimPrefix + digest("", key);
}

/** Sets the Host's labels, and removes those that we set and the Host no longer has. */
export function withHostLabels(labels: Labels, wanted: Labels = {}): Labels {
  const wantedClaims = new Set(Object.keys(wanted).map(labelClaim));
  const dropped = new Set(
    Object.keys(labels).filter((key) => key.startsWith(labelClaimPrefix) && !wantedClaims.has(key)),
  );
  const kept = dropped.size === 0 ? labels : without(labels, (key) => dropped.has(key) || dropped.has(labelClaim(key)));
  const changed = Object.entries(wanted).filter(([key, value]) => labels[key] !== value);
  return { ...kept, ...Object.fromEntries(changed.map(([key]) => [labelClaim(key), ""])), ...wanted };
}

/**
 * Records that a server of the `actual` type, a fallback or an adopted one, is accepted for the `wanted` type.
 * @param alias The wanted type's id if it was asked for by name, and its name if by id.
 */
export function standIn(wanted: string, alias: Reference | undefined, actual: string): Labels {
  return {
    [standInLabel]: digest(wanted, actual),
    ...(alias !== undefined && { [standInAliasLabel]: digest(String(alias), actual) }),
  };
}

export function isStandInLabel(key: string): boolean {
  return key === standInLabel || key === standInAliasLabel;
}

/** @param actual The name and the id of the server's type. */
export function standsIn(labels: Labels, wanted: string, actual: readonly string[]): boolean {
  return actual.some((type) => [labels[standInLabel], labels[standInAliasLabel]].includes(digest(wanted, type)));
}
