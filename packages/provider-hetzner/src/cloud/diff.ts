import { type Change, type Machine, type Subject, sameData } from "@hostwright/core";
import { carryOversIn } from "./carry-overs.ts";
import { boundId } from "./inventory.ts";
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
import { idIn, isReferenceTo, type Reference } from "./schema.ts";
import type { Attached, CloudServer, HetznerCloudDetails, HetznerCloudShape } from "./servers.ts";

export const attachables = ["firewalls", "networks", "volumes"] as const;
export type Attachable = (typeof attachables)[number];

type Host = Pick<Subject<HetznerCloudShape>, "spec" | "ids">;

/** Whether a claim for this id is a claim for what the reference means now. */
function isClaimFor(
  { ids }: Host,
  kind: Attachable,
  reference: Reference,
  id: number,
  claim: string | undefined,
): boolean {
  return claim === claimValue(reference) && id === (boundId(ids, kind, reference) ?? id);
}

function attachedAs(
  host: Host,
  details: HetznerCloudDetails,
  kind: Attachable,
  reference: Reference,
): Attached | undefined {
  const written = boundId(host.ids, kind, reference) === undefined ? idIn(reference) : undefined;
  return details[kind].find(
    ({ id }) => id === written || isClaimFor(host, kind, reference, id, details.labels[claimKey(kind, id)]),
  );
}

function* attachmentChanges(host: Host, kind: Attachable, server: CloudServer): Iterable<Change> {
  const { details } = server;
  const wanted = host.spec[kind];
  if (!wanted) return;
  const found = wanted.map((reference) => attachedAs(host, details, kind, reference));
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
function isLapsed(key: string, host: Host, details: HetznerCloudDetails): boolean {
  const { spec } = host;
  const value = details.labels[key];
  if (isStandInLabel(key)) {
    const actual = typeSpellings(details);
    return actual.includes(spec.serverType) || !standsIn(details.labels, spec.serverType, actual);
  }
  return attachables.some((kind) => {
    const id = claimedId(kind, key);
    if (id === undefined || details[kind].some((attached) => attached.id === id)) return false;
    return !spec[kind]?.some((reference) => isClaimFor(host, kind, reference, id, value));
  });
}

/** The labels that a server should have, apart from the mark. */
export function wantedLabels(host: Host, details: HetznerCloudDetails): Labels {
  return withHostLabels(
    without(details.labels, (key) => isLapsed(key, host, details)),
    host.spec.labels,
  );
}

function* labelChanges(host: Host, details: HetznerCloudDetails): Iterable<Change> {
  const { labels } = details;
  const wanted = wantedLabels(host, details);
  if (sameData(labels, wanted)) return;
  const differing = Object.keys({ ...labels, ...wanted }).filter((key) => labels[key] !== wanted[key]);
  const shown = differing.every(isOwnLabel) ? differing : differing.filter((key) => !isOwnLabel(key));
  const [from, to] = [labels, wanted].map((side) => without(side, (key) => !shown.includes(key)));
  yield { field: "labels", from, to, effect: "inPlace" };
}

export function* rebootChanges(host: Host, { details, mark }: CloudServer): Iterable<Change> {
  const { spec, ids } = host;
  const actual = typeSpellings(details);
  if (mark && !actual.includes(spec.serverType) && !standsIn(details.labels, spec.serverType, actual)) {
    yield { field: "serverType", from: details.serverType, to: spec.serverType, effect: "reboot" };
  }
  const group = details.placementGroup;
  const wanted = spec.placementGroup && (boundId(ids, "placement_groups", spec.placementGroup) ?? spec.placementGroup);
  if (wanted !== undefined && !(group && isReferenceTo(wanted, group))) {
    yield { field: "placementGroup", from: group?.name, to: spec.placementGroup, effect: "reboot" };
  }
  const network = spec.networks?.[0];
  if (spec.privateIP === undefined || network === undefined) return;
  const joined = attachedAs(host, details, "networks", network);
  if (joined && joined.ip !== spec.privateIP) {
    yield { field: "privateIP", from: joined.ip, to: spec.privateIP, effect: "reboot" };
  }
}

export function diff({ host, server, memory }: Machine<HetznerCloudShape>): Change[] {
  // A failed rebuild leaves no trace on the server, so its actions are asked, even after a restart.
  const unconfirmed = memory?.token !== undefined && memory.token === server.mark?.token;
  const carried = carryOversIn(server.details.labels).map(({ item }) => item.kind);
  return [
    ...(unconfirmed ? [{ field: "rebuild", from: "sent", to: "confirmed", effect: "inPlace" } as const] : []),
    ...labelChanges(host, server.details),
    ...attachables.flatMap((kind) => [...attachmentChanges(host, kind, server)]),
    ...(memory?.stopped ? [{ field: "undo", from: "stopped", to: "started", effect: "inPlace" } as const] : []),
    // A private target needs its network first.
    ...(carried.length > 0 ? [{ field: "carryOver", from: [], to: carried, effect: "inPlace" } as const] : []),
    ...rebootChanges(host, server),
  ];
}
