import { boundProvider, conditionOf, type Hardware, type Host, recordOf, sourceAnnotation } from "@hostwright/core";
import type { HostView } from "@hostwright/engine";
import { allAddresses } from "../view/addresses.ts";
import { adviceFor } from "../view/advice.ts";
import { faultRows } from "../view/faults.ts";
import type { Row } from "../view/rows.ts";
import { sectionsFrom, timelineOf } from "./facts.ts";
import type { Sights } from "./fleet-view.ts";
import { labelsOf } from "./lists.ts";
import type { Detail } from "./model.ts";
import { rowOf } from "./rows.ts";

/** Of a provider's block only these are shown: others can hold scripts, driver settings or signed URLs. */
const blockFields = {
  serverType: "Server type",
  plan: "Plan",
  flavor: "Flavor",
  driver: "Driver",
  image: "Image",
  operatingSystem: "Operating system",
};

/** An image that is a URL is shown by its file name, which leaves out a login or a signature. */
function blockValue(value: unknown): string | undefined {
  const text = typeof value === "object" && value !== null && "url" in value ? value.url : value;
  if (typeof text !== "string") return undefined;
  return URL.canParse(text) && text.includes("://") ? new URL(text).pathname.split("/").at(-1) : text;
}

function wantedFacts(host: Host, type: string | undefined): Row[] {
  const { metadata, spec, status } = host;
  const block = (spec[type ?? ""] ?? {}) as Readonly<Record<string, unknown>>;
  return [
    ["State", metadata.deletionTimestamp ? "Removed from the inventory" : (spec.state ?? "Provisioned")],
    ["Paused", spec.paused && "yes"],
    ...Object.entries(blockFields).map(([field, label]): Row => [label, blockValue(block[field])]),
    ["Cluster", spec.node?.cluster],
    ["Deletion policy", status?.pool === undefined && (spec.deletionPolicy ?? "Retain")],
    ["Labels", labelsOf(host).join("\n")],
    ["File", metadata.annotations?.[sourceAnnotation]],
  ];
}

function serverFacts({ host: { status }, server }: HostView): Row[] {
  if (!status?.serverId) return [];
  return [
    ["Server id", status.serverId],
    ["Provider id", status.providerID],
    ["Host name", status.hostname],
    ["Provider's status", server?.status],
    ["Power", status.power],
    ["Location", status.location],
    ["Addresses", allAddresses(status).join("\n")],
    ["Protection", server?.protection],
    ["Notice", server?.notice],
  ];
}

function hardwareFacts({ product, architecture, cpus, memoryMiB, disks }: Hardware = {}): Row[] {
  const described = disks?.map(({ name, model, sizeBytes, wwn, serial }) =>
    [name, model, sizeBytes && `${Math.round(sizeBytes / 1e9)} GB`, wwn ?? serial].filter(Boolean).join(", "),
  );
  return [
    ["Product", product],
    ["Architecture", architecture],
    ["CPUs", cpus],
    ["Memory", memoryMiB && `${Math.round(memoryMiB / 1024)} GiB`],
    ["Disks", described?.join("\n")],
  ];
}

export function hostDetail({ overview, now }: Sights, name: string): Detail | undefined {
  const view = overview.host(name);
  if (!view) return undefined;
  const { host } = view;
  const record = recordOf(host);
  const retry = record.failure ?? record.transientError;
  const account = overview.accounts().find(({ hostProvider }) => hostProvider.metadata.name === boundProvider(host));
  const { tone, reason, message, phase, provider, pool } = rowOf(view);
  return {
    tone,
    reason,
    message,
    subtitle: `${phase} on ${provider}${pool ? `, in pool ${pool}` : ""}`,
    drift: conditionOf(host.status, "Drifted")?.message,
    advice: adviceFor(host, account?.hostProvider),
    sections: sectionsFrom({
      "Last fault": retry ? faultRows(retry, now()) : [],
      Wanted: wantedFacts(host, account?.hostProvider.spec.type),
      Server: serverFacts(view),
      Hardware: hardwareFacts(host.status?.hardware),
      Firmware: (host.status?.firmware ?? []).map(({ component, version }): Row => [component, version]),
    }),
    timeline: timelineOf(record),
  };
}
