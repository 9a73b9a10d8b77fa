import { boundProvider, conditionOf, type Host, type Resource, type Summary } from "@hostwright/core";
import type { HostView } from "@hostwright/engine";
import type { HostRow, Tone, Verdict } from "./model.ts";

/** The most pressing first. */
export const tones: readonly Tone[] = ["blocked", "stalled", "unknown", "working", "ready"];

export interface Listed {
  readonly host: Host;
  readonly row: HostRow;
}

function storedTone({ status }: Resource): Tone {
  if (conditionOf(status, "Stalled")) return status && "hold" in status && status.hold ? "blocked" : "stalled";
  const ready = conditionOf(status, "Ready")?.status;
  return ready === "True" ? "ready" : ready === "False" ? "working" : "unknown";
}

/** What another replica leads has no summary here, and is told from its stored conditions. */
export function verdictOf(resource: Resource, summary: Summary | undefined): Verdict {
  const { reason = "Pending", message = "It has not been looked at yet." } =
    summary ?? conditionOf(resource.status, "Ready") ?? {};
  return { tone: summary?.severity ?? storedTone(resource), reason, message };
}

export function rowOf({ host, summary }: HostView): HostRow {
  const { metadata, status } = host;
  const { tone, reason, message } = verdictOf(host, summary);
  const addresses = status?.addresses ?? [];
  return {
    name: metadata.name,
    provider: boundProvider(host),
    pool: status?.pool,
    phase: status?.phase ?? "Pending",
    tone,
    reason,
    message,
    address: (addresses.find(({ type }) => type === "ExternalIP") ?? addresses[0])?.address,
    held: status?.hold !== undefined,
    drifted: conditionOf(status, "Drifted") !== undefined,
  };
}

/** Trouble first, then by name with web-2 before web-10. */
export function inOrder(listed: readonly Listed[]): Listed[] {
  const keyOf = ({ tone, name }: HostRow): string =>
    tones.indexOf(tone) + name.replace(/\d+\b/g, (digits) => digits.padStart(10, "0"));
  return listed
    .map((item) => ({ item, key: keyOf(item.row) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ item }) => item);
}
