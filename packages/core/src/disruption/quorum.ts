import { act } from "../host/act.ts";
import { locateNode, presentNode } from "../host/node.ts";
import { systemOf } from "../host/state.ts";
import { blocked, type Step, wait, working } from "../host/step.ts";
import { provisioningTimeoutMs } from "../host/wanted.ts";
import {
  controlPlaneOf,
  isMeantAsMember,
  nextInstallation,
  nodeNameOf,
  releaseDrift,
  whyNotYet,
} from "../kubeadm/installation.ts";
import { awaitFreshAnswers, awaitLeaveToFound, awaitMemberTurn } from "../kubeadm/joining.ts";
import {
  type ControlPlaneView,
  type Etcd,
  hasMajority,
  type MemberView,
  memberNamed,
  obstacleAmong,
  roleOf,
  votersOf,
} from "../kubeadm/view.ts";
import { describeDisruption } from "./approval.ts";
import { destroysData, progressed, type Review } from "./disruption.ts";
import { awaitApproval, withdrawHold } from "./hold.ts";
import { turn } from "./turn.ts";

/** A host that is or may be a member of a control plane that Hostwright builds. */
interface Seat {
  readonly cluster: string;
  readonly view: ControlPlaneView;
  readonly member?: MemberView;
}

export function seatOf({ context, from, risk }: Review): Seat | undefined {
  const cluster = locateNode(context)?.cluster;
  const view = cluster === undefined ? undefined : context.findControlPlane?.(cluster);
  const system = systemOf(from);
  if (cluster === undefined || !view || !system) return undefined;
  const member = memberNamed(view, nodeNameOf(context));
  const labelled = presentNode(context)?.controlPlane ?? system.node?.controlPlane;
  return member || labelled || (isMeantAsMember(context) && risk !== "none") ? { cluster, view, member } : undefined;
}

/** Whether etcd itself says that this host's Node is no member. A Node keeps its label after it has left. */
export function isOutOfEtcd({ context }: Review): boolean {
  const placed = locateNode(context);
  const view = placed && context.findControlPlane?.(placed.cluster);
  const node = presentNode(context);
  return view?.etcd.kind === "known" && node !== undefined && !memberNamed(view, node.name);
}

/** What going down would do to etcd. `fatal` means that the cluster stops, or may. */
type Verdict = { readonly kind: "safe" } | { readonly kind: "wait" | "fatal"; readonly message: string };

const safe = { kind: "safe" } as const;

/** If a second voter came and died at once, the first would have no quorum. */
function mayStillJoin({ context, from, disruption }: Review, etcd: Etcd): boolean {
  const { startedAt = -Infinity } = systemOf(from) ?? {};
  const young = context.now < startedAt + provisioningTimeoutMs(context.wanted);
  return young && votersOf(etcd).length === 1 && !disruption.leftEtcd && context.found.server.power !== "off";
}

function lastToStand({ disruption }: Review, { cluster, view }: Seat): Verdict {
  const [first] = [...view.joining, ...(destroysData(disruption.operation) ? view.departing : [])];
  if (first) return { kind: "wait", message: `Cluster ${cluster} cannot do without it until ${first} is done.` };
  const message = destroysData(disruption.operation)
    ? `It is the last member of etcd, so cluster ${cluster} and all that it holds would end with it. Add members to keep the cluster.`
    : `etcd has no quorum without it, so the API of ${cluster} would be down until it is back.`;
  return { kind: "fatal", message };
}

/** etcd's own check cannot be relied on: a follower agrees to remove a member long after another has died. */
function judge(review: Review, seat: Seat): Verdict {
  const {
    view: { etcd },
    member,
  } = seat;
  const { operation, sentAt, leftEtcd } = review.disruption;
  if (!member?.answers && sentAt !== undefined && (leftEtcd || !destroysData(operation))) return safe;
  if (etcd.kind !== "known") return { kind: etcd.kind === "lost" ? "fatal" : "wait", message: etcd.message };
  if (!member || member.learner) {
    const message = "It may be about to join etcd, which would then have no quorum without it.";
    return mayStillJoin(review, etcd) ? { kind: "wait", message } : safe;
  }
  const others = etcd.members.filter((it) => it !== member);
  const stopping = member.stopping ? undefined : others.find(({ answers, stopping }) => answers && stopping);
  if (stopping) return { kind: "wait", message: `The etcd member ${stopping.name} is going down, or is not back yet.` };
  return member.answers ? judgeAnswering(review, seat, others) : judgeSilent(member, leftEtcd);
}

/** The cluster has a quorum as it is, so it has one without a member that does not answer. */
function judgeSilent({ name, down, problem }: MemberView, leftEtcd: boolean | undefined): Verdict {
  return down || leftEtcd ? safe : { kind: "wait", message: `Seeing whether ${name} is down: ${problem}.` };
}

function judgeAnswering(review: Review, seat: Seat, others: readonly MemberView[]): Verdict {
  const unwell = seat.member?.problem ? undefined : others.find(({ problem }) => problem);
  const obstacle = obstacleAmong(others) ?? (unwell && `${unwell.name}: ${unwell.problem}.`);
  if (obstacle) return { kind: "wait", message: obstacle };
  const voters = destroysData(review.disruption.operation) ? others.length : others.length + 1;
  return hasMajority(others, voters) ? safe : lastToStand(review, seat);
}

