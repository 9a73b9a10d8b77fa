import {
  type Configuration,
  type ControlPlaneView,
  compareVersions,
  digest,
  type Etcd,
  type KubeadmSettings,
  type MemberView,
  memberNamed,
  minute,
  nameOfMember,
  sameData,
} from "@hostwright/core";
import { areAllMembersKnown } from "./founding.ts";
import { type ControlPlaneInput, hasRecoveredMember, isMember, mayRunSystem } from "./input.ts";
import { appliedIn, settingsFor, versionIn, withApplied } from "./settings.ts";
import type { Answered } from "./survey.ts";

/** Work in the cluster itself. `settings` are written last, and say that it is done. */
export type Chore = { readonly description: string } & (
  | { readonly kind: "settings"; readonly settings: KubeadmSettings }
  | { readonly kind: "manifests"; readonly files: readonly string[]; readonly settings: KubeadmSettings }
  | {
      readonly kind: "addons";
      readonly version: string;
      readonly configuration: Configuration;
      readonly settings: KubeadmSettings;
    }
  | { readonly kind: "removeMember"; readonly through: string; readonly id: string; readonly name: string }
);

/** After lost state, a server that is joining is in a listing, and so has a Host, within this time. */
const unlistedMs = 5 * minute;

/** What is left of a machine that is gone. It blocks every join, and counts against the quorum. */
function isStray(
  { name, answers, down }: MemberView,
  input: ControlPlaneInput,
  { nodes }: Answered,
  etcd: Etcd,
): boolean {
  if (answers || nodes.some((node) => node.name === name)) return false;
  const running = input.hosts.filter(mayRunSystem);
  if (name) return !running.some(({ nodeName }) => nodeName === name);
  // Every member begins with no name.
  if (!down || (hasRecoveredMember(input) && input.now < input.startedAt + unlistedMs)) return false;
  return running.filter(isMember).every(({ nodeName }) => memberNamed({ etcd }, nodeName));
}

function removeStray(input: ControlPlaneInput, survey: Answered, etcd: Etcd): Chore | undefined {
  const stray = etcd.members.find((member) => isStray(member, input, survey, etcd));
  const through = etcd.members.find(({ answers, learner }) => answers && !learner)?.name;
  // A control plane of which Hostwright has no member is somebody else's to mend.
  if (!stray || !through || !input.hosts.some(isMember) || !areAllMembersKnown(input)) return undefined;
  const name = nameOfMember(stray);
  return {
    kind: "removeMember",
    through,
    id: stray.id,
    name,
    description: `Removing ${name} from etcd: it has no Node and no server.`,
  };
}

/** The stored configuration says what a new member runs, so it does not change under one that is joining. */
function writeSettings(
  { spec, cluster, hosts }: ControlPlaneInput,
  { settings: live }: Answered,
  etcd: Etcd,
): Chore | undefined {
  const settings = settingsFor(spec, live);
  const applied = appliedIn(live);
  if (versionIn(live) === spec.version && sameData(applied, appliedIn(settings))) return undefined;
  const holder = hosts.find(({ name }) => name === cluster.status?.controlPlane?.turn?.host);
  const joining = holder && mayRunSystem(holder) && !memberNamed({ etcd }, holder.nodeName);
  return joining
    ? undefined
    : { kind: "settings", settings, description: `Storing the configuration of ${spec.version}.` };
}

function applyManifests({ manifests: files }: ControlPlaneInput, { settings: live }: Answered): Chore | undefined {
  const applied = appliedIn(live);
  if (!applied || "problem" in files) return undefined;
  const manifests = files.length > 0 ? digest("", files) : undefined;
  if (manifests === applied.manifests) return undefined;
  const settings = withApplied(live, { ...applied, manifests });
  return { kind: "manifests", files, settings, description: "Applying the manifests." };
}

/** kube-proxy may not be newer than any API server. */
function upgradeAddons({ settings: live }: Answered, { members }: Etcd): Chore | undefined {
  const applied = appliedIn(live);
  const version = versionIn(live);
  const ready = members.every((member) => member.version && compareVersions(member.version, version) >= 0);
  if (!applied || applied.addons === version || !ready) return undefined;
  const settings = withApplied(live, { ...applied, addons: version });
  const description = `Upgrading kube-proxy and CoreDNS for ${version}.`;
  return { kind: "addons", version, configuration: live.clusterConfiguration, settings, description };
}

/** In their order. One that fails does not keep the next from being tried. */
export function choresOf(input: ControlPlaneInput, { etcd }: ControlPlaneView, refused: boolean): Chore[] {
  const { survey } = input;
  if (survey?.kind !== "answered" || etcd.kind !== "known") return [];
  const chores = [
    removeStray(input, survey, etcd),
    refused ? undefined : writeSettings(input, survey, etcd),
    upgradeAddons(survey, etcd),
    applyManifests(input, survey),
  ];
  return chores.filter((chore) => chore !== undefined);
}
