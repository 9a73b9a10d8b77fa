import {
  conditionOf,
  type HistoryItem,
  type HostProvider,
  historyName,
  keyOf,
  pastTense,
  providerLease,
  selectHistory,
} from "@hostwright/core";
import type { HostView } from "@hostwright/engine";
import { type Paint, plural, printable } from "../cli/style.ts";
import type { Assembly } from "../runtime/manager.ts";
import { groupBy } from "../view/groups.ts";
import { byName } from "../view/names.ts";

/** More names than this with one and the same message are only counted. */
const namesShown = 5;

/** Such as "6 Provisioned, 2 Provisioning". */
export function phaseCounts(hosts: readonly HostView[]): string {
  const counts = new Map<string, number>();
  for (const { host } of hosts) {
    const phase = host.status?.phase ?? "Pending";
    counts.set(phase, (counts.get(phase) ?? 0) + 1);
  }
  return [...counts].map(([phase, count]) => `${count} ${phase}`).join(", ");
}

function grouped(entries: readonly (readonly [name: string, text: string])[], paint: Paint): string[] {
  return [...groupBy(entries, ([, text]) => text)].map(([text, group]) => {
    const names = group.map(([name]) => name).sort(byName);
    const more = names.length > namesShown ? ` and ${names.length - namesShown} more` : "";
    return `  ${paint("bold", names.slice(0, namesShown).join(", ") + more)}: ${printable(text)}`;
  });
}

function orphanLines({ metadata, status }: HostProvider): [string, string][] {
  const advice = `has no Host and keeps running at ${metadata.name}. Put the Host back to adopt it, or with \`state: Absent\` to destroy it.`;
  return (status?.orphans ?? []).map(({ host, serverId }) => [`${host} (${serverId})`, advice]);
}

/** What this run did to servers and to what is made beside them. Holds and requests are told elsewhere. */
export function deeds(done: readonly HistoryItem[], paint: Paint): string[] {
  const shown = selectHistory(done);
  const spared = new Set(shown.filter(({ action }) => action === "cancel").map(({ id }) => id));
  const entries = shown
    .filter(({ action, id }) => !/^(hold|approve|request-)/.test(action) && !spared.has(id))
    .map((item): [string, string] => [historyName(item), `${pastTense(item.action)}, because ${item.reason}`]);
  return entries.length > 0 ? ["Done:", ...grouped(entries, paint)] : [];
}

/** What is not as wanted, each with its reason, and what is worth knowing though it is. */
export function findings({ engine, leases }: Pick<Assembly, "engine" | "leases">, paint: Paint): string[] {
  const hosts = engine.overview.hosts();
  const others = engine.overview.others();
  const left = [
    ...others.flatMap(({ resource, summary }): [string, string][] => {
      if (resource.kind === "HostProvider" && !leases.holds(providerLease(resource.metadata.name)))
        return [[keyOf(resource), "Another manager has its lease."]];
      return !summary || summary.severity === "ready"
        ? []
        : [[keyOf(resource), `${summary.reason}: ${summary.message}`]];
    }),
    ...hosts.flatMap(({ host, summary }): [string, string][] =>
      !summary || summary.severity === "ready" ? [] : [[host.metadata.name, `${summary.reason}: ${summary.message}`]],
    ),
  ];
  const waiting = [
    ...others.map(({ resource, summary }) => ({ name: keyOf(resource), summary })),
    ...hosts.map(({ host, summary }) => ({ name: host.metadata.name, summary })),
  ].flatMap(({ name, summary }): [string, string][] =>
    summary?.severity === "ready" && (summary.nextWindow || summary.reason === "Renewing")
      ? [[name, summary.message]]
      : [],
  );
  const later = new Set(waiting.map(([name]) => name));
  const staying = hosts.filter(
    ({ host }) => !later.has(host.metadata.name) && !later.has(`HostPool/${host.status?.pool}`),
  );
  const drifted = [...others.map(({ resource }) => resource), ...staying.map(({ host }) => host)].flatMap(
    (resource): [string, string][] => {
      const drift = conditionOf(resource.status, "Drifted");
      return drift ? [[resource.kind === "Host" ? resource.metadata.name : keyOf(resource), drift.message]] : [];
    },
  );
  const balancers = others.flatMap(({ resource }): [string, string][] => {
    const addresses = resource.kind === "HostLoadBalancer" ? resource.status?.addresses : undefined;
    return addresses?.length ? [[resource.metadata.name, addresses.map(({ address }) => address).join(", ")]] : [];
  });
  const orphans = others.flatMap(({ resource }) => (resource.kind === "HostProvider" ? orphanLines(resource) : []));
  const section = (title: string, entries: [string, string][]): string[] =>
    entries.length > 0 ? [title, ...grouped(entries, paint)] : [];
  return [
    ...section("Load balancers:", balancers),
    ...section(paint("yellow", "Not ready:"), left),
    ...section("Waiting, for a later `sync` or `run`:", waiting),
    ...section("Drift, reported and left as it is:", drifted),
    ...section(`${plural(orphans.length, "orphan")}:`, orphans),
  ];
}