/** Whether this is the install of a founder, for which no cluster is there to ask. */
export function founds({ context, disruption }: Review): boolean {
  return disruption.operation === "install" && nextInstallation(context)?.founder === true;
}

/** Whether this machine runs nothing of ours, and its cluster has yet to come into being. */
export function precedesCluster({ context, from }: Review): boolean {
  return !systemOf(from) && controlPlaneOf(context)?.unfounded === true;
}

/** A person has let a member go although the cluster cannot spare it, or cannot be asked. */
export function isOverruled(review: Review): boolean {
  const seat = review.disruption.consent?.approved?.includes("EtcdMember") ? seatOf(review) : undefined;
  return seat !== undefined && judge(review, seat).kind === "fatal";
}

/** Workers follow the control plane, and that follows its stored configuration. */
export function upgradeOrder({ context, disruption, phase }: Review): Step | undefined {
  const { spec } = context.wanted;
  const view = controlPlaneOf(context);
  const updates = disruption.cause === "Outdated" || disruption.cause === "Roll";
  if (!view || !spec.node || !updates || disruption.sentAt !== undefined || releaseDrift(context).length === 0)
    return undefined;
  // One that is no sound member may be what the cluster waits for.
  if (isMeantAsMember(context) && (memberNamed(view, nodeNameOf(context)) ?? { problem: "none" }).problem)
    return undefined;
  const why = whyNotYet(view, spec.node.cluster, roleOf(spec));
  if (!why) return undefined;
  if (isMeantAsMember(context)) return wait(working(phase, "WaitingForCluster", why));
  const { held, nextWindow } = view;
  if (held) return blocked(phase, "UpgradeHeld", `${why} ${held}`);
  return nextWindow
    ? wait({ phase, severity: "ready", reason: "WaitingForWindow", message: why, nextWindow })
    : wait(working(phase, "WaitingForCluster", why));
}

/** Whether this is the install of a physical member. One that has sent a request is finished. */
export function joinsControlPlane({ context, disruption }: Review): boolean {
  return disruption.operation === "install" && disruption.sentAt === undefined && isMeantAsMember(context);
}

/** No member goes down unless etcd keeps its quorum, or a person says that it may not. */
export function quorum(review: Review): Step | undefined {
  const { context, phase } = review;
  const seat = seatOf(review);
  if (!seat) return joinsControlPlane(review) ? awaitLeaveToFound(context, phase) : undefined;
  const verdict = judge(review, seat);
  if (verdict.kind === "fatal") {
    const message = `${describeDisruption(review)} ${verdict.message}`;
    return awaitApproval(context, phase, { reason: "EtcdMember", message });
  }
  const waiting = verdict.kind === "wait" ? wait(working(phase, "WaitingForEtcd", verdict.message)) : undefined;
  // A manager that has only just started does not know yet that the cause has gone.
  return (seat.view.etcd.kind === "unseen" ? undefined : withdrawHold(context, "EtcdMember")) ?? waiting;
}

/**
 * One that is down already needs no turn, or it could never make way for the member that waits for it. Its pool's turn
 * comes first, since that may wait for a successor to join.
 */
export function needsMemberTurn(review: Review): boolean {
  return seatOf(review)?.member?.answers === true && !turn(review);
}

export function memberTurn(review: Review): Step | undefined {
  const seat = seatOf(review);
  return seat?.member?.answers ? awaitMemberTurn(review.context, seat.cluster, review.phase) : undefined;
}

/** The newest version and then the newest certificates are the likeliest to stay. */
function heirAmong(members: readonly MemberView[]): MemberView | undefined {
  return members
    .filter(({ answers, learner }) => answers && !learner)
    .sort((a, b) => (b.validUntil ?? 0) - (a.validUntil ?? 0))[0];
}

/**
 * The member goes last, once all else is sure: its API server and its kubelet stop with it. The leader moves first, so
 * that no write waits for an election.
 */
export function leaveEtcd(review: Review): Step | undefined {
  const { context, disruption, atLastMoment } = review;
  const seat = atLastMoment ? seatOf(review) : undefined;
  if (seat?.view.etcd.kind !== "known" || (!seat.member && disruption.leftEtcd)) return undefined;
  const { cluster, member } = seat;
  const { etcd } = seat.view;
  const stale = awaitFreshAnswers(context, etcd, "Draining");
  const heir = heirAmong(etcd.members.filter((it) => it !== member));
  if (stale || !member?.name || !heir?.name || disruption.operation === "drain") return stale;
  if (etcd.leaderId === member.id && member.answers) {
    return act(context, working("Draining", "LeavingEtcd", `Making ${heir.name} the leader of etcd.`), {
      action: { kind: "moveLeader", cluster, from: member.name, toId: heir.id },
      besideFailure: true,
    });
  }
  if (!destroysData(disruption.operation)) return undefined;
  return act(context, working("Draining", "LeavingEtcd", `Removing ${member.name} from etcd.`), {
    action: { kind: "removeMember", cluster, through: heir.name, id: member.id },
    before: { state: progressed(review, { leftEtcd: true }) },
    writeFirst: true,
    besideFailure: true,
  });
}
