import { timeAt } from "../contract/clock.ts";
import { minute, second } from "../duration.ts";
import { deletionHappening } from "../history/happenings.ts";
import { isOurs, type Mark } from "../mark.ts";
import { awaitRead, poll, write } from "../objects/act.ts";
import { command, end, type FoundContext, note, type ObjectStep, titleOf } from "../objects/context.ts";
import { awaitObjectApproval } from "../objects/hold.ts";
import { newestRemoval, wantedMark } from "../objects/marks.ts";
import { objectConsentOf } from "../objects/record.ts";
import { keyOfUse } from "../objects/uses.ts";
import { type Host, isRemoved, keyOf, poolLabel, type Resource } from "../resources.ts";

/** The engine deletes a network, firewall, placement group or load balancer only for one of these. */
class ClearedDeletion {
  readonly kind = "delete";
  readonly #mark: Mark;

  constructor(mark: Mark) {
    this.#mark = mark;
  }

  get mark(): Mark {
    return this.#mark;
  }
}

export type { ClearedDeletion };

type Gate = (context: FoundContext) => ObjectStep | undefined;

/** How old a read may be when something is deleted on its word. */
const freshMs = 5 * second;
/** The vendor may go on showing a deleted server as a user for this long. */
const lingerMs = 120 * second;

function some(names: readonly string[]): string {
  return names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");
}

function keeping(context: FoundContext): string {
  return `To keep it, run ${command(context, "forget")}.`;
}

function permission(context: FoundContext): ObjectStep | undefined {
  const { found, removal, record, resource } = context;
  const { protection } = found.object;
  if (protection)
    return end(
      "blocked",
      "Protected",
      `${titleOf(context)} is protected: ${protection}. Lift that at the provider. ${keeping(context)}`,
    );
  if (removal === "proceed" || record.state.kind === "Deleting" || !isRemoved(resource)) return undefined;
  return end("working", "Settling", "Waiting until objects have stopped being removed.");
}

function isGoing({ fleet }: FoundContext, user: Resource): boolean {
  const pool = fleet.pools.get(user.metadata.labels?.[poolLabel] ?? (user as Host).status?.pool ?? "");
  return isRemoved(user) || (pool !== undefined && isRemoved(pool));
}

function awaitUsers(context: FoundContext, users: readonly Resource[]): ObjectStep {
  const staying = users.filter((user) => !isGoing(context, user));
  if (staying.length === 0)
    return end("working", "WaitingForUsers", `It is deleted after ${some(users.map(keyOf))}.`, {
      waitsForOthers: true,
    });
  return end(
    "blocked",
    "InUse",
    `It is not deleted while it is named by ${some(staying.map(keyOf))}. ${keeping(context)}`,
  );
}

function namedInInventory(context: FoundContext): ObjectStep | undefined {
  return context.users.length > 0 ? awaitUsers(context, context.users) : undefined;
}

/** The record that asks for this may be a restored backup. */
function retained(context: FoundContext): ObjectStep | undefined {
  if (newestRemoval(context)?.value !== "none") return undefined;
  const message = `${titleOf(context)} would be deleted, and its mark says that Retain was applied later, so the state may be an old backup. ${keeping(context)}`;
  return awaitObjectApproval(context, { reason: "Retained", message });
}

/** A balancer's address cannot be had back, so it outlasts its servers unless a person says otherwise. */
function stillBalancing(context: FoundContext): ObjectStep | undefined {
  const { found, hosts, resource, record } = context;
  const { targets = [] } = found.object;
  if (targets.length === 0 || record.state.kind === "Deleting") return undefined;
  const names = new Set(resource.status?.targets?.map(({ host }) => host));
  const going = hosts.filter((host) => names.has(host.metadata.name) && isGoing(context, host));
  if (going.length >= targets.length) return awaitUsers(context, going);
  const message = `${titleOf(context)} would be deleted while it has targets, and its address would be lost. ${keeping(context)}`;
  return awaitObjectApproval(context, { reason: "InUse", message });
}

/** Some vendors do not refuse, and would detach every server. */
function usedAtProvider(context: FoundContext): ObjectStep | undefined {
  const { found, record, now } = context;
  const { usedBy } = found.object;
  if (usedBy.length === 0) return undefined;
  const message = `${titleOf(context)} is not deleted while it is used by ${some(usedBy.map(({ what }) => what))}. ${keeping(context)}`;
  const step = poll(context, "InUse", message);
  const lasting = record.wait?.reason === "InUse" && now > record.wait.since + lingerMs;
  return lasting && step.kind === "end"
    ? { ...step, summary: { severity: "blocked", reason: "InUse", message } }
    : step;
}

function freshRead(context: FoundContext): ObjectStep | undefined {
  return awaitRead(context, context.now - freshMs, "Deleting", `Deleting ${titleOf(context).toLowerCase()}.`);
}

const gates: readonly Gate[] = [permission, namedInInventory, retained, stillBalancing, usedAtProvider, freshRead];

/** A failure this soon after its create, of an object that was never usable, proves that nothing relies on it. */
export function failedAtBirth(context: FoundContext): boolean {
  const { record, found, now } = context;
  const { state } = record;
  const madeAt = "madeAt" in state ? state.madeAt : undefined;
  return found.object.state === "failed" && madeAt !== undefined && now < timeAt(context, madeAt) + 20 * minute;
}

/** The next step towards deleting an object. Every gate is asked again before each request, on a fresh read. */
export function deleteObject(context: FoundContext): ObjectStep {
  const { record, found, wanted, resource } = context;
  const { state } = record;
  const { mark, id } = found.object;
  if (
    !("id" in state) ||
    !isOurs(mark, wanted.subject.fleet) ||
    keyOfUse({ kind: resource.kind, name: mark.host }) !== keyOf(resource)
  )
    throw new Error(`${titleOf(context)} is to be deleted, and does not carry the mark`);
  const stillborn = !wanted.removing && failedAtBirth(context);
  for (const gate of stillborn ? [permission, usedAtProvider, freshRead] : gates) {
    const step = gate(context);
    const moot = step?.kind === "end" && objectConsentOf(state)?.hold && !step.held && !step.attempt;
    if (step) return moot && state.kind === "Present" ? note({ state: { ...state, consent: undefined } }) : step;
  }
  const { provider, token } = state;
  const before =
    state.kind === "Deleting"
      ? undefined
      : {
          state: {
            kind: "Deleting",
            provider,
            id,
            token,
            madeAt: stillborn && "madeAt" in state ? state.madeAt : undefined,
          } as const,
        };
  const action = new ClearedDeletion(wantedMark(context));
  return write(context, "Deleting", `Deleting ${titleOf(context).toLowerCase()}.`, {
    action,
    before,
    happening: before && deletionHappening(context),
  });
}
