import {
  type ControlPlaneView,
  checkResource,
  compareVersions,
  describeProblem,
  type EtcdSight,
  hasServed,
  memberNamed,
  sameData,
  sortVersions,
  systemOf,
} from "@hostwright/core";
import { areAllMembersKnown, foundingOf } from "./founding.ts";
import { type ClusterHost, type ControlPlaneInput, isLetGo, isMember, mayRunSystem } from "./input.ts";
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

/** Why members that are older than the goal stay so. */
function whyHeld({ hosts }: ControlPlaneInput, etcd: EtcdSight, version: string): string | undefined {
  const old =
    etcd.kind === "known" ? etcd.members.filter((it) => it.version && compareVersions(it.version, version) < 0) : [];
  for (const { name } of old) {
    const host = hosts.find((it) => it.nodeName === name && mayRunSystem(it) && !isLetGo(it));
    if (!host) continue;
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

export function viewOf(input: ControlPlaneInput): ControlPlaneView {
  const { spec, hosts, survey, lastAnswered, troubledSince, problem } = input;
  const etcd: EtcdSight = problem ? { kind: "unseen", message: problem } : seeEtcd(survey, troubledSince, input.now);
  const fault = faultOfSpec(input);
  const offer = lastAnswered ? offerOf(lastAnswered) : {};
  // A spec that is refused changes nothing, so the cluster is kept as it is configured.
  const kept =
    fault && lastAnswered && releasesOf(versionIn(lastAnswered.settings), appliedIn(lastAnswered.settings) ?? spec);
  const goal = kept || releasesOf(spec.version, spec);
  const joining = hosts.filter(
    (host) => isMember(host) && host.state === "Provisioned" && !isLetGo(host) && !memberNamed({ etcd }, host.nodeName),
  );
  return {
    etcd,
    goal,
    // A member that joined now would be outdated at once.
    offer: { ...offer, ControlPlane: sameData(offer.ControlPlane, goal.ControlPlane) ? offer.ControlPlane : undefined },
    held: areAllMembersKnown(input) ? whyHeld(input, etcd, goal.ControlPlane.version) : undefined,
    founding: fault ? undefined : foundingOf(input),
    joining: joining.map(({ name }) => name).sort(),
    departing: hosts
      .filter(isDeparting)
      .map(({ name }) => name)
      .sort(),
  };
}
