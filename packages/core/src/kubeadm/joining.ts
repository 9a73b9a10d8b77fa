import { awaitApproval, withdrawHold } from "../disruption/hold.ts";
import type { HostContext } from "../host/context.ts";
import { command, type Step, wait, working } from "../host/step.ts";
import { createCertainAt, timingOf } from "../host/wanted.ts";
import { isOurs } from "../mark.ts";
import type { HostPhase, Reason } from "../reasons.ts";
import { controlPlaneOf, isMeantAsMember, nextInstallation, nodeNameOf } from "./installation.ts";
import { type Etcd, etcdFreshMs, type Founding, memberNamed, obstacleAmong } from "./view.ts";

/** Members join and go one at a time. The cluster's stored status says whose turn it is. */
export function awaitMemberTurn(context: HostContext, cluster: string, phase: HostPhase): Step | undefined {
  const turn = context.fleet.clusters.get(cluster)?.status?.controlPlane?.turn;
  if (turn?.host === context.host.metadata.name) return undefined;
  const who = turn ? `, and ${turn.host} is not done` : "";
  return wait(working(phase, "WaitingForOthers", `The members of ${cluster} change one at a time${who}.`));
}

export function awaitFreshAnswers({ now }: HostContext, { at }: Etcd, phase: HostPhase): Step | undefined {
  return now - at <= etcdFreshMs ? undefined : wait(working(phase, "AskingEtcd", "Asking each member of etcd."));
}

function foundingBy(context: HostContext): Founding | undefined {
  const founding = controlPlaneOf(context)?.founding;
  return founding?.host === context.host.metadata.name ? founding : undefined;
}

/** Why this host, which is to found its cluster, may not be the first to. Marks tell of what a lost state knew. */
export function doubtAboutFounding(context: HostContext): string | undefined {
  const { view, wanted, found } = context;
  const founding = foundingBy(context);
  if (!founding || founding.doubt) return founding?.doubt;
  const marked = [...view.items.values()].find(
    ({ item: { id, mark } }) =>
      isOurs(mark, wanted.subject.fleet) && mark.cluster === wanted.spec.node?.cluster && id !== found?.server.id,
  );
  return marked && `Server ${marked.item.id} is marked as one of its Nodes.`;
}

export function awaitLeaveToFound(context: HostContext, phase: HostPhase): Step | undefined {
  const doubt = doubtAboutFounding(context);
  if (!doubt) return withdrawHold(context, "SecondFounding");
  const what = `It would run \`kubeadm init\` and found cluster ${context.wanted.spec.node?.cluster} anew, empty.`;
  const message = `${what} ${doubt} If that cluster still runs, make its endpoint reachable instead.`;
  return awaitApproval(context, phase, { reason: "SecondFounding", message });
}

function awaitEarlierMember(context: HostContext, unsureUntil: number | undefined, phase: HostPhase): Step | undefined {
  const { wanted, view } = context;
  if (unsureUntil === undefined) return undefined;
  const certainAt = createCertainAt(unsureUntil, context.tookOverAt, timingOf(wanted.hostProvider, wanted.provider));
  if (view.listedAt > certainAt) return undefined;
  const message = "Waiting until a listing would show a member that an earlier manager had asked for.";
  return wait(working(phase, "LookingForServer", message), { listingAt: certainAt + 1 });
}

/** Returns undefined once a new worker can be given a version. */
export function awaitVersion(context: HostContext, phase: HostPhase): Step | undefined {
  const view = controlPlaneOf(context);
  if (!view || isMeantAsMember(context) || nextInstallation(context)) return undefined;
  const message = `Waiting for the control plane of ${context.wanted.spec.node?.cluster}.`;
  return wait(working(phase, "WaitingForCluster", message));
}

/** The last gate before a new member is made. While it only waits for its turn, or goes on, it asks for that turn. */
export function awaitJoining(context: HostContext, phase: HostPhase, proceed: () => Step): Step {
  const cluster = context.wanted.spec.node?.cluster;
  if (cluster === undefined || !isMeantAsMember(context)) return proceed();
  const asking = (gate: Step | undefined): Step => {
    const step = gate ?? proceed();
    return step.kind === "note" ? step : { ...step, needsMemberTurn: true };
  };
  const founding = foundingBy(context);
  if (founding)
    return awaitEarlierMember(context, founding.unsureUntil, phase) ?? asking(awaitMemberTurn(context, cluster, phase));
  const view = controlPlaneOf(context);
  const waitFor = (why: string): Step =>
    wait(working(phase, "WaitingForCluster", `Waiting to join the control plane of ${cluster}. ${why}`));
  if (view?.etcd.kind !== "known") return waitFor(view?.etcd.message ?? "It has not been looked at yet.");
  if (!nextInstallation(context)) return waitFor("Its configuration is being brought up to date.");
  const turn = context.fleet.clusters.get(cluster)?.status?.controlPlane?.turn;
  const obstacle = !turn || turn.host === context.host.metadata.name ? obstacleAmong(view.etcd.members) : undefined;
  if (obstacle) return waitFor(obstacle);
  if (memberNamed(view, context.wanted.nodeName)) return waitFor("etcd still has a member of its name.");
  const unsure = awaitEarlierMember(context, view.unsureUntil, phase);
  if (unsure) return unsure;
  return asking(awaitMemberTurn(context, cluster, phase) ?? awaitFreshAnswers(context, view.etcd, phase));
}

/** Why a host that is to be a member is no sound one. Kubernetes goes on calling a removed or a dead one Ready. */
export function memberTrouble(context: HostContext): { reason: Reason; message: string } | undefined {
  const view = isMeantAsMember(context) ? controlPlaneOf(context) : undefined;
  if (!view) return undefined;
  if (view.etcd.kind !== "known") return { reason: "ClusterUnknown", message: view.etcd.message };
  const name = nodeNameOf(context);
  const member = memberNamed(view, name);
  if (member) return member.problem ? { reason: "MemberUnhealthy", message: `${name}: ${member.problem}.` } : undefined;
  const advice = `If it does not become one, ${command(context, "replace")} installs it anew.`;
  return { reason: "WaitingForEtcd", message: `${name} is no member of etcd. ${advice}` };
}
