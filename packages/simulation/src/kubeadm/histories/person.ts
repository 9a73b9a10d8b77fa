import { conditionOf, type Hold, type Host, type Resource } from "@hostwright/core";
import type { Member } from "../etcd.ts";
import { isRemoved, withMembers } from "./inventory.ts";
import type { ClusterPlay } from "./play.ts";

/** An object that is not Ready, with what it says. */
interface Trouble {
  readonly resource: Resource;
  readonly text: string;
  /** Whether it says that it will not get on by itself. */
  readonly stalled: boolean;
}

function troublesIn({ world }: ClusterPlay): Trouble[] {
  return world.store.snapshot().entries.flatMap(({ resource }) => {
    const ready = conditionOf(resource.status, "Ready");
    const text = `${ready?.reason}: ${ready?.message}`;
    const stalled = conditionOf(resource.status, "Stalled") !== undefined;
    return ready?.status === "True" && ready.reason !== "WaitingForWindow" ? [] : [{ resource, text, stalled }];
  });
}

export function troubles(play: ClusterPlay): string[] {
  return troublesIn(play).map(
    ({ resource: { kind, metadata }, text, stalled }) =>
      `${kind} ${metadata.name} ${stalled ? "(stalled) " : ""}${text}`,
  );
}

/** The voters whose data is still there. */
function survivors({ kubeadm, beyondRepair }: ClusterPlay): Member[] {
  return kubeadm.etcd.voters.filter(({ id, userData }) => kubeadm.machines.find(userData) && !beyondRepair.has(id));
}

/** A person gives up a cluster only if nothing of it is left or they have removed it, and its API only for a restart. */
function agreesTo(play: ClusterPlay, { reason, message }: Hold): boolean {
  const { kubeadm, wishes } = play;
  if (reason !== "EtcdMember" && reason !== "SecondFounding") return true;
  if (survivors(play).length === 0) return true;
  if (reason === "SecondFounding" || !kubeadm.answers) return false;
  return /would be down until it is back/.test(message) || isRemoved(wishes);
}

function start(play: ClusterPlay, member: Member): void {
  if (!play.beyondRepair.has(member.id)) play.kubeadm.etcd.crashed.delete(member.id);
  if (play.kubeadm.machines.find(member.userData)?.powered === false)
    play.atVendor(member, (simulator, id) => simulator.powerByHand(id, true));
}

function regainQuorum(play: ClusterPlay): void {
  const { etcd } = play.kubeadm;
  const left = survivors(play);
  for (const member of left) start(play, member);
  if (left.length > 0 && left.length <= etcd.voters.length / 2) etcd.members = left.slice(-1);
}

/** Takes a member that Hostwright does not have out of the cluster, as its owner would. */
function retire(play: ClusterPlay, member: Member): void {
  play.kubeadm.etcd.remove(member.id);
  play.atVendor(member, (simulator, id) => simulator.powerByHand(id, false));
  play.world.cluster.removeNode(member.name);
}

async function replace(play: ClusterPlay, name: string): Promise<void> {
  if (play.world.host(name)) await play.request(name, "replace");
}

async function startAnew(play: ClusterPlay): Promise<void> {
  const hosts = play.world
    .hosts()
    .filter(({ metadata, status }) => /^(cp|member)/.test(metadata.name) && !status?.hold);
  for (const { metadata, status } of survivors(play).length === 0 ? hosts : [])
    if (status?.phase === "Provisioned") await replace(play, metadata.name);
}

async function mendMember(play: ClusterPlay, name: string): Promise<void> {
  const member = play.kubeadm.etcd.named(name);
  const host = member && play.hostOf(member);
  if (!member) return;
  if (!play.beyondRepair.has(member.id) && play.kubeadm.machines.find(member.userData)) return start(play, member);
  if (host) await replace(play, host.metadata.name);
  else play.world.cluster.removeNode(name);
}

/** What was removed while it was paused is put back. */
function resume(play: ClusterPlay): Promise<void> {
  const { pool, named } =
    play.revisions.findLast((it) => [it.pool, ...it.named].some((entry) => entry?.paused)) ?? play.wishes;
  return play.commit({
    pool: pool && { ...pool, paused: undefined },
    named: named.map((entry) => ({ ...entry, paused: undefined })),
  });
}

function addMachine(play: ClusterPlay, _: string, { resource }: Trouble): Promise<void> {
  const { machines } = play.wishes;
  const rack = resource.metadata.name.startsWith("cp") ? "cp" : "workers";
  return play.commit({ machines: { ...machines, [rack]: (machines[rack] ?? 0) + 1 } });
}

/** Gives the words in the pattern's first group. */
type Follow = (play: ClusterPlay, word: string, trouble: Trouble) => unknown;

function onceStalled(follow: Follow): Follow {
  return (play, word, trouble) => trouble.stalled && follow(play, word, trouble);
}

/** What a message has to say, and what a person then does. All that fit are followed. */
const advice: readonly (readonly [says: RegExp, follow: Follow])[] = [
  [/^Paused/, resume],
  [/^NoFreeHost/, addMachine],
  [/maintain (\S+) --end/, (play, name) => play.request(name, "maintain", "end")],
  [/waits for ([\w-]+), which is paused or in maintenance/, (play, name) => play.request(name, "maintain", "end")],
  [/^Forgotten.*hostwright retry ([\w-]+)/, (play, name) => play.request(name, "retry")],
  [/alarm disarm/, ({ kubeadm }) => kubeadm.etcd.alarms.clear()],
  [/Start the members that are down/, regainQuorum],
  [/^Unreachable.*If none is left, replace their Hosts/, startAnew],
  [/etcd member (\S+) is down/, mendMember],
  [/^MemberUnhealthy.*?([\w-]+): its etcd does not answer/, onceStalled(mendMember)],
  [/hostwright replace ([\w-]+)/, onceStalled(replace)],
  [/so set it to (v[\d.]+\d)/, (play, version) => play.commit({ version })],
  [/so upgrade to (v[\d.]+\d) first/, (play, minor) => play.commit({ version: `${minor}.9` })],
  [
    /odd number of replicas|Add members to keep/,
    (play) => !isRemoved(play.wishes) && play.commit(withMembers(play.wishes, play.setting, 3)),
  ],
  [
    /No Host has the member ([\w-]+)/,
    (play, name) => {
      const { etcd } = play.kubeadm;
      const member = etcd.named(name);
      if (member && etcd.voters.length > 1 && etcd.voters.every((it) => etcd.isUp(it))) retire(play, member);
    },
  ],
  [/^Conflict: Node (\S+) .*delete the Node/, ({ world }, name) => world.cluster.removeNode(name)],
];

async function decideOn(play: ClusterPlay, { metadata: { name }, spec, status }: Host): Promise<void> {
  if (!status?.hold || !agreesTo(play, status.hold)) return;
  play.judge.approved(status.hostname ?? spec.hostname ?? name, status.hold.reason);
  play.note(`agree to ${status.hold.reason}`);
  await play.request(name, "approve", status.hold.id);
}

/** A person who reads every status, and does nothing that no message points to. */
export async function followAdvice(play: ClusterPlay): Promise<void> {
  for (const host of play.world.hosts()) await decideOn(play, host);
  for (const trouble of troublesIn(play)) {
    for (const [pattern, follow] of advice) {
      const [said, word = ""] = pattern.exec(trouble.text) ?? [];
      if (said === undefined) continue;
      play.note(`read of ${trouble.resource.metadata.name}: ${said}`);
      await follow(play, word, trouble);
      play.kubeadm.look();
    }
  }
}
