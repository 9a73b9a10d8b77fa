import { decodeAddresses, encodeAddresses } from "../addresses/ranges.ts";
import { wallTime } from "../contract/clock.ts";
import { identityFields, installHash, saltFrom } from "../diff.ts";
import { second } from "../duration.ts";
import { begunInstallation, nextInstallation } from "../kubeadm/installation.ts";
import { encodeInstallation } from "../kubeadm/mark.ts";
import { dateOf, hookPartOf, type Mark, markFormat, mintToken } from "../mark.ts";
import type { HostPhase } from "../reasons.ts";
import { type Host, poolSizeAnnotation } from "../resources.ts";
import { actOnce } from "./act.ts";
import type { HostContext, ServerContext } from "./context.ts";
import {
  type Aside,
  asideValues,
  type Dated,
  type Hook,
  type HostRecord,
  hookValues,
  type Removal,
  removalValues,
} from "./record.ts";
import { type Binding, bindingOf, settledState, systemOf } from "./state.ts";
import { restingPhase, type Step, working } from "./step.ts";
import { marksByName, poolOfMark } from "./wanted.ts";

export function encodeDated(it: Dated<string> | undefined): string | undefined {
  return it && `${it.value}.${it.at.toString(36)}`;
}

export function decodeDated<Value extends string>(values: readonly Value[], text = ""): Dated<Value> | undefined {
  if (text === "") return undefined;
  const [written] = text.split(".");
  const value = values.find((known) => known === written);
  return value && { value, at: dateOf(text) };
}

export function later<Value extends string>(
  recorded: Dated<Value> | undefined,
  marked: Dated<Value> | undefined,
): Dated<Value> | undefined {
  return marked && marked.at > (recorded?.at ?? -1) ? marked : recorded;
}

export function markedRemoval({ found }: HostContext): Dated<Removal> | undefined {
  return decodeDated(removalValues, found?.mark?.removal);
}

/** The record may be a restored backup, so the mark counts if it is the later of the two. */
export function newestRemoval(context: HostContext): Dated<Removal> | undefined {
  return later(context.record.removal, markedRemoval(context));
}

export function newestAside({ record, found }: HostContext): Dated<Aside> | undefined {
  const marked = decodeDated(asideValues, found?.mark?.aside ?? found?.aside);
  // One with no time only fills the place before a hook's part, and is no news.
  return later(record.aside, marked?.value === "none" && marked.at === 0 ? undefined : marked);
}

export function newestHook({ record, found }: HostContext): Dated<Hook> | undefined {
  return later(record.hook, decodeDated(hookValues, hookPartOf(found?.mark?.aside ?? found?.aside)));
}

/** The two share one key of the mark, since a provider without labels keeps only one note. */
function encodeAside(context: HostContext): string | undefined {
  const aside = encodeDated(newestAside(context));
  const hook = encodeDated(newestHook(context));
  return hook ? `${aside ?? "none.0"}.${hook}` : aside;
}

/** The part of a mark that spares its server when the state is lost or restored, or a rename is reverted. */
function safeguards(context: HostContext): Pick<Mark, "formerHost" | "formerPool" | "removal" | "aside"> {
  const { wanted, host, record } = context;
  const aside = encodeAside(context);
  const formerPool = record.member?.formerPool;
  // Without labels, a provider keeps only what is rare enough to be noted elsewhere.
  if (marksByName(wanted)) return { formerPool, aside };
  return {
    formerHost: host.spec.previousName,
    formerPool,
    removal: encodeDated(newestRemoval(context)),
    aside,
  };
}

/** The size that a member's pool was to have when an update added it. */
export function poolSizeOf({ metadata }: Host, { member }: HostRecord): number | undefined {
  return (member?.poolSize ?? Number(metadata.annotations?.[poolSizeAnnotation])) || undefined;
}

/** The mark of the system that is on the server now. */
export function presentMark(context: HostContext): Mark {
  const { wanted, record } = context;
  const { fleet, name } = wanted.subject;
  const system = systemOf(record.state);
  const pool = wanted.leaving && wanted.provider.kind === "physical" ? undefined : wanted.pool;
  return {
    format: markFormat,
    fleet,
    host: name,
    pool,
    token: bindingOf(record.state)?.token,
    hash: system?.installed?.hash,
    // The doubt goes with the hash, which would otherwise come back from the mark as a fact.
    origin: system?.unconfirmedSince === undefined ? undefined : "unconfirmed",
    addresses: record.addresses,
    poolSize: pool && poolSizeOf(context.host, record)?.toString(),
    ...encodeInstallation(system?.kubernetes),
    ...safeguards(context),
  };
}

