import {
  type ApiServerAnswer,
  type EtcdAnswer,
  type EtcdMember,
  type EtcdSight,
  hasMajority,
  hour,
  type KubeadmSettings,
  type MemberView,
  minute,
  type NodeFacts,
  nameOfMember,
  second,
} from "@hostwright/core";
import { type Result, sentence } from "@hostwright/errors";

/** What one member's Node answered. */
export interface Answers {
  readonly etcd: Result<EtcdAnswer>;
  readonly apiServer: Result<ApiServerAnswer>;
}

/** One round of questions to a cluster. */
export type Survey = { readonly at: number } & (
  | { readonly kind: "unreachable"; readonly problem: string }
  | {
      readonly kind: "answered";
      readonly settings: KubeadmSettings;
      readonly nodes: readonly NodeFacts[];
      /** By Node. */
      readonly answers: ReadonlyMap<string, Answers>;
      /** By id: when each member that does not answer was first found so. */
      readonly silentSince?: ReadonlyMap<string, number>;
    }
);

export type Answered = Extract<Survey, { kind: "answered" }>;

/** An election, or a load balancer that has yet to notice a dead server, is over within this time. */
const patienceMs = minute;

/** The pod of a member that has just joined takes about fifteen seconds to appear. */
const downAfterMs = 20 * second;

const renewWithinMs = 60 * 24 * hour;

/** etcd's own list. Each is linearizable, so of those that differ by a member that just joined, the longest is the safest. */
export function membersIn(answers: Answered["answers"]): readonly EtcdMember[] | undefined {
  const lists = [...answers.values()].flatMap(({ etcd }) =>
    etcd.ok && etcd.value.members ? [etcd.value.members] : [],
  );
  return lists.sort((a, b) => b.length - a.length)[0];
}

function problemOf({ etcd, apiServer }: Answers, { learner }: EtcdMember): string | undefined {
  if (!etcd.ok) return `its etcd does not answer (${etcd.fault.message})`;
  if (etcd.value.problem) return `its etcd says ${etcd.value.problem}`;
  if (learner) return "its etcd is still a learner";
  if (!apiServer.ok) return `its API server does not answer (${apiServer.fault.message})`;
  const { unready } = apiServer.value;
  return unready.length > 0 ? `${unready.join(" and ")} ${unready.length > 1 ? "are" : "is"} not ready` : undefined;
}

function memberView(member: EtcdMember, { answers, nodes }: Answered): MemberView {
  const given = answers.get(member.name ?? "");
  if (!given) return { ...member, answers: false, problem: member.name ? "it has no Node" : "it has never started" };
  const { etcd, apiServer } = given;
  const served = apiServer.ok ? apiServer.value : undefined;
  return {
    ...member,
    answers: etcd.ok && etcd.value.problem === undefined,
    problem: problemOf(given, member),
    version: served?.version ?? nodes.find(({ name }) => name === member.name)?.version,
    validUntil: served?.validUntil,
    // A certificate with a short life would otherwise be due from the start.
    renewAt: served && served.validUntil - Math.min(renewWithinMs, (served.validUntil - served.validFrom) / 3),
  };
}

const restore =
  "Nothing is touched. Start the members that are down. If most are lost for good, restore etcd from a snapshot on one that is left. If none is left, replace their Hosts, and approve a new, empty cluster.";

/** What is known of etcd, or why it cannot be relied on and what a person can do. */
function read(survey: Survey): EtcdSight | string {
  if (survey.kind === "unreachable")
    return `The API does not answer: ${sentence(survey.problem)} If the endpoint can be reached, etcd has lost its quorum. ${restore}`;
  const answers = [...survey.answers.values()].flatMap(({ etcd }) => (etcd.ok ? [etcd.value] : []));
  const alarms = [...new Set(answers.flatMap(({ alarms }) => alarms))];
  if (alarms.length > 0)
    return `etcd has the alarm ${alarms.join(" and ")}. Nothing is touched. Remove its cause, and run \`etcdctl alarm disarm\`.`;
  const members = membersIn(survey.answers)?.map((member) => ({
    ...memberView(member, survey),
    down: survey.at >= (survey.silentSince?.get(member.id) ?? Infinity) + downAfterMs || undefined,
  }));
  const voters = members?.filter(({ learner }) => !learner) ?? [];
  if (members && hasMajority(voters, voters.length))
    return { kind: "known", at: survey.at, members, leaderId: answers.find(({ members }) => members)?.leaderId };
  const asked = [...survey.answers.keys()].map((name) => memberView({ id: "0", name, learner: false }, survey));
  const down = (members ?? asked).filter(({ answers }) => !answers).map((it) => `${nameOfMember(it)}: ${it.problem}. `);
  return `No quorum of etcd's members answers. ${down.join("")}${restore}`;
}

/** A new survey, with what carries over from the one before. */
export function following(previous: Survey | undefined, survey: Survey): Survey {
  if (survey.kind === "unreachable") return survey;
  const before = previous?.kind === "answered" ? previous.silentSince : undefined;
  const silent = (membersIn(survey.answers) ?? []).filter((member) => !memberView(member, survey).answers);
  return { ...survey, silentSince: new Map(silent.map(({ id }) => [id, before?.get(id) ?? survey.at])) };
}

export function isSound(survey: Survey): boolean {
  return typeof read(survey) !== "string";
}

/** @param troubledSince When the first of the surveys began that have not been sound since. */
export function seeEtcd(survey: Survey | undefined, troubledSince: number | undefined, now: number): EtcdSight {
  if (!survey) return { kind: "unseen", message: "etcd has not been asked yet." };
  const seen = read(survey);
  if (typeof seen !== "string") return seen;
  const lasting = now >= (troubledSince ?? now) + patienceMs;
  return lasting ? { kind: "lost", message: seen } : { kind: "unseen", message: "Waiting for etcd to answer." };
}
