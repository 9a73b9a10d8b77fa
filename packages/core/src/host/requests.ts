import { type RequestName, requestNames, requestPrefix } from "../resources.ts";
import { dropping, type HostRecord, type RecordPatch } from "./record.ts";
import { retryNow } from "./setbacks.ts";
import { type Circumstances, type HostEvent, type Note, note, warning } from "./turn.ts";

function approval({ hold }: HostRecord, id: string): RecordPatch | string {
  if (hold?.id !== id) return hold ? `the present hold is ${hold.id}` : "nothing is held";
  if (hold.reason === "UnknownMachine") return { hold: undefined, cleared: true, unexplained: undefined };
  return { hold: undefined, approved: true };
}

function maintenance(word: string): RecordPatch | string {
  if (word === "on" || word === "off") return { maintenance: word };
  if (word !== "end") return "it takes on, off or end";
  return { maintenance: undefined, quarantined: undefined, strikes: undefined, inspection: "due" };
}

/** What a request does to the record, or why it does nothing. */
function effectOf(name: RequestName, word: string, { host, record, now }: Circumstances): RecordPatch | string {
  switch (name) {
    case "approve":
      return approval(record, word);
    case "retry":
      return { failure: retryNow(record.failure, now), hiccup: undefined, forgotten: undefined };
    case "maintain":
      return maintenance(word);
    case "forget":
      return {
        forgotten: { generation: host.metadata.generation ?? 0, unmark: word === "unmark" || undefined },
        ...dropping(record, ["hold", "approved", "permitted", "retire", "replace", "reboot"]),
      };
    case "reboot":
      return record.ran ? { reboot: true } : "the host is not in service";
    case "replace":
      if (record.serverId === undefined) return "the host has no server";
      return (host.spec.state ?? "Provisioned") === "Provisioned" || record.claim
        ? { replace: { reason: "request" } }
        : `its state is ${host.spec.state}`;
  }
}

export function requestAnnotations({ host }: Pick<Circumstances, "host">): string[] {
  return Object.keys(host.metadata.annotations ?? {}).filter((key) => key.startsWith(requestPrefix));
}

/** Takes a person's request into the record, once. */
export function noteRequest(turn: Circumstances): Note | undefined {
  const { host, record } = turn;
  if (requestAnnotations(turn).length === 0) return undefined;
  for (const name of requestNames) {
    const value = host.metadata.annotations?.[requestPrefix + name];
    if (value === undefined || value === record.requests?.[name]) continue;
    const effect = effectOf(name, value.split(":")[0] ?? "", turn);
    const requests = { ...record.requests, [name]: value };
    if (typeof effect === "string")
      return note({ requests }, warning("RequestIgnored", `The request to ${name} did nothing: ${effect}.`));
    const event: HostEvent = {
      type: "Normal",
      reason: "Requested",
      message: `A person asked to ${name} it.`,
      restock: name === "retry",
    };
    return note({ ...effect, requests }, event);
  }
  return undefined;
}
