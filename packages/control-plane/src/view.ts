import {
  type ControlPlaneView,
  checkResource,
  compareVersions,
  describeProblem,
  type EtcdSight,
  hasServed,
  type MemberView,
  maintenanceOf,
  memberNamed,
  type Opening,
  sameData,
  sortVersions,
  systemOf,
  wallTime,
  windowAt,
} from "@hostwright/core";
import { areAllMembersKnown, foundingOf, hasEnded, isUnfounded } from "./founding.ts";
import {
  type ClusterHost,
  type ControlPlaneInput,
  hasRecoveredMember,
  isLetGo,
  isMember,
  isStopping,
  mayRunSystem,
} from "./input.ts";
import { memberVersions, refusalOf } from "./refusals.ts";
import { appliedIn, releasesOf, versionIn } from "./settings.ts";
import { type Answered, seeEtcd } from "./survey.ts";

/** What is wrong with the spec, by itself or for the cluster that runs. */
export function faultOfSpec({ cluster, spec, fleet, lastAnswered }: ControlPlaneInput): string | undefined {
  const findings = checkResource(cluster, fleet);
  if (findings.length > 0) return findings.map(describeProblem).join(" ");
  return lastAnswered && refusalOf(spec, lastAnswered);
}

/** Workers stay at the old version until every member and the add-ons have the new one. */
function offerOf(survey: Answered): ControlPlaneView["offer"] {
  const applied = appliedIn(survey.settings);
  if (!applied) return {};
  const version = versionIn(survey.settings);
  const [forWorkers] = sortVersions([version, applied.addons, ...memberVersions(survey)]);
  return releasesOf(version, applied, forWorkers);
}

function olderThan(version: string, etcd: EtcdSight): readonly MemberView[] {
  const members = etcd.kind === "known" ? etcd.members : [];
  return members.filter((it) => it.version && compareVersions(it.version, version) < 0);
}

/** The first opening, if every member that is older than the goal waits for its window. */
function awaitedWindow(
  { cluster, hosts, now, clockStep }: ControlPlaneInput,
  old: readonly MemberView[],
): Opening | undefined {
  if (cluster.status?.controlPlane?.turn) return undefined;
  const openings = old.flatMap(({ name }) => {
    const state = windowAt(
      hosts.find((it) => it.nodeName === name && mayRunSystem(it))?.windows,
      wallTime({ now, clockStep }),
    );
    return (state.kind === "shut" && state.next) || [];
  });
  return openings.length === old.length ? openings.sort((a, b) => a.at - b.at)[0] : undefined;
}

function withStopping(etcd: EtcdSight, hosts: readonly ClusterHost[]): EtcdSight {
  const names = hosts.filter((host) => isStopping(host) && !isLetGo(host)).map(({ nodeName }) => nodeName);
  if (etcd.kind !== "known" || names.length === 0) return etcd;
  return {
    ...etcd,
    members: etcd.members.map((it) => (names.includes(it.name ?? "") ? { ...it, stopping: true } : it)),
  };
}

/** Why members that are older than the goal stay so. */
function whyHeld({ hosts }: ControlPlaneInput, old: readonly MemberView[]): string | undefined {
  for (const { name } of old) {
    const host = hosts.find((it) => it.nodeName === name && mayRunSystem(it) && !isLetGo(it));
    if (!host) continue;
    if (maintenanceOf(host.record))
      return `${host.name} is in maintenance. Run \`hostwright maintain ${host.name} --end\`.`;
    if (!host.isRolled && host.state === "Provisioned" && !systemOf(host.record.state)?.replace)
      return `${host.name} is not replaced by itself. Run \`hostwright replace ${host.name}\`, or let it or its pool be updated.`;
  }
  const foreign = old.find(({ name, answers }) => answers && !hosts.some((it) => it.nodeName === name && !isLetGo(it)));
  return foreign && `No Host has the member ${foreign.name}. Adopt its server, or upgrade it by other means.`;
}

function isDeparting(host: ClusterHost): boolean {
  return (
    !isMember(host) &&
    !isLetGo(host) &&
    host.state !== "Provisioned" &&
    (hasServed(host.record.state) || host.record.staleNode !== undefined)
  );
}

/** An API that has never answered has lost no quorum, so that advice would mislead. */
function sightOf(input: ControlPlaneInput, unfounded: boolean | undefined): EtcdSight {
  const { cluster, survey, lastAnswered, troubledSince, problem, now } = input;
  if (problem) return { kind: "unseen", message: problem };
  const etcd = seeEtcd(survey, troubledSince, now);
  const turn = cluster.status?.controlPlane?.turn;
  const off = input.hosts.find((host) => isMember(host) && maintenanceOf(host.record) && isStopping(host));
  if (etcd.kind === "lost" && off) {
    const why = `${off.name} is off for maintenance, and \`hostwright maintain ${off.name} --end\` starts it.`;
    return { ...etcd, message: `${why} ${etcd.message}` };
  }
  if (etcd.kind === "known" || lastAnswered) return etcd;
  if (turn?.founds)
    return { ...etcd, message: `${turn.host} was to found the cluster, and the API has not answered yet.` };
  return unfounded ? { ...etcd, message: "The cluster has not been founded yet." } : etcd;
}

export function viewOf(input: ControlPlaneInput, { fault } = { fault: faultOfSpec(input) }): ControlPlaneView {
  const { spec, hosts, lastAnswered } = input;
  const unfounded = isUnfounded(input) || undefined;
  const etcd = sightOf(input, unfounded);
  const offer = lastAnswered ? offerOf(lastAnswered) : {};
  // A spec that is refused changes nothing, so the cluster is kept as it is configured.
  const kept =
    fault && lastAnswered && releasesOf(versionIn(lastAnswered.settings), appliedIn(lastAnswered.settings) ?? spec);
  const goal = kept || releasesOf(spec.version, spec);
  const joining = hosts.filter(
    (host) => isMember(host) && host.state === "Provisioned" && !isLetGo(host) && !memberNamed({ etcd }, host.nodeName),
  );
  const old = olderThan(goal.ControlPlane.version, etcd);
  return {
    etcd: withStopping(etcd, hosts),
    goal,
    // A member that joined now would be outdated at once.
    offer: { ...offer, ControlPlane: sameData(offer.ControlPlane, goal.ControlPlane) ? offer.ControlPlane : undefined },
    held: areAllMembersKnown(input) ? whyHeld(input, old) : undefined,
    nextWindow: joining.length === 0 ? awaitedWindow(input, old) : undefined,
    unfounded,
    ended: (etcd.kind === "lost" && hasEnded(input)) || undefined,
    founding: fault ? undefined : foundingOf(input),
    unsureUntil: hasRecoveredMember(input) || !areAllMembersKnown(input) ? input.startedAt : undefined,
    joining: joining.map(({ name }) => name).sort(),
    departing: hosts
      .filter(isDeparting)
      .map(({ name }) => name)
      .sort(),
  };
}
