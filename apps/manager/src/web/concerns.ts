import { conditionOf, type HostProvider, isObjectResource, recordOf, type SourceStatus } from "@hostwright/core";
import { describeFault } from "@hostwright/errors";
import { buildHoldOf } from "../runtime/first-build.ts";
import { groupBy } from "../view/groups.ts";
import { argumentOf } from "../view/names.ts";
import { counted } from "../view/words.ts";
import { isDescribed } from "./lists.ts";
import type { Cause, Concern, Tone } from "./model.ts";
import { inOrder, type Judged, type Listed, tones } from "./rows.ts";

export interface Situation {
  readonly hosts: readonly Listed[];
  readonly others: readonly Judged[];
  readonly source: SourceStatus | undefined;
  readonly storeProblem: string | undefined;
}

const hostsShown = 6;
const causesShown = 10;
const linesShown = 20;

function only(message: string, command?: string): Cause[] {
  return [{ id: "only", message, command }];
}

function ofManager({ source, storeProblem }: Situation): Concern[] {
  const concerns: Concern[] = [];
  if (storeProblem)
    concerns.push({ id: "store", tone: "blocked", title: "The store is in trouble", causes: only(storeProblem) });
  if (source?.problems?.length) {
    concerns.push({
      id: "source",
      tone: "blocked",
      title: "The newest revision is not in force",
      causes: only(source.revision ? `Revision ${source.revision} stays in force.` : "Nothing is in force yet."),
      lines: source.problems.slice(0, linesShown),
      more: Math.max(0, source.problems.length - linesShown),
    });
  }
  return concerns;
}

function isTroubled({ resource, verdict: { tone, reason } }: Judged): boolean {
  // The member has a concern of its own.
  if (reason === "MemberStalled") return false;
  if (tone === "blocked" || tone === "stalled") return true;
  return tone === "unknown" && resource.kind !== "HostPool" && reason !== "Connecting" && reason !== "Pending";
}

/** The first build of a kustomization is held on a HostProvider, which is otherwise well. */
function withBuildHold(judged: Judged): Judged {
  const hold = buildHoldOf(judged.resource);
  return hold ? { ...judged, verdict: { tone: "blocked", reason: hold.reason, message: hold.message } } : judged;
}

function commandFor({ resource }: Judged): string {
  const { status } = resource;
  if ((status && "hold" in status && status.hold) || buildHoldOf(resource))
    return `hostwright approve ${argumentOf(resource)}`;
  return `hostwright ${isDescribed(resource) || resource.kind === "HostCluster" ? "explain" : "status -o wide"} ${argumentOf(resource)}`;
}

function linkTo({ resource }: Judged): Concern["link"] {
  if (isDescribed(resource)) return { object: argumentOf(resource) };
  const field = resource.kind === "HostProvider" ? "provider" : resource.kind === "HostPool" ? "pool" : undefined;
  return field && { list: "hosts", q: `${field}:${resource.metadata.name}` };
}

function ofResource(judged: Judged): Concern {
  const { resource, verdict } = judged;
  return {
    id: argumentOf(resource),
    tone: verdict.tone,
    title: `${resource.kind} ${resource.metadata.name}: ${verdict.reason}`,
    causes: only(verdict.message, commandFor(judged)),
    link: linkTo(judged),
  };
}

/** How the hosts that have one kind of trouble are shown. */
interface Trouble {
  /** It finds all of a group's hosts, and no others. */
  query(listed: Listed): string;
  heading(first: Listed, hosts: string): { readonly tone: Tone; readonly title: string };
  message(listed: Listed): string;
  /** What hosts with the same cause have in common, if that is not their message. */
  cause?(listed: Listed): string | undefined;
  command(first: Listed): string;
}

function causesOf(hosts: readonly Listed[], trouble: Trouble): Cause[] {
  const idOf = (listed: Listed): string =>
    (trouble.cause?.(listed) ?? trouble.message(listed))
      .replaceAll(listed.row.name, "")
      .replaceAll(listed.host.status?.serverId ?? listed.row.name, "");
  return [...groupBy(hosts, idOf)].map(([id, alike]) => {
    const [first] = alike;
    const shown = alike.slice(0, hostsShown).map(({ row }) => row.name);
    return {
      id,
      message: trouble.message(first),
      command: trouble.command(first),
      hosts: { shown, more: alike.length - shown.length },
    };
  });
}

