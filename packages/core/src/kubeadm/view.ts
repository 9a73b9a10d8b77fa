import type { EtcdMember } from "../contract/control-plane.ts";
import { second } from "../duration.ts";
import type { HostSpec } from "../schema/host.ts";
import type { Opening } from "../windows.ts";

export type Role = "ControlPlane" | "Worker";

export function roleOf({ node }: Pick<HostSpec, "node">): Role {
  return node?.role ?? "Worker";
}

/** What a Node is made with. `settings` is a digest of the configuration that concerns its role. */
export interface Release {
  readonly version: string;
  readonly settings: string;
}

/** What one system was made with, and for which cluster. */
export interface Installation extends Release {
  readonly cluster: string;
  /** It was given the keys, to run `kubeadm init`. */
  readonly founder?: boolean;
}

export interface MemberView extends EtcdMember {
  /** Whether it said itself that it is healthy. */
  readonly answers: boolean;
  /** It has not answered for so long that a lost question, or a pod that is only starting, cannot be why. */
  readonly down?: boolean;
  /** It has been told to stop or to leave, so that it answers says little. */
  readonly stopping?: boolean;
  /** What is wrong with it, its API server, its controller manager or its scheduler. */
  readonly problem?: string;
  readonly version?: string;
  readonly validUntil?: number;
  /** From then on it is replaced, for new certificates. */
  readonly renewAt?: number;
}

export interface Etcd {
  readonly kind: "known";
  /** When the asking began. */
  readonly at: number;
  readonly members: readonly MemberView[];
  readonly leaderId?: string;
}

export type EtcdSight =
  | Etcd
  /** It has not been asked yet, or has only just stopped answering. */
  | { readonly kind: "unseen"; readonly message: string }
  /** It cannot be reached, has no quorum or has an alarm. The message says what a person can do. */
  | { readonly kind: "lost"; readonly message: string };

/** The host that may run `kubeadm init`, once it has the turn. */
export interface Founding {
  readonly host: string;
  readonly endpoint: string;
  /** Why the cluster may have existed before. */
  readonly doubt?: string;
  /** An earlier manager, whose state is lost, may have asked for a founder until then. */
  readonly unsureUntil?: number;
}

/** A cluster with `kubeadm`, as this manager sees it and as decisions about its hosts need it. */
export interface ControlPlaneView {
  readonly etcd: EtcdSight;
  /** What its Nodes are to have in the end. */
  readonly goal: Readonly<Record<Role, Release>>;
  /** What a Node that is made now gets. A worker's is never newer than an API server. */
  readonly offer: Readonly<Partial<Record<Role, Release>>>;
  /** Why the members are not brought to the goal, where only a person can change that. */
  readonly held?: string;
  /** Set while the upgrade of the members waits for nothing but this maintenance window. */
  readonly nextWindow?: Opening;
  /** Nothing says that it has existed, and no host has been told to found it. So it has no Nodes. */
  readonly unfounded?: boolean;
  /** It is being removed, does not answer, and no Host runs a member of it. */
  readonly ended?: boolean;
  readonly founding?: Founding;
  /** An earlier manager, whose state may be lost, may have asked for a member until then. */
  readonly unsureUntil?: number;
  /** The members that the inventory wants and that have not joined. */
  readonly joining: readonly string[];
  /** The workers that are on their way out, and need the API for that. */
  readonly departing: readonly string[];
}

/** How old etcd's answers may be when its members change on their word. Asking a dead member takes three seconds. */
export const etcdFreshMs = 6 * second;

export function memberNamed({ etcd }: Pick<ControlPlaneView, "etcd">, name: string): MemberView | undefined {
  return etcd.kind === "known" ? etcd.members.find((member) => member.name === name) : undefined;
}

export function votersOf({ members }: Etcd): MemberView[] {
  return members.filter(({ learner }) => !learner);
}

export function hasMajority(answering: readonly MemberView[], voters: number): boolean {
  return answering.filter(({ answers }) => answers).length > voters / 2;
}

export function nameOfMember({ name, id }: EtcdMember): string {
  return name ?? BigInt(id).toString(16);
}

/** The first of these members that keeps another from joining or going, in words. */
export function obstacleAmong(members: readonly MemberView[]): string | undefined {
  const member = members.find(({ answers, learner }) => !answers || learner);
  if (!member) return undefined;
  const name = nameOfMember(member);
  if (member.learner) return `The etcd member ${name} is still a learner.`;
  const advice = "Mend it or replace its Host. If it has no Host and its machine is gone, delete its Node.";
  return `The etcd member ${name} is down: ${member.problem}. ${advice}`;
}
