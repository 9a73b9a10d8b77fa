import {
  conditionOf,
  describeEdit,
  describeRule,
  type Fleet,
  type HostAddressPool,
  type HostCluster,
  keyOf,
  keyOfUse,
  type ObjectResource,
  objectRecordOf,
  openingsOf,
  poolLabel,
  type Resource,
  requestPrefix,
  type SourceStatus,
  sourceAnnotation,
  usesOf,
} from "@hostwright/core";
import type { ObjectView } from "@hostwright/engine";
import { adviceForAddressPool, adviceForObject } from "../../view/advice.ts";
import { controlPlaneRows, memberRow } from "../../view/control-plane.ts";
import { faultRows } from "../../view/faults.ts";
import { argumentOf, byName } from "../../view/names.ts";
import { readinessOf } from "../../view/readiness.ts";
import { type Row, when } from "../../view/rows.ts";
import { someOf } from "../status/holds.ts";
import { annotationsUnder, fieldRows, historyRows, type Section } from "./sections.ts";
import type { Sighting } from "./sighting.ts";

interface Story<R extends Resource> {
  readonly resource: R;
  readonly fleet: Fleet;
  readonly source: SourceStatus | undefined;
  readonly now: number;
}

interface ObjectStory extends Story<ObjectResource> {
  readonly sighting: Sighting<ObjectView>;
}

function originRows({ resource: { metadata }, source }: Story<Resource>): Row[] {
  const pool = metadata.labels?.[poolLabel];
  return [
    ["removed at", metadata.deletionTimestamp],
    pool === undefined
      ? ["file", metadata.annotations?.[sourceAnnotation] ?? "not recorded, as Hostwright did not apply it"]
      : ["made by", `HostPool ${pool}`],
    ["revision", source?.revision && `${source.revision} of ${source.source}`],
    ["newer revision", source?.problems?.[0] && `not in force: ${source.problems[0]}`],
  ];
}

function readinessRows({ resource, now }: Story<Resource>): Row[] {
  const { ready, reason, message, since } = readinessOf(resource);
  return [
    [ready === "True" ? "ready" : "waits for", `${reason}: ${message}`],
    ["since", since && when(Date.parse(since), now)],
  ];
}

function wantedRows(story: ObjectStory): Row[] {
  const { resource, fleet } = story;
  const { rules: _rules, ...fields } = resource.spec;
  const users = [...new Set(fleet.pools.values()), ...fleet.hosts.values(), ...fleet.objects.values()].filter(
    (user) =>
      (resource.kind === "HostPlacementGroup" || user.metadata.labels?.[poolLabel] === undefined) &&
      (user.kind === "HostPool" ? user.spec.template.spec : user.spec).provider === resource.spec.provider &&
      usesOf(user, fleet).some((use) => keyOfUse(use) === keyOf(resource)),
  );
  return [
    ...originRows(story),
    ...fieldRows(fields),
    ...(resource.kind === "HostFirewall" ? openingsOf(resource).map((rule): Row => ["rule", rule]) : []),
    ["named by", someOf(users.map(argumentOf), 10)],
  ];
}

function seenSections({ resource, sighting, now }: ObjectStory): Section[] {
  const { resource: newest, object }: ObjectView = sighting.kind === "live" ? sighting.view : { resource };
  const { id, addresses = [], targets = [] } = newest.status ?? {};
  const live = sighting.kind === "live";
  const rows: Row[] = [
    live ? ["at", when(sighting.at, now)] : ["not live", sighting.why],
    ["id", live && !object ? "none is known to be its own" : (id ?? "none")],
    ["its state", object?.state],
    ["its fault", object?.fault?.message],
    ["protection", object?.protection],
    ["adopted", object?.mark?.origin === "adopted" && "yes, so what its spec does not mention is left alone"],
    ...addresses.map(({ type, address }): Row => [type === "ExternalIP" ? "public address" : "address", address]),
    ["ports", object?.ports?.join(", ")],
    ...(object?.rules ?? []).map((rule): Row => ["rule", describeRule(rule)]),
    ["used by", someOf(object?.usedBy.map(({ what }) => what) ?? [], 10)],
  ];
  const ofTargets = targets.map(
    ({ host, serverId, address, health }): Row => [
      host ?? "(not a Host)",
      `${health}, ${address ?? `server ${serverId}`}`,
    ],
  );
  return [
    { title: live ? "Last seen, live at the provider" : "Last seen, from the stored status", rows },
    { title: "Targets", rows: ofTargets.sort(([a], [b]) => byName(a, b)) },
  ];
}