function grouped(hosts: readonly Listed[], trouble: Trouble): Concern[] {
  return [...groupBy(inOrder(hosts), trouble.query)].map(([q, alike]) => {
    const causes = causesOf(alike, trouble);
    const unshown = causes.slice(causesShown).map(({ hosts }) => (hosts ? hosts.shown.length + hosts.more : 0));
    return {
      id: q,
      ...trouble.heading(alike[0], counted(alike.length, "host")),
      causes: causes.slice(0, causesShown),
      more: unshown.reduce((sum, count) => sum + count, 0),
      link: { list: "hosts", q },
    };
  });
}

const explain = ({ row }: Listed): string => `hostwright explain ${row.name}`;

const held: Trouble = {
  query: ({ row }) => `is:held provider:${row.provider} reason:${row.reason}`,
  heading: ({ row }, many) => ({ tone: "blocked", title: `${many} held on ${row.provider}: ${row.reason}` }),
  message: ({ host, row }) => host.status?.hold?.message ?? row.message,
  command: ({ row }) => `hostwright approve --provider ${row.provider}`,
};

const stuck: Trouble = {
  query: ({ row }) => `is:${row.tone} -is:held provider:${row.provider} reason:${row.reason}`,
  heading: ({ row }, many) => ({ tone: row.tone, title: `${many} ${row.tone} on ${row.provider}: ${row.reason}` }),
  message: ({ row }) => row.message,
  // The message also has the count of attempts and the time of the next, which differ from host to host.
  cause({ host, row }) {
    const fault = recordOf(host).failure?.fault;
    return fault?.class === row.reason ? describeFault({ ...fault, requestId: undefined }) : undefined;
  },
  command: explain,
};

const drifted: Trouble = {
  query: ({ row }) => `is:drifted is:ready -is:pooled provider:${row.provider}`,
  heading: ({ row }, many) => ({ tone: "ready", title: `${many} drifted on ${row.provider}` }),
  message: ({ host }) => conditionOf(host.status, "Drifted")?.message ?? "",
  command: explain,
};

function ofDriftedObject({ resource, verdict }: Judged): Concern[] {
  const drift = isObjectResource(resource) && verdict.tone === "ready" && conditionOf(resource.status, "Drifted");
  return drift ? [ofResource({ resource, verdict: { ...verdict, reason: "Drifted", message: drift.message } })] : [];
}

function ofOrphans({ metadata: { name }, status }: HostProvider): Concern[] {
  if (!status?.orphanCount) return [];
  const advice = "Put the Host back to adopt the server, or with `state: Absent` to destroy it.";
  return [
    {
      id: `orphans/${name}`,
      tone: "ready",
      title: `${counted(status.orphanCount, "orphan")} on ${name}`,
      causes: only(`Still running with no Host. ${advice}`),
      link: { list: "orphans", q: `provider:${name}` },
    },
  ];
}

/** The most pressing first. Those with the tone `ready` are notices: nothing waits for them. */
export function concernsOf(situation: Situation): Concern[] {
  const { hosts, others } = situation;
  const accountReasons = new Map(
    others.flatMap((judged) =>
      judged.resource.kind === "HostProvider" && isTroubled(judged)
        ? [[judged.resource.metadata.name, judged.verdict.reason]]
        : [],
    ),
  );
  // What only shares its provider's trouble is left out.
  const isOwn = (provider: string, reason: string): boolean => accountReasons.get(provider) !== reason;
  const troubled = others
    .map(withBuildHold)
    .filter(isTroubled)
    .filter(({ resource, verdict }) => !isObjectResource(resource) || isOwn(resource.spec.provider, verdict.reason));
  const isStuck = ({ row }: Listed): boolean =>
    (row.tone === "blocked" || row.tone === "stalled") && !row.held && isOwn(row.provider, row.reason);
  const isHeld = ({ row }: Listed): boolean => row.held;
  // A pool replaces its own outdated members.
  const isDrifted = ({ row }: Listed): boolean => row.drifted && row.pool === undefined && row.tone === "ready";
  return [
    ...ofManager(situation),
    ...grouped(hosts.filter(isHeld), held),
    ...troubled.map(ofResource),
    ...grouped(hosts.filter(isStuck), stuck),
    ...grouped(hosts.filter(isDrifted), drifted),
    ...others.flatMap(ofDriftedObject),
    ...others.flatMap(({ resource }) => (resource.kind === "HostProvider" ? ofOrphans(resource) : [])),
  ].sort((a, b) => tones.indexOf(a.tone) - tones.indexOf(b.tone));
}
