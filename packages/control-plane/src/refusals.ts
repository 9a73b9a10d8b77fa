import {
  type Configuration,
  compareVersions,
  type KubeadmSpec,
  minorOf,
  sameData,
  sortVersions,
} from "@hostwright/core";
import { appliedIn, merge, versionIn } from "./settings.ts";
import { type Answered, membersIn } from "./survey.ts";

/** How many minor versions a kubelet may be behind an API server. */
const widestSkew = 3;

/** Oldest first. An API server that does not answer has its kubelet's version, or a newer one. */
export function memberVersions({ nodes, answers }: Answered): string[] {
  const members = membersIn(answers);
  const versions = nodes
    .filter(({ name }) => answers.has(name) && (members?.some((member) => member.name === name) ?? true))
    .map(({ name, version }) => {
      const apiServer = answers.get(name)?.apiServer;
      return apiServer?.ok ? apiServer.value.version : version;
    });
  return sortVersions(versions);
}

export function workerVersions({ nodes, answers }: Answered): string[] {
  return sortVersions(
    nodes.filter(({ name, controlPlane }) => !controlPlane && !answers.has(name)).map(({ version }) => version),
  );
}

function versionRefusal({ version }: KubeadmSpec, survey: Answered): string | undefined {
  const running = memberVersions(survey);
  const [oldest = versionIn(survey.settings)] = running;
  const newest = running.at(-1) ?? oldest;
  const field = `spec.kubeadm.version is ${version}`;
  if (compareVersions(version, newest) < 0)
    return `${field}, and an API server runs ${newest}. Kubernetes cannot be downgraded, so set it to ${newest} or later.`;
  if (minorOf(version) > minorOf(oldest) + 1)
    return `${field}, and an API server runs ${oldest}. No minor version can be skipped, so upgrade to v1.${minorOf(oldest) + 1} first.`;
  const [worker = oldest] = workerVersions(survey);
  return minorOf(version) > minorOf(oldest) && minorOf(version) > minorOf(worker) + widestSkew
    ? `${field}, and a kubelet runs ${worker}, which would be more than ${widestSkew} minor versions behind. Replace that Node first.`
    : undefined;
}

/** Services, pods and certificates all hold addresses from these. */
function networkRefusal(spec: KubeadmSpec, { settings }: Answered): string | undefined {
  const networking = ({ networking: it }: Configuration = {}): Configuration => ({ ...(it as object) });
  const live = networking(settings.clusterConfiguration);
  const wanted = networking(spec.clusterConfiguration);
  const after = merge(live, networking(appliedIn(settings)?.clusterConfiguration), wanted);
  const field = Object.keys({ ...live, ...after }).find((key) => !sameData(live[key], after[key]));
  if (field === undefined) return undefined;
  const advice = live[field] === undefined ? "Remove it" : `Set it to ${live[field]}`;
  return `spec.kubeadm.clusterConfiguration.networking.${field} cannot change in a cluster that runs. ${advice}.`;
}

/** Why this cluster cannot be brought to this spec. It is judged by what runs, so a slip that came to nothing can be undone. */
export function refusalOf(spec: KubeadmSpec, survey: Answered): string | undefined {
  return versionRefusal(spec, survey) ?? networkRefusal(spec, survey);
}
