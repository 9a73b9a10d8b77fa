import { wallTime } from "../contract/clock.ts";
import type { Difference } from "../diff.ts";
import { sameData } from "../digest.ts";
import { isoTime } from "../duration.ts";
import type { HostContext } from "../host/context.ts";
import { type System, systemOf, withSystem } from "../host/state.ts";
import { type Note, note } from "../host/step.ts";
import { describeOpening } from "../windows.ts";
import { compareVersions, plainVersion } from "./version.ts";
import { type ControlPlaneView, type Installation, memberNamed, type Role, roleOf } from "./view.ts";

/** The cluster that the Host names, if Hostwright builds it and chooses this host's version. */
export function controlPlaneOf({ wanted, supplies, findControlPlane }: HostContext): ControlPlaneView | undefined {
  const { node } = wanted.spec;
  return node && supplies.needsVersion ? findControlPlane?.(node.cluster) : undefined;
}

export function isMeantAsMember({ wanted }: HostContext): boolean {
  return roleOf(wanted.spec) === "ControlPlane";
}

export function nodeNameOf({ record, wanted }: HostContext): string {
  return systemOf(record.state)?.node?.name ?? wanted.nodeName;
}

/** What an install that has begun was given. It does not follow the cluster any more. */
export function begunInstallation({ record: { state } }: HostContext): Installation | undefined {
  if (state.kind === "Disrupting") return state.disruption.kubernetes;
  return state.kind === "Installing" ? state.system.kubernetes : undefined;
}

/** What a system that is made now is made with. */
export function nextInstallation(context: HostContext): Installation | undefined {
  const view = controlPlaneOf(context);
  const { spec, subject } = context.wanted;
  if (!view || !spec.node) return undefined;
  const { cluster } = spec.node;
  const founds = view.founding?.host === subject.name;
  const release = founds ? view.goal.ControlPlane : view.offer[roleOf(spec)];
  return begunInstallation(context) ?? (release && { cluster, ...release, ...(founds && { founder: true }) });
}

/** A system that was adopted, or upgraded by hand, has the version that its Node reports. */
export function learnInstallation(context: HostContext, { kubernetes: known }: System): Note | undefined {
  const { node, wanted, record } = context;
  // A physical machine's user data is on its own disk, beside the keys themselves.
  if (known?.founder && wanted.provider.kind === "physical")
    return note({ state: withSystem(record.state, { kubernetes: { ...known, founder: undefined } }) });
  const view = controlPlaneOf(context);
  const reported = node.kind === "present" && node.node.version;
  if (!view || !wanted.spec.node || !reported) return undefined;
  if (known && compareVersions(reported, known.version) <= 0) return undefined;
  const { settings } = view.goal[roleOf(wanted.spec)];
  const kubernetes = { cluster: wanted.spec.node.cluster, settings, ...known, version: plainVersion(reported) };
  return note({ state: withSystem(record.state, { kubernetes }) });
}

/** How a system differs from what its cluster's Nodes are to have. One that has joined is never taken back a version. */
export function releaseDrift(context: HostContext): Difference[] {
  const { wanted, record } = context;
  const { kubernetes: had, node } = systemOf(record.state) ?? {};
  const goal = controlPlaneOf(context)?.goal[roleOf(wanted.spec)];
  if (!had || !goal) return [];
  const effect = wanted.provider.bootDataEffect === "rebuild" ? "rebuild" : "replace";
  const age = compareVersions(had.version, goal.version);
  const drift: Difference[] = [];
  if (age < 0 || (age > 0 && !node)) drift.push({ field: "kubernetes", from: had.version, to: goal.version, effect });
  if (had.settings !== goal.settings) drift.push({ field: "the configuration in its HostCluster", effect });
  return drift;
}

/** A cloud hands out user data to whoever asks on the server, so its founder does not stay. */
export function holdsKeys(system: System | undefined): boolean {
  return system?.kubernetes?.founder === true && system.node?.joined === true;
}

/** All that its cluster has against a system. */
export function clusterDrift(context: HostContext): Difference[] {
  const view = controlPlaneOf(context);
  if (!view) return [];
  const { record } = context;
  const drift = releaseDrift(context);
  if (holdsKeys(systemOf(record.state)))
    drift.push({ field: "user data that holds the cluster's keys", effect: "replace" });
  const { renewAt = Infinity, validUntil = 0 } = memberNamed(view, nodeNameOf(context)) ?? {};
  if (wallTime(context) >= renewAt)
    drift.push({ field: `certificates that end at ${isoTime(validUntil)}`, effect: "replace" });
  return drift;
}

/** Why a Node that is replaced now would not get what it is to have in the end. */
export function whyNotYet(view: ControlPlaneView, cluster: string, role: Role): string | undefined {
  if (sameData(view.offer[role], view.goal[role])) return undefined;
  const when = view.nextWindow ? ` That waits for ${describeOpening(view.nextWindow)}.` : "";
  return `Cluster ${cluster} has to be brought to ${view.goal[role].version} and its present configuration first.${when}`;
}
