import {
  balancerOf,
  type ControlPlaneView,
  describeOpening,
  type Etcd,
  endpointOf,
  formatDuration,
  holdsKeys,
  maintenanceOf,
  memberNamed,
  minute,
  nameOfMember,
  type Reason,
  type Summary,
  sameData,
  systemOf,
} from "@hostwright/core";
import type { Chore } from "./chores.ts";
import { areAllMembersKnown, hasExisted, memberPools, possibleFounders } from "./founding.ts";
import { type ClusterHost, type ControlPlaneInput, isLetGo, isMember, isObserved, mayRunSystem } from "./input.ts";
import { memberVersions } from "./refusals.ts";

function working(reason: Reason, message: string): Summary {
  return { severity: "working", reason, message };
}

function blocked(reason: Reason, message: string): Summary {
  return { severity: "blocked", reason, message };
}

/** Installing Kubernetes and running `kubeadm init` take a few minutes. */
const foundingMs = 20 * minute;

function whileFounding({ hosts, now }: ControlPlaneInput, { etcd }: ControlPlaneView, founder: string): Summary {
  const { record, stalled } = hosts.find(({ name }) => name === founder) ?? {};
  const since = record?.state.kind === "InService" && record.wait ? record.wait.since : now;
  if (etcd.kind === "lost" && now >= since + foundingMs) {
    const look = "Check that the endpoint leads to it, and read its /var/log/cloud-init-output.log.";
    const again = `If \`kubeadm init\` has failed there, run \`hostwright replace ${founder}\`.`;
    const message = `${founder} runs, and the API has not answered for ${formatDuration(foundingMs)}. ${look} ${again}`;
    return { severity: "stalled", reason: "Founding", message };
  }
  return stalled
    ? { severity: "stalled", reason: "Founding", message: `${founder} is to found it: ${stalled}` }
    : working("Founding", `${founder} is founding it. Waiting for the API to answer.`);
}

function wantsChange({ decided, record }: ClusterHost): boolean {
  return decided?.needsMemberTurn === true || record.state.kind === "Disrupting";
}

/** Why the member whose turn it is keeps it until a person acts. It matters once it is unwell, or another waits. */
function whyStuck({ hosts }: ControlPlaneInput, view: ControlPlaneView, holder: ClusterHost): string | undefined {
  const { name, nodeName, record, stalled } = holder;
  const awaited = hosts.some((host) => host !== holder && isMember(host) && wantsChange(host));
  if (!maintenanceOf(record)) return stalled && `It waits for ${name}: ${stalled}`;
  return awaited || holdsKeys(systemOf(record.state)) || memberNamed(view, nodeName)?.problem
    ? `${name} is in maintenance, and no other member changes before \`hostwright maintain ${name} --end\`.`
    : undefined;
}

/** While the API has never answered, and nothing says that it should. */
function beforeFounding(input: ControlPlaneInput, view: ControlPlaneView): Summary | undefined {
  const { founding } = view;
  const { cluster, hosts } = input;
  const turn = cluster.status?.controlPlane?.turn;
  if (turn?.founds) return whileFounding(input, view, turn.host);
  if (founding) return working("Founding", `${founding.host} is to found it.`);
  const members = hosts.filter((host) => isMember(host) && host.state === "Provisioned");
  if (hasExisted(input) && hosts.filter(isMember).some(mayRunSystem)) return undefined;
  if (members.length === 0 && memberPools(input).length === 0) {
    if (hasExisted(input) || !input.keys?.areNew) return undefined;
    return blocked("InvalidSpec", "No Host or pool has `node.role: ControlPlane` for this cluster.");
  }
  if (members.length === 0 || possibleFounders(input).length > 0 || !areAllMembersKnown(input))
    return working("Founding", "Taking stock of its members.");
  const why = "The founder's user data holds the keys, so at a cloud it is replaced once the others have joined.";
  return blocked(
    "InvalidSpec",
    `No member can found it. ${why} Give one \`updatePolicy: Replace\`, or use a pool with RollingUpdate.`,
  );
}

function ofMembers(input: ControlPlaneInput, view: ControlPlaneView, { members }: Etcd): Summary {
  const { cluster, hosts, lastAnswered } = input;
  const { goal, held, joining, nextWindow } = view;
  const sound = members.filter(({ problem }) => !problem).length;
  const counts = `${sound} of ${members.length} members are healthy.`;
  const turn = hosts.find(({ name }) => name === cluster.status?.controlPlane?.turn?.host);
  const unwell = members.find(({ name, problem }) => problem && name !== undefined && name !== turn?.nodeName);
  if (unwell)
    return {
      severity: "stalled",
      reason: "MemberUnhealthy",
      message: `${counts} ${nameOfMember(unwell)}: ${unwell.problem}.`,
    };
  const stuck = turn && whyStuck(input, view, turn);
  if (stuck) return { severity: "stalled", reason: "MemberStalled", message: `${counts} ${stuck}` };
  const { version } = goal.ControlPlane;
  if (held) return blocked("UpgradeHeld", `${counts} The upgrade to ${version} cannot go on. ${held}`);
  if (nextWindow) {
    const message = `${counts} The upgrade to ${version} waits for ${describeOpening(nextWindow)}.`;
    return { severity: "ready", reason: "WaitingForWindow", message };
  }
  const running = lastAnswered ? memberVersions(lastAnswered) : [];
  if (!sameData(running, [version]) || !sameData(view.offer, goal))
    return working("Upgrading", `${counts} They run ${running.join(" and ")}, and are being brought to ${version}.`);
  if (joining.length > 0) return working("Joining", `${counts} Waiting for ${joining.join(", ")} to join.`);
  const founder = hosts.find((host) => !isLetGo(host) && holdsKeys(systemOf(host.record.state)));
  if (founder)
    return working("Founding", `${counts} ${founder.name} is being replaced, since its user data holds the keys.`);
  return sound < members.length && turn
    ? working("Updating", `${counts} Waiting for ${turn.name}.`)
    : { severity: "ready", reason: "Healthy", message: `${counts} They run ${version}.` };
}

export interface Outlook {
  readonly fault?: string;
  readonly chores: readonly Chore[];
}

export function summaryOf(input: ControlPlaneInput, view: ControlPlaneView, { fault, chores }: Outlook): Summary {
  const { cluster, fleet, problem, keys, survey, manifests } = input;
  const { etcd } = view;
  if (fault) return blocked("InvalidSpec", fault);
  if (!endpointOf(cluster, fleet.objects))
    return working(
      "WaitingForObject",
      `Waiting for the address of HostLoadBalancer ${balancerOf(cluster, fleet.objects)?.metadata.name}.`,
    );
  if (problem) return blocked("Credentials", problem);
  if (!keys || !survey) return { severity: "unknown", reason: "Connecting", message: "It has not been asked yet." };
  if (etcd.kind !== "known") {
    const lost: Summary = {
      severity: "stalled",
      reason: survey.kind === "answered" ? "NoQuorum" : "Unreachable",
      message: etcd.message,
    };
    return beforeFounding(input, view) ?? (etcd.kind === "lost" ? lost : { ...lost, severity: "unknown" });
  }
  const [chore] = chores;
  if (chore && isObserved(input))
    return blocked("Observing", `Its members' provider only observes. Left undone: ${chore.description}`);
  if (chore && !view.held) return working("Updating", chore.description);
  return "problem" in manifests ? blocked("InvalidSpec", manifests.problem) : ofMembers(input, view, etcd);
}