/** The addresses that an install gives the system, and as far as there is room, those that it may have now. */
export function freshAddresses({ wanted }: HostContext, present?: string): string | undefined {
  return encodeAddresses([...wanted.addresses.flatMap(({ address }) => address ?? []), ...decodeAddresses(present)]);
}

/** What is left of those once the old system is gone. If the spec has changed since the request, all stay. */
export function addressesAfterRebuild(context: HostContext): string | undefined {
  const { addresses } = context.record;
  const sent = context.wanted.addresses.every(({ address = "" }) => decodeAddresses(addresses).includes(address));
  return sent ? freshAddresses(context) : addresses;
}

/** The mark of a system that is installed, or adopted, from the spec as it is now. */
export function freshMark(context: HostContext): Mark {
  const mark = presentMark(context);
  const { wanted } = context;
  const describes = mark.token !== undefined && (wanted.state === "Provisioned" || wanted.provider.kind === "cloud");
  if (!describes) return mark;
  const installs = context.record.state.kind !== "Adopting";
  // An enrolment installs nothing, so it says nothing of any cluster.
  const chosen = wanted.provider.kind === "cloud" && installs ? nextInstallation(context) : begunInstallation(context);
  return {
    ...mark,
    ...encodeInstallation(chosen),
    hash: installHash(wanted, saltFrom(mark.token)),
    origin: undefined,
    ...(installs && { addresses: freshAddresses(context) }),
  };
}

/** Its time is a date, since a server's age is read from it long after this manager has ended. */
export function newToken(context: HostContext): string {
  const { record, found, entropy } = context;
  const state = settledState(record.state);
  const recorded = state.kind === "Unbound" ? state.lastToken : state.binding.token;
  return mintToken(wallTime(context), entropy, (found?.stamp ?? "") > (recorded ?? "") ? found?.stamp : recorded);
}

export function newBinding({ wanted, found }: HostContext, more: Partial<Binding>): Binding {
  return { provider: wanted.spec.provider, identity: identityFields(wanted), stamp: found?.stamp, ...more };
}

export function markServer(context: ServerContext, phase: HostPhase, mark = presentMark(context)): Step {
  const request = { operation: "mark", key: `mark ${Object.values(mark).join(" ")}`, usualMs: second };
  const summary = working(phase, "Marking", "Marking the server.");
  return actOnce(context, summary, request, { action: { kind: "mark" }, mark, writeFirst: true });
}

/** The mark's pool by its present name. A mark that names another pool than the host's keeps both of its names. */
function poolNames({ wanted, fleet }: HostContext, mark: Mark): Pick<Mark, "pool" | "formerPool"> {
  const { pool, formerPool } = mark;
  if (pool === undefined || pool === wanted.pool) return {};
  const present = poolOfMark(mark, fleet)?.metadata.name;
  return present !== undefined && present === wanted.pool ? { pool: present } : { pool, formerPool };
}

/**
 * The server's mark with its safeguards brought up to date, or undefined if they are. It takes the present names of the
 * Host and its pool, since the former names in it may be all that ties it to them.
 */
export function safeguardedMark(context: HostContext): Mark | undefined {
  const mark = context.found?.mark;
  if (!mark) return undefined;
  const { pool = mark.pool, ...kept } = poolNames(context, mark);
  const wanted = { ...safeguards(context), ...kept };
  const current = Object.entries(wanted).every(([key, value]) => mark[key as keyof Mark] === value);
  return current ? undefined : { ...mark, format: markFormat, host: context.wanted.subject.name, pool, ...wanted };
}

/** Whether the mark lacks something that would spare its server if the state were lost or restored. */
export function marksTooLittle(context: HostContext): boolean {
  const removal = markedRemoval(context)?.value ?? "none";
  const aside = newestAside(context)?.value ?? "none";
  const overstates = removal !== "none" && ![removal, "both"].includes(newestRemoval(context)?.value ?? "none");
  const marked = context.found?.mark?.aside;
  const hook = newestHook(context)?.value ?? "none";
  const lacksHook = hook !== "none" && hook !== decodeDated(hookValues, hookPartOf(marked))?.value;
  return overstates || lacksHook || (aside !== "none" && aside !== decodeDated(asideValues, marked)?.value);
}

/** A pause does not keep this back. */
export function safeguard(context: ServerContext, mark: Mark): Step {
  const step = markServer(context, restingPhase(context), mark);
  return step.kind === "note" ? step : { ...step, despitePause: true };
}
