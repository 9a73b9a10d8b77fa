import { type Change, type Machine, sameData } from "@hostwright/core";
import { carryOversIn } from "./carry-overs.ts";
import {
  claimedId,
  claimKey,
  claimValue,
  isOwnLabel,
  isStandInLabel,
  type Labels,
  standsIn,
  withHostLabels,
  without,
} from "./labels.ts";
import { type HetznerCloudSpec, idIn, isReferenceTo, type Reference } from "./schema.ts";
import type { Attached, CloudServer, HetznerCloudDetails, HetznerCloudShape } from "./servers.ts";

export const attachables = ["firewalls", "networks", "volumes"] as const;
export type Attachable = (typeof attachables)[number];

function attachedAs(details: HetznerCloudDetails, kind: Attachable, reference: Reference): Attached | undefined {
  const claim = claimValue(reference);
  return details[kind].find(({ id }) => id === idIn(reference) || details.labels[claimKey(kind, id)] === claim);
}

function* attachmentChanges(kind: Attachable, wanted: readonly Reference[], server: CloudServer): Iterable<Change> {
  const { details } = server;
  const found = wanted.map((reference) => attachedAs(details, kind, reference));
  // Names are matched with what the server has when it is marked, so until then only ids can be compared.
  const missing = wanted.filter((reference, index) => !found[index] && (server.mark || idIn(reference) !== undefined));
  const from = details[kind].map((attached) => wanted[found.indexOf(attached)] ?? attached.id);
  const surplus = details[kind].some((item) => claimKey(kind, item.id) in details.labels && !found.includes(item));
  // What is missing comes first. It may be the surplus under another name, and then nothing has to go.
  if (missing.length > 0) yield { field: kind, from, to: wanted, effect: "inPlace" };
  // Taking a disk or an interface from a running system breaks what uses it.
  else if (surplus) yield { field: kind, from, to: wanted, effect: kind === "firewalls" ? "inPlace" : "reboot" };
}

function typeSpellings({ serverType, serverTypeId }: HetznerCloudDetails): string[] {
  return [serverType, String(serverTypeId)];
}

/** A record of ours that no longer holds. Left there, it would claim what somebody else attaches later. */
function isLapsed(key: string, spec: HetznerCloudSpec, details: HetznerCloudDetails): boolean {
  const value = details.labels[key];
  if (isStandInLabel(key)) {
    const actual = typeSpellings(details);
    return actual.includes(spec.serverType) || !standsIn(details.labels, spec.serverType, actual);
  }
  return attachables.some((kind) => {
    const id = claimedId(kind, key);
    if (id === undefined || details[kind].some((attached) => attached.id === id)) return false;
    return !spec[kind]?.some((reference) => claimValue(reference) === value);
  });
}

/** The labels that a server should have, apart from the mark. */
export function wantedLabels(spec: HetznerCloudSpec, details: HetznerCloudDetails): Labels {
  return withHostLabels(
    without(details.labels, (key) => isLapsed(key, spec, details)),
    spec.labels,
  );
}

function* labelChanges(spec: HetznerCloudSpec, details: HetznerCloudDetails): Iterable<Change> {
  const { labels } = details;
  const wanted = wantedLabels(spec, details);
  if (sameData(labels, wanted)) return;
  const differing = Object.keys({ ...labels, ...wanted }).filter((key) => labels[key] !== wanted[key]);
  const shown = differing.every(isOwnLabel) ? differing : differing.filter((key) => !isOwnLabel(key));
  const [from, to] = [labels, wanted].map((side) => without(side, (key) => !shown.includes(key)));
  yield { field: "labels", from, to, effect: "inPlace" };
}

export function* rebootChanges(spec: HetznerCloudSpec, { details, mark }: CloudServer): Iterable<Change> {
  const actual = typeSpellings(details);
  if (mark && !actual.includes(spec.serverType) && !standsIn(details.labels, spec.serverType, actual)) {
    yield { field: "serverType", from: details.serverType, to: spec.serverType, effect: "reboot" };
  }
  const group = details.placementGroup;
  if (spec.placementGroup !== undefined && !(group && isReferenceTo(spec.placementGroup, group))) {
    yield { field: "placementGroup", from: group?.name, to: spec.placementGroup, effect: "reboot" };
  }
  const network = spec.networks?.[0];
  if (spec.privateIP === undefined || network === undefined) return;
  const joined = attachedAs(details, "networks", network);
  if (joined && joined.ip !== spec.privateIP) {
    yield { field: "privateIP", from: joined.ip, to: spec.privateIP, effect: "reboot" };
  }
}

export function diff({ host: { spec }, server, memory }: Machine<HetznerCloudShape>): Change[] {
  // A failed rebuild leaves no trace on the server, so its actions are asked, even after a restart.
  const unconfirmed = memory?.token !== undefined && memory.token === server.mark?.token;
  const carried = carryOversIn(server.details.labels).map(({ item }) => item.kind);
  return [
    ...(unconfirmed ? [{ field: "rebuild", from: "sent", to: "confirmed", effect: "inPlace" } as const] : []),
    ...labelChanges(spec, server.details),
    ...attachables.flatMap((kind) => (spec[kind] ? [...attachmentChanges(kind, spec[kind], server)] : [])),
    ...(memory?.stopped ? [{ field: "undo", from: "stopped", to: "started", effect: "inPlace" } as const] : []),
    // A private target needs its network first.
    ...(carried.length > 0 ? [{ field: "carryOver", from: [], to: carried, effect: "inPlace" } as const] : []),
    ...rebootChanges(spec, server),
  ];
}
