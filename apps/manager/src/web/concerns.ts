import { conditionOf, type HostProvider, isObjectResource, type Resource, type SourceStatus } from "@hostwright/core";
import { argumentOf } from "../commands/status/names.ts";
import type { Concern, Verdict } from "./model.ts";
import { inOrder, type Listed, tones } from "./rows.ts";

export interface Judged {
  readonly resource: Resource;
  readonly verdict: Verdict;
}

export interface Situation {
  readonly hosts: readonly Listed[];
  readonly others: readonly Judged[];
  readonly source: SourceStatus | undefined;
  readonly storeProblem: string | undefined;
}

const itemsShown = 6;

function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function items(kind: "hosts" | "text", all: readonly string[], total = all.length): Concern["items"] {
  const shown = all.slice(0, itemsShown);
  return { kind, shown, more: total - shown.length };
}

function ofManager({ source, storeProblem }: Situation): Concern[] {
  const concerns: Concern[] = [];
  if (storeProblem) concerns.push({ tone: "blocked", title: "The store is in trouble", message: storeProblem });
  if (source?.problems?.length) {
    concerns.push({
      tone: "blocked",
      title: "The newest revision is not in force",
      message: source.revision ? `Revision ${source.revision} stays in force.` : "Nothing is in force yet.",
      items: items("text", source.problems),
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

function commandFor(resource: Resource): string | undefined {
  if (resource.kind === "HostProvider")
    return resource.status?.hold && `hostwright approve --provider ${resource.metadata.name}`;
  if (isObjectResource(resource) && resource.status?.hold) return `hostwright approve ${argumentOf(resource)}`;
  const explained = isObjectResource(resource) || resource.kind === "HostAddressPool";
  return explained ? `hostwright explain ${argumentOf(resource)}` : undefined;
}

/** An object that only shares its provider's trouble is left out. */
function isOwnTrouble({ resource, verdict }: Judged, troubled: readonly Judged[]): boolean {
  const isCause = (other: Judged): boolean =>
    isObjectResource(resource) &&
    other.resource.kind === "HostProvider" &&
    other.resource.metadata.name === resource.spec.provider &&
    other.verdict.reason === verdict.reason;
  return !troubled.some(isCause);
}

function ofDriftedObject({ resource }: Judged): Concern[] {
  const drift = isObjectResource(resource) ? conditionOf(resource.status, "Drifted") : undefined;
  const title = `${resource.kind} ${resource.metadata.name} has drifted`;
  return drift ? [{ tone: "ready", title, message: drift.message, command: commandFor(resource) }] : [];
}

function ofResource({ resource, verdict: { tone, reason, message } }: Judged): Concern {
  const { kind, metadata } = resource;
  const field = kind === "HostProvider" ? "provider" : kind === "HostPool" ? "pool" : undefined;
  return {
    tone,
    title: `${kind} ${metadata.name}: ${reason}`,
    message,
    query: field && `${field}:${metadata.name}`,
    command: commandFor(resource),
  };
}

/** One concern for each group of hosts that `queryOf` gives the same query. */
function grouped(
  hosts: readonly Listed[],
  queryOf: (listed: Listed) => string,
  describe: (first: Listed, hosts: string) => Omit<Concern, "items" | "query">,
): Concern[] {
  const groups = new Map<string, { first: Listed; names: string[] }>();
  for (const listed of inOrder(hosts)) {
    const query = queryOf(listed);
    const group = groups.get(query) ?? { first: listed, names: [] };
    group.names.push(listed.row.name);
    groups.set(query, group);
  }
  return [...groups].map(([query, { first, names }]) => {
    const concern = describe(first, count(names.length, "host"));
    // The message is the first host's, and the others' may differ.
    const message = names.length > 1 ? `${first.row.name}: ${concern.message}` : concern.message;
    return { ...concern, message, items: items("hosts", names), query };
  });
}

function ofHeld(hosts: readonly Listed[]): Concern[] {
  return grouped(
    hosts.filter(({ row }) => row.held),
    ({ row }) => `is:held provider:${row.provider} reason:${row.reason}`,
    ({ host, row }, many) => ({
      tone: "blocked",
      title: `${many} held on ${row.provider}: ${row.reason}`,
      message: host.status?.hold?.message ?? row.message,
      command: `hostwright approve --provider ${row.provider}`,
    }),
  );
}

/** Hosts that only share their provider's trouble are left out. */
function ofStuck(hosts: readonly Listed[], troubled: readonly Judged[]): Concern[] {
  const explained = new Map(
    troubled
      .filter(({ resource }) => resource.kind === "HostProvider")
      .map(({ resource, verdict }) => [resource.metadata.name, verdict.reason]),
  );
  const isStuck = ({ row }: Listed): boolean =>
    (row.tone === "blocked" || row.tone === "stalled") && !row.held && explained.get(row.provider) !== row.reason;
  return grouped(
    hosts.filter(isStuck),
    ({ row }) => `is:${row.tone} provider:${row.provider} reason:${row.reason}`,
    ({ row }, many) => ({
      tone: row.tone,
      title: `${many} ${row.tone} on ${row.provider}: ${row.reason}`,
      message: row.message,
      command: `hostwright explain ${row.name}`,
    }),
  );
}

/** A pool replaces its own outdated members. */
function ofDrifted(hosts: readonly Listed[]): Concern[] {
  return grouped(
    hosts.filter(({ row }) => row.drifted && row.pool === undefined && row.tone === "ready"),
    ({ row }) => `is:drifted provider:${row.provider}`,
    ({ host, row }, many) => ({
      tone: "ready",
      title: `${many} drifted on ${row.provider}`,
      message: conditionOf(host.status, "Drifted")?.message ?? "",
    }),
  );
}

function ofOrphans({ metadata, status }: HostProvider): Concern[] {
  if (!status?.orphanCount) return [];
  const orphans = (status.orphans ?? []).map(({ host, serverId }) => `${host} (server ${serverId})`);
  return [
    {
      tone: "ready",
      title: `${count(status.orphanCount, "orphan")} on ${metadata.name}`,
      message:
        "Still running with no Host. Put the Host back to adopt the server, or with `state: Absent` to destroy it.",
      items: items("text", orphans, status.orphanCount),
    },
  ];
}

/** The most pressing first. Those with the tone `ready` are notices: nothing waits for them. */
export function concernsOf(situation: Situation): Concern[] {
  const { hosts, others } = situation;
  const troubled = others.filter(isTroubled);
  return [
    ...ofManager(situation),
    ...ofHeld(hosts),
    ...troubled.filter((it) => isOwnTrouble(it, troubled)).map(ofResource),
    ...ofStuck(hosts, troubled),
    ...ofDrifted(hosts),
    ...others.flatMap(ofDriftedObject),
    ...others.flatMap(({ resource }) => (resource.kind === "HostProvider" ? ofOrphans(resource) : [])),
  ].sort((a, b) => tones.indexOf(a.tone) - tones.indexOf(b.tone));
}