function statusRows(story: ObjectStory): Row[] {
  const { resource, sighting } = story;
  const { resource: newest, summary, purpose }: ObjectView = sighting.kind === "live" ? sighting.view : { resource };
  const hold = resource.status?.hold;
  const { verb = "none", edits = [] } = purpose ?? {};
  return [
    ...readinessRows(story),
    ["hold", hold && `${hold.reason}, id ${hold.id}`],
    ["requests waiting", annotationsUnder(resource, requestPrefix)],
    ["drift", conditionOf(newest.status, "Drifted")?.message],
    ["to do", verb !== "none" && verb !== "update" && verb],
    ...edits.map((edit): Row => ["to do", describeEdit(edit)]),
    [
      "a manager now",
      summary && summary.reason !== readinessOf(resource).reason && `${summary.reason}: ${summary.message}`,
    ],
  ];
}

/** Everything that is known of a network, firewall, placement group or load balancer. */
export function objectSections(story: ObjectStory): Section[] {
  const { failure, urgentFailure, history } = objectRecordOf(story.resource);
  return [
    { title: "Wanted", rows: wantedRows(story) },
    ...seenSections(story),
    { title: "Status", rows: statusRows(story) },
    ...[failure, urgentFailure].map((retry) => ({ title: "Error", rows: retry ? faultRows(retry, story.now) : [] })),
    { title: "History", rows: historyRows(history) },
    {
      title: "What you can do",
      rows: adviceForObject(story.resource, story.fleet.hostProviders.get(story.resource.spec.provider)).map((line) => [
        "-",
        line,
      ]),
    },
  ];
}

/** An address pool lives in the store alone, so no provider is asked. */
export function addressPoolSections(story: Story<HostAddressPool>): Section[] {
  const { resource, fleet, now } = story;
  const { allocations = [], waits = {} } = resource.status ?? {};
  const ofAllocations = allocations.map(({ address, host, provider, unclaimedSince }): Row => {
    const orphan = fleet.hosts.has(host) ? "" : ", which has no Host any more";
    const freed = unclaimedSince === undefined ? "" : `; no server has had it since ${when(unclaimedSince, now)}`;
    return [address, `${host} at ${provider}${orphan}${freed}`];
  });
  return [
    { title: "Wanted", rows: [...originRows(story), ...fieldRows(resource.spec)] },
    { title: "Status", rows: readinessRows(story) },
    { title: "Waiting", rows: Object.entries(waits).map(([provider, { message }]) => [provider, message]) },
    { title: "Allocations", rows: ofAllocations.sort(([a], [b]) => byName(a, b)) },
    { title: "What you can do", rows: adviceForAddressPool(resource).map((line) => ["-", line]) },
  ];
}

/** What its members say is in the stored status, so the cluster is not asked. */
export function clusterSections(story: Story<HostCluster>): Section[] {
  const { resource } = story;
  const { kubeadm, ...fields } = resource.spec;
  const { members = [], quorum } = resource.status?.controlPlane ?? {};
  const shown = kubeadm && { kubeadm: { ...kubeadm, manifests: kubeadm.manifests?.length } };
  return [
    { title: "Wanted", rows: [...originRows(story), ...fieldRows({ ...fields, ...shown })] },
    { title: "Status", rows: [...readinessRows(story), ["out of service", resource.status?.unavailable?.join(", ")]] },
    { title: "Control plane", rows: controlPlaneRows(resource) },
    { title: quorum ? "Members" : "Members, as last seen", rows: members.map(memberRow) },
  ];
}
