import { rebuildingHash } from "../diff.ts";
import { matchesSelector } from "../labels.ts";
import { hookPrefix, poolLabel } from "../resources.ts";
import { claimedSpec, hostnameOf } from "../subject.ts";
import { type HostContext, hasServer, type ServerContext } from "./context.ts";
import { markedRemoval, newestAside, newestHook } from "./marks.ts";
import { dated, type Hook, unlifted } from "./record.ts";
import { followMark } from "./recover.ts";
import { released } from "./requests.ts";
import { noteChangedInputs } from "./retry.ts";
import { cancel, droppedRequest } from "./roll.ts";
import { bindingOf, firmBinding, rollVerbs, settledState, withBinding } from "./state.ts";
import { leap, type Note, note } from "./step.ts";
import { laterPool, marksByName } from "./wanted.ts";

/** Where the mark is a name, a server that is named as a pool would name it is that pool's member. */
function learnClaimFromName({ host, record, wanted, found, fleet }: HostContext): Note | undefined {
  if (!marksByName(wanted) || host.spec.state !== "Available" || record.member || firmBinding(record.state))
    return undefined;
  for (const pool of fleet.pools.values()) {
    const { template, hostSelector } = pool.spec;
    if (!template.spec.hostname || !hostSelector || !matchesSelector(hostSelector, host.metadata.labels)) continue;
    const name = hostnameOf(host.metadata.name, claimedSpec(host.spec, pool, wanted.provider.type), wanted.provider);
    if (name.kind === "text" && name.text === found?.server.name)
      return note({ member: { claim: pool.metadata.name } });
  }
  return undefined;
}

/** A person's maintenance or `forget`, and a quarantine, outlive the state. */
function learnAside(context: HostContext): Note | undefined {
  const { record } = context;
  const aside = newestAside(context);
  const { state } = record;
  if (aside === record.aside) {
    const gone = aside?.value === "spared" && settledState(state).kind === "Clean";
    return gone ? note({ aside: dated("none", 0, aside) }) : undefined;
  }
  if (aside?.value === "forgotten") return note({ aside, ...released(context, undefined) });
  const ended = cancel(record, rollVerbs);
  return note({ state: state.kind === "Released" ? state.from : state, ...ended, aside }, droppedRequest(record));
}

function hasHook({ host }: HostContext): boolean {
  return Object.keys(host.metadata.annotations ?? {}).some((key) => key.startsWith(hookPrefix));
}

/** A hook that was set on a Host by hand is lost with the store, so the mark says that there is one. */
function learnHook(context: HostContext): Note | undefined {
  const { hook, state } = context.record;
  const newest = newestHook(context);
  if (newest !== hook) return note({ hook: hasHook(context) ? newest : unlifted(newest) });
  const value = hook?.value ?? "none";
  const { kind } = settledState(state);
  const set = (to: Hook): Note => note({ hook: dated(to, context.now, hook) });
  if (state.kind === "Released") return undefined;
  if (hasHook(context)) return kind === "InService" && value !== "set" ? set("set") : undefined;
  const givenUp = kind === "Installing" || kind === "Wiping" || kind === "Deleting" || kind === "Clean";
  return value === "set" || (value === "lost" && givenUp) ? set("none") : undefined;
}

/** A policy is dated when it changes, and not when it is read, so a restored backup's stays older than the mark's. */
function learnRemoval(context: HostContext): Note | undefined {
  const { record, wanted, fleet, now } = context;
  const dissolving = fleet.pools.get(wanted.pool ?? "")?.metadata.deletionTimestamp && wanted.removal !== "none";
  if (wanted.removing || dissolving || record.state.kind === "Released" || marksByName(wanted)) return undefined;
  const marked = markedRemoval(context);
  if ((record.removal ?? marked)?.value === undefined && wanted.removal === "none") return undefined;
  if (record.removal?.value === wanted.removal) return undefined;
  const agrees = marked?.value === wanted.removal && marked.at > (record.removal?.at ?? -1);
  return note({ removal: agrees ? marked : dated(wanted.removal, now, record.removal, marked) });
}

function learnFormerPool({ host, record, fleet }: HostContext): Note | undefined {
  const name = host.metadata.labels?.[poolLabel] ?? record.member?.claim;
  const pool = name === undefined ? undefined : fleet.pools.get(name);
  if (!pool || pool.metadata.name !== name || pool.spec.previousName === record.member?.formerPool) return undefined;
  return note({ member: { ...record.member, formerPool: pool.spec.previousName } });
}

/** A backup may know a machine's pool only under a name from before two renames. */
function learnLaterPool({ record, found, wanted, fleet }: HostContext): Note | undefined {
  const claim = record.member?.claim && laterPool(found?.mark, wanted, fleet);
  return claim && !marksByName(wanted) ? note({ member: { ...record.member, claim } }) : undefined;
}

function learnRename({ record, found, host }: HostContext): Note | undefined {
  const marked = bindingOf(record.state)?.formerName && found?.server.mark?.host === host.metadata.name;
  return marked ? note({ state: withBinding(record.state, { formerName: undefined }) }) : undefined;
}

/** Nothing that was known or asked of a server that is gone holds for one that is adopted in its place. */
function learnOtherServer(context: ServerContext): Note | undefined {
  const { found, record, wanted } = context;
  const binding = bindingOf(record.state);
  if (wanted.provider.kind !== "cloud" || found.mark || [undefined, found.server.id].includes(binding?.serverId))
    return undefined;
  return leap("stale record", { state: { kind: "Unbound", lastToken: binding?.token }, failure: undefined });
}

/** An `adopt` that is removed and written again asks anew. */
function learnAdoptRemoved({ record, wanted }: HostContext): Note | undefined {
  return record.adopted !== undefined && !wanted.spec.adopt ? note({ adopted: undefined }) : undefined;
}

/** A machine that its provider has forgotten may still be running, so only a wipe or a deletion ends its addresses. */
function learnAddresses({ record, found, wanted }: HostContext): Note | undefined {
  // Until a rebuilt server is marked anew, its mark has the old system's addresses too.
  const { state } = record;
  if (state.kind === "Installing" && found?.mark?.hash === rebuildingHash && state.system.installed) return undefined;
  const ended = found ? found.content === "clean" : wanted.provider.kind === "cloud";
  const addresses = ended ? undefined : (found?.mark?.addresses ?? record.addresses);
  return addresses === record.addresses ? undefined : note({ addresses });
}

/** What spares a server. None of it depends on the rest of the spec. */
export function learnSafeguards(context: HostContext): Note | undefined {
  return learnAside(context) ?? learnHook(context) ?? learnRemoval(context);
}

/** What the record learns whatever its state. None of it acts, so a paused host learns too. */
export function learn(context: HostContext): Note | undefined {
  const follows = hasServer(context) && context.record.state.kind !== "Released";
  return (
    learnClaimFromName(context) ??
    (follows ? (followMark(context) ?? learnOtherServer(context)) : undefined) ??
    learnLaterPool(context) ??
    learnSafeguards(context) ??
    learnFormerPool(context) ??
    learnRename(context) ??
    learnAddresses(context) ??
    learnAdoptRemoved(context) ??
    noteChangedInputs(context)
  );
}
