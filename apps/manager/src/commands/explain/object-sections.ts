import {
  conditionOf,
  describeEdit,
  describeRule,
  type Fleet,
  type HostAddressPool,
  isRemoved,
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
import { retryPolicies } from "@hostwright/errors";
import { someOf } from "../status/holds.ts";
import { argumentOf } from "../status/names.ts";
import { byName, readinessOf } from "../status/stored.ts";
import { adviceForAccount, finalAdvice, runAManager } from "./advice.ts";
import { annotationsUnder, faultRows, fieldRows, historyRows, type Row, type Section, when } from "./sections.ts";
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

function adviceFor({ resource, fleet }: ObjectStory): string[] {
  const { spec, status } = resource;
  const { failure, urgentFailure } = objectRecordOf(resource);
  const retry = failure ?? urgentFailure;
  const provider = fleet.hostProviders.get(spec.provider);
  const run = (command: string): string => `\`hostwright ${command} ${argumentOf(resource)}\``;
  const stalled = conditionOf(status, "Stalled") !== undefined;
  return finalAdvice(resource, [
    runAManager(resource),
    provider && adviceForAccount(provider),
    status?.hold && `${run("approve")} lets what is held happen.`,
    retry && retryPolicies[retry.fault.class].advice,
    retry?.retryAt !== undefined && `${run("retry")} tries again without the wait.`,
    spec.paused && "Remove `paused` from it to let the manager act.",
    conditionOf(status, "Drifted") && `Undo the change, or add a ${resource.kind} of another name and move over to it.`,
    stalled &&
      !retry &&
      !status?.hold &&
      "Remove the cause that the status names. The condition then clears by itself.",
    isRemoved(resource) && `${run("forget")} lets go of it and leaves it at the provider.`,
  ]);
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
    { title: "What you can do", rows: adviceFor(story).map((line) => ["-", line]) },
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
  const advice = finalAdvice(resource, [
    runAManager(resource),
    conditionOf(resource.status, "Stalled") && "Remove the cause that the status names. Its hosts then go on.",
  ]);
  return [
    { title: "Wanted", rows: [...originRows(story), ...fieldRows(resource.spec)] },
    { title: "Status", rows: readinessRows(story) },
    { title: "Waiting", rows: Object.entries(waits).map(([provider, { message }]) => [provider, message]) },
    { title: "Allocations", rows: ofAllocations.sort(([a], [b]) => byName(a, b)) },
    { title: "What you can do", rows: advice.map((line) => ["-", line]) },
  ];
}
