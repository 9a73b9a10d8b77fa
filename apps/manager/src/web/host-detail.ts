import {
  boundProvider,
  conditionOf,
  type Hardware,
  type Host,
  isoTime,
  type RetryState,
  recordOf,
  sourceAnnotation,
} from "@hostwright/core";
import type { HostView } from "@hostwright/engine";
import type { Sights } from "./fleet-view.ts";
import type { Facts, HostDetail } from "./model.ts";
import { rowOf } from "./rows.ts";

type Fact = readonly [label: string, value: string | number | false | undefined];

/** Of a provider's block only these are shown: others can hold scripts, driver settings or signed URLs. */
const blockFields = {
  serverType: "Server type",
  plan: "Plan",
  flavor: "Flavor",
  driver: "Driver",
  image: "Image",
  operatingSystem: "Operating system",
};

function known(facts: readonly Fact[]): Facts {
  return facts.flatMap(([label, value]) => (value || value === 0 ? [[label, String(value)] as const] : []));
}

/** An image that is a URL is shown by its file name, which leaves out a login or a signature. */
function blockValue(value: unknown): string | undefined {
  const text = typeof value === "object" && value !== null && "url" in value ? value.url : value;
  if (typeof text !== "string") return undefined;
  return URL.canParse(text) && text.includes("://") ? new URL(text).pathname.split("/").at(-1) : text;
}

function wantedFacts({ metadata, spec, status }: Host, type: string | undefined): Facts {
  const block = (spec[type ?? ""] ?? {}) as Readonly<Record<string, unknown>>;
  const labels = Object.entries(metadata.labels ?? {}).map(([key, value]) => `${key}=${value}`);
  return known([
    ["State", metadata.deletionTimestamp ? "Removed from the inventory" : (spec.state ?? "Provisioned")],
    ["Paused", spec.paused && "yes"],
    ...Object.entries(blockFields).map(([field, label]): Fact => [label, blockValue(block[field])]),
    ["Cluster", spec.node?.cluster],
    ["Deletion policy", status?.pool === undefined && (spec.deletionPolicy ?? "Retain")],
    ["Labels", labels.join("\n")],
    ["File", metadata.annotations?.[sourceAnnotation]],
  ]);
}

function serverFacts({ host: { status }, server }: HostView): Facts {
  if (!status?.serverId) return [];
  return known([
    ["Server id", status.serverId],
    ["Provider id", status.providerID],
    ["Host name", status.hostname],
    ["Provider's status", server?.status],
    ["Power", status.power],
    ["Location", status.location],
    ["Addresses", status.addresses?.map(({ address }) => address).join("\n")],
    ["Protection", server?.protection],
    ["Notice", server?.notice],
  ]);
}

function hardwareFacts({ product, architecture, cpus, memoryMiB, disks }: Hardware = {}): Facts {
  const described = disks?.map(({ name, model, sizeBytes, wwn, serial }) =>
    [name, model, sizeBytes && `${Math.round(sizeBytes / 1e9)} GB`, wwn ?? serial].filter(Boolean).join(", "),
  );
  return known([
    ["Product", product],
    ["Architecture", architecture],
    ["CPUs", cpus],
    ["Memory", memoryMiB && `${Math.round(memoryMiB / 1024)} GiB`],
    ["Disks", described?.join("\n")],
  ]);
}

function faultFacts(retry: RetryState | undefined): Facts {
  if (!retry) return [];
  const { fault, attempts, retryAt } = retry;
  return known([
    ["Class", fault.class],
    ["Operation", fault.operation],
    ["Provider's words", fault.message],
    ["HTTP status", fault.status],
    ["Code", fault.code],
    ["Request id", fault.requestId],
    ["Attempts", attempts],
    ["Next attempt", retryAt !== undefined && isoTime(retryAt)],
  ]);
}

export function hostDetail({ overview, now }: Sights, name: string): HostDetail | undefined {
  const view = overview.host(name);
  if (!view) return undefined;
  const { host } = view;
  const record = recordOf(host);
  const account = overview.accounts().find(({ hostProvider }) => hostProvider.metadata.name === boundProvider(host));
  const sections = [
    { title: "Last fault", facts: faultFacts(record.failure ?? record.transientError) },
    { title: "Wanted", facts: wantedFacts(host, account?.hostProvider.spec.type) },
    { title: "Server", facts: serverFacts(view) },
    { title: "Hardware", facts: hardwareFacts(host.status?.hardware) },
  ];
  return {
    ...rowOf(view),
    now: now(),
    drift: conditionOf(host.status, "Drifted")?.message,
    sections: sections.filter(({ facts }) => facts.length > 0),
    timeline: (record.history ?? [])
      .map(({ at, reason, message }) => ({ at: Date.parse(at), reason, message }))
      .reverse(),
  };
}
