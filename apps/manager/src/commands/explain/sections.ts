import {
  conditionOf,
  describeCause,
  describeDifference,
  type Fleet,
  type HistoryEntry,
  type Host,
  hookPrefix,
  isQuarantined,
  provisioningTimeoutMs,
  type Resource,
  recordOf,
  requestPrefix,
  type SourceStatus,
  sourceAnnotation,
  type Wanted,
  want,
} from "@hostwright/core";
import type { HostView } from "@hostwright/engine";
import { allAddresses } from "../../view/addresses.ts";
import { adviceFor } from "../../view/advice.ts";
import { faultRows } from "../../view/faults.ts";
import { readinessOf } from "../../view/readiness.ts";
import { type Row, when } from "../../view/rows.ts";
import { withoutInlineData } from "../status/documents.ts";
import type { Sighting } from "./sighting.ts";

export interface Section {
  readonly title: string;
  readonly rows: readonly Row[];
}

export interface Story {
  readonly host: Host;
  readonly fleet: Fleet;
  readonly source: SourceStatus | undefined;
  readonly sighting: Sighting<HostView>;
  readonly now: number;
}

export function fieldRows(fields: object): Row[] {
  return Object.entries(fields).map(([field, value]) => [
    field,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
}

function wantedRows({ host, fleet, source }: Story, wanted: Wanted | undefined): Row[] {
  const pool = fleet.pools.get(wanted?.pool ?? "");
  const files = [host, pool].flatMap((resource) => resource?.metadata.annotations?.[sourceAnnotation] ?? []);
  const {
    provider,
    state: _state,
    [wanted?.provider.type ?? ""]: block = {},
    ...rest
  } = withoutInlineData(wanted?.spec ?? host.spec);
  const removed = host.metadata.deletionTimestamp;
  return [
    [
      "state",
      `${wanted?.state ?? host.spec.state ?? "Provisioned"}${removed ? `, since the Host was removed at ${removed}` : ""}`,
    ],
    ["file", [...new Set(files)].join(", ") || "not recorded, as Hostwright did not apply it"],
    ["revision", source?.revision && `${source.revision} of ${source.source}`],
    ["newer revision", source?.problems?.[0] && `not in force: ${source.problems[0]}`],
    ["provider", `${provider}${wanted ? ` (${wanted.provider.title})` : ""}`],
    ["pool", wanted?.pool],
    ...fieldRows(block as object),
    ...fieldRows(rest),
  ];
}

function seenSection({ host, sighting, now }: Story): Section {
  const { status } = sighting.kind === "live" ? sighting.view.host : host;
  const server = sighting.kind === "live" ? sighting.view.server : undefined;
  const facts: Row[] = [
    ["its status", server?.status],
    ["its fault", server?.fault?.message],
    ["protection", server?.protection],
    ["notice", server?.notice],
    ["power", status?.power],
    ["addresses", allAddresses(status).join(", ")],
    ["location", status?.location],
    ["firmware", status?.firmware?.map(({ component, version }) => `${component} ${version}`).join(", ")],
    ["providerID", status?.providerID],
  ];
  if (sighting.kind === "live") {
    const missing = status?.serverId === undefined ? "none is known to be its own" : `${status.serverId} is not listed`;
    return {
      title: "Last seen, live at the provider",
      rows: [["at", when(sighting.at, now)], ["server", server?.id ?? missing], ...facts],
    };
  }
  const times = [
    ...(status?.conditions ?? []).map(({ lastTransitionTime }) => lastTransitionTime),
    recordOf(host).history?.at(-1)?.at,
  ];
  const changedAt = times
    .filter((time) => time !== undefined)
    .sort()
    .at(-1);
  return {
    title: "Last seen, from the stored status",
    rows: [
      ["not live", sighting.why],
      ["last changed", changedAt && when(Date.parse(changedAt), now)],
      ["server", status?.serverId ?? "none"],
      ...facts,
    ],
  };
}

export function annotationsUnder({ metadata }: Resource, prefix: string): string {
  return Object.keys(metadata.annotations ?? {})
    .flatMap((key) => (key.startsWith(prefix) ? [key.slice(prefix.length)] : []))
    .join(", ");
}

function waitRows({ host, sighting, now }: Story, wanted: Wanted | undefined): Row[] {
  const { ready, reason, message, since } = readinessOf(host);
  const record = recordOf(host);
  const { wait, state, repairs } = record;
  const drain = state.kind === "Disrupting" ? state.disruption.drain : undefined;
  const { purpose, summary, host: live }: HostView = sighting.kind === "live" ? sighting.view : { host };
  const changes = purpose?.changes?.map(describeDifference).join("; ");
  return [
    [ready === "True" ? "ready" : "waits for", `${reason}: ${message}`],
    ["since", wait ? when(wait.since, now) : since && when(Date.parse(since), now)],
    ["deadline", wait && wanted && when(wait.since + provisioningTimeoutMs(wanted), now)],
    ["hold", host.status?.hold && `${host.status.hold.reason}, id ${host.status.hold.id}`],
    ["drain", drain && `at the stage "${drain.stage}" since ${when(drain.since, now)}`],
    ["waits for hooks", annotationsUnder(host, hookPrefix)],
    ["quarantined", isQuarantined(record) && `after ${repairs} repairs`],
    ["requests waiting", annotationsUnder(host, requestPrefix)],
    ["drift", conditionOf(live.status, "Drifted")?.message],
    [
      "to do",
      purpose &&
        purpose.verb !== "none" &&
        `${purpose.verb}, because ${describeCause(purpose.cause)}${changes ? ` (${changes})` : ""}`,
    ],
    ["a manager now", summary && summary.reason !== reason && `${summary.reason}: ${summary.message}`],
  ];
}

export function historyRows(history: readonly HistoryEntry[] = []): Row[] {
  return history.map(({ at, reason, message }) => [at, `${reason}: ${message}`]);
}

/** Everything that is known of one host, in the order in which a person asks. */
export function sectionsOf(story: Story): Section[] {
  const { host, fleet, now } = story;
  const record = recordOf(host);
  const wanted = want(host, record, fleet);
  return [
    { title: "Wanted", rows: wantedRows(story, wanted) },
    seenSection(story),
    { title: "Status", rows: waitRows(story, wanted) },
    { title: "Error", rows: record.failure ? faultRows(record.failure, now) : [] },
    { title: "Passing error", rows: record.transientError ? faultRows(record.transientError, now) : [] },
    { title: "History", rows: historyRows(record.history) },
    {
      title: "What you can do",
      rows: adviceFor(host, fleet.hostProviders.get(host.spec.provider)).map((line) => ["-", line]),
    },
  ];
}
