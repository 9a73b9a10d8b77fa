import {
  balancerOf,
  type ControlPlaneView,
  type Etcd,
  endpointOf,
  holdsKeys,
  nameOfMember,
  type Reason,
  type Summary,
  sameData,
  systemOf,
} from "@hostwright/core";
import type { Chore } from "./chores.ts";
import { areAllMembersKnown, hasExisted, memberPools, possibleFounders } from "./founding.ts";
import { type ControlPlaneInput, isLetGo, isMember, isObserved, mayRunSystem } from "./input.ts";
import { memberVersions } from "./refusals.ts";

function working(reason: Reason, message: string): Summary {
  return { severity: "working", reason, message };
}

function blocked(reason: Reason, message: string): Summary {
  return { severity: "blocked", reason, message };
}

/** While the API has never answered, and nothing says that it should. */
function beforeFounding(input: ControlPlaneInput, { founding }: ControlPlaneView): Summary | undefined {
  const { cluster, hosts } = input;
  const turn = cluster.status?.controlPlane?.turn;
  if (turn?.founds) return working("Founding", `${turn.host} is founding it. Waiting for the API to answer.`);
  if (founding) return working("Founding", `${founding.host} is to found it.`);
  const members = hosts.filter(isMember);
  if (hasExisted(input) && members.some(mayRunSystem)) return undefined;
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
  const { goal, held, joining } = view;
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
  const { version } = goal.ControlPlane;
  if (held) return blocked("UpgradeHeld", `${counts} The upgrade to ${version} cannot go on. ${held}`);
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
