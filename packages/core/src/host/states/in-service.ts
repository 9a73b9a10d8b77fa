import type { Aliases } from "../../contract/session.ts";
import { installDrift, installHash, restated, saltFrom, saltOf, withAliases } from "../../diff.ts";
import { isIrrevocable } from "../../disruption/disruption.ts";
import { nextMove } from "../../disruption/send.ts";
import { shutWindow } from "../../disruption/window.ts";
import { isMeantAsMember, learnInstallation } from "../../kubeadm/installation.ts";
import { memberTrouble } from "../../kubeadm/joining.ts";
import { waitingFor } from "../../objects/dependencies.ts";
import { act } from "../act.ts";
import { secretDataDigest } from "../boot-data.ts";
import { type HostContext, hasServer, isEmptied, type ServerContext } from "../context.ts";
import { endTurn, learnAge, learnLineEnded } from "../learn-rolls.ts";
import { deleteStaleNode, learnNode, learnNodeName, revokeJoinToken } from "../node.ts";
import { awaitReady, learnBack, uncordon } from "../readiness.ts";
import { maintenanceOf, type RecordPatch } from "../record.ts";
import { confirmationTime, isAdoptee, reenrol } from "../recover.ts";
import { allowsReplacement, type Diff, runningName, wantedPower } from "../server-diff.ts";
import { learnServicing, reportService, reportStranded, survey } from "../servicing.ts";
import { type InService, type System, withSystem } from "../state.ts";
import {
  asWanted,
  blocked,
  command,
  milestone,
  type Note,
  note,
  type Purpose,
  type Step,
  wait,
  warning,
  working,
} from "../step.ts";
import { atRest, syncServer, upkeep } from "../sync-in-place.ts";
import { adopteeOf, asksToAdopt, marksByName } from "../wanted.ts";
import { awaitSecrets, beginDisruption, causeOfEnd, type Handler, learnSetAside, unseen, vanish } from "./handler.ts";

/** Remembers what the hash covers while the spec still matches it. Without a hash, the spec as it is now counts. */
function learnBaseline(context: ServerContext, state: InService, diff: Diff): Step | undefined {
  const { wanted, supplies, entropy } = context;
  const { installed } = state.system;
  const patch = (changed: System["installed"]): RecordPatch => ({ state: withSystem(state, { installed: changed }) });
  if (wanted.state !== "Provisioned" || wanted.poolRemoved) return undefined;
  if (!installed) return note(patch({ hash: installHash(wanted, saltFrom(entropy)) }));
  if (diff.needsAliases) {
    const onResult = (aliases: Aliases): RecordPatch =>
      patch(withAliases(wanted, installed, aliases, runningName(context)));
    const summary = working("Provisioned", "Comparing", "Asking whether the changed fields name the same things.");
    // The answer is kept, so it has to be known first which thing an adopting object is.
    const unbound = wanted.objects.find(({ spec, status }) => spec.adopt && status?.id === undefined);
    if (unbound) return wait({ ...waitingFor(unbound, "to be adopted"), phase: "Provisioned" });
    return act(context, summary, { action: { kind: "aliases", onResult }, besideFailure: true });
  }
  if (diff.outdated.length > 0 && installDrift(wanted, installed, runningName(context)).length > 0) return undefined;
  const current = restated(wanted, installed);
  const secretData = installed.secretData ?? secretDataDigest(wanted, supplies, saltOf(installed.hash));
  return current === installed && secretData === installed.secretData
    ? undefined
    : note(patch({ ...current, secretData }));
}

/** A member that recovers by itself is not replaced. */
function learnRecovery(context: ServerContext, state: InService): Note | undefined {
  const { record, node, found, wanted } = context;
  const { system } = state;
  const leaves = record.member?.leave?.cause === "Repair";
  if (system.repairBeganAt === undefined && system.replace?.cause !== "Repair" && !leaves) return undefined;
  const nodeWell = !wanted.spec.node || (node.kind === "present" && node.node.ready && !memberTrouble(context));
  if (!nodeWell || found.server.state !== "settled" || found.server.power === "off") return undefined;
  const recovered = withSystem(state, {
    repairBeganAt: undefined,
    reboot: system.reboot === "Repair" ? undefined : system.reboot,
    replace: system.replace?.cause === "Repair" ? undefined : system.replace,
  });
  const member = leaves ? { ...record.member, leave: undefined } : record.member;
  return note(
    { state: recovered, member },
    milestone("Recovered", "It is healthy again, so the repair is called off."),
  );
}

/** A member that is to be installed anew where it is, and matches its template again, keeps its system. */
function learnRevert(
  { record: { state: whole }, found, wanted }: ServerContext,
  state: InService,
  diff: Diff,
): Note | undefined {
  const { cause, aged } = state.system.replace ?? {};
  const current = wanted.state === "Provisioned" && found.server.state === "settled" && diff.outdated.length === 0;
  const tooLate = whole.kind === "Disrupting" && isIrrevocable(whole.disruption);
  return cause === "Roll" && !aged && current && !tooLate
    ? note({ state: withSystem(state, { replace: undefined }) })
    : undefined;
}

function learnWishes(context: ServerContext, state: InService): Note | undefined {
  const { wanted, record, found } = context;
  const { system } = state;
  if (asksToAdopt(wanted, record) && found.mark) {
    const origin = isAdoptee(context) ? "adopted" : system.origin;
    const ignored = `Server ${adopteeOf(wanted)} is not adopted: this host has server ${found.server.id}. Add another Host for it.`;
    const event = isAdoptee(context) ? undefined : warning("RequestIgnored", ignored);
    return note({ adopted: adopteeOf(wanted), state: withSystem(state, { origin }) }, event);
  }
  if (system.unclaimed && wanted.state === "Provisioned")
    return note({ state: withSystem(state, { unclaimed: undefined }) });
  if (system.adoptedOff && found.server.power === "on")
    return note({ state: withSystem(state, { adoptedOff: undefined }) });
  const setAside = learnSetAside(context, state);
  if (setAside) return setAside;
  // A host that goes from its maintenance into a reboot never serves in between, so no other may go down in its place.
  if (state.drained && !maintenanceOf(record) && !system.reboot)
    return note({ state: { ...state, drained: undefined } });
  const stopped = found.server.power === "off" || wantedPower(context) === false || wanted.state !== "Provisioned";
  if (!system.reboot || !stopped || (maintenanceOf(record) && wanted.state === "Provisioned")) return undefined;
  const event = warning(
    "RequestIgnored",
    "The request to reboot did nothing: the host is off, or is not to go on running.",
  );
  return note({ state: withSystem(state, { reboot: undefined }) }, system.reboot === "Request" ? event : undefined);
}

function replacement(context: HostContext, { system: { replace } }: InService, diff: Diff): Purpose | undefined {
  const changes = diff.outdated;
  const anew = context.wanted.provider.kind === "cloud" ? "delete" : "wipe";
  if (replace && !replace.unscheduled) return { verb: "replace", cause: replace.cause, changes, operation: anew };
  if (!allowsReplacement(context) || changes.length === 0) return undefined;
  // A new member must not come up before the old one's Node has gone and its turn has come.
  const rebuilds =
    anew === "delete" && !isMeantAsMember(context) && changes.every(({ effect }) => effect === "rebuild");
  return { verb: "replace", cause: "Outdated", changes, operation: rebuilds ? "rebuild" : anew };
}

/** Where the mark is a name, a person who renames the server has taken it away, and only `adopt` takes it back. */
function needsAdopting(context: ServerContext): boolean {
  const { wanted, found, now } = context;
  if (!found.mark) return !marksByName(wanted) || wanted.spec.adopt !== undefined;
  const { provider } = wanted;
  return (
    found.content === "unknown" &&
    provider.kind === "physical" &&
    nextMove(context, provider, "adopt", now).kind === "step"
  );
}

/** Why a machine whose system cannot be taken back is in doubt. */
function describeDoubt(context: ServerContext): string | undefined {
  const { found, wanted } = context;
  const { id, name, state, status } = found.server;
  const replace = command(context, "replace");
  if (!found.mark)
    return `Server ${id} was renamed to "${name}". Name it ${wanted.subject.hostname} again, set \`adopt\`, or run ${replace}.`;
  const lost = found.content === "unknown" && state === "settled";
  return lost
    ? `Server ${id} is ${status}, and no longer runs its system. Mend it at the provider, or run ${replace}.`
    : undefined;
}

function remarksOn({ wanted }: HostContext, { system }: InService): string[] {
  if (wanted.poolRemoved) return [`Its pool ${wanted.pool} was removed, and left it running.`];
  if (system.queued)
    return [`It waits for its turn to be ${system.queued.verb === "reboot" ? "rebooted" : "replaced"}.`];
  return system.replace ? [`Pool ${wanted.pool} replaces it once its limits allow.`] : [];
}

function isAtRest(step: Step): step is Step & { readonly kind: "wait" } {
  return step.kind === "wait" && step.summary.severity === "ready";
}

function begin(context: ServerContext, state: InService, purpose: Purpose): Step | undefined {
  const disruption = context.found.server.state === "deleting" ? undefined : beginDisruption(context, state, purpose);
  return disruption && (awaitSecrets(context) ?? disruption);
}

export const inService: Handler<InService> = {
  learn(context, state, diff) {
    const { binding, system } = state;
    if (!hasServer(context) || !diff)
      return context.wanted.provider.kind === "cloud"
        ? vanish(binding, system)
        : reenrol(context, binding, { system: { ...system, outage: state.outage } });
    if (isEmptied(context.found)) return vanish(binding, system);
    if (system.outage) return note({ state: withSystem({ ...state, outage: system.outage }, { outage: undefined }) });
    if (needsAdopting(context)) return note({ state: { kind: "Adopting", binding, system, since: context.now } });
    return (
      learnNode(context, system) ??
      learnNodeName(context, system) ??
      learnAge(context, state) ??
      learnLineEnded(context, state) ??
      learnInstallation(context, system) ??
      learnWishes(context, state) ??
      learnRecovery(context, state) ??
      learnRevert(context, state, diff) ??
      learnServicing(context, state) ??
      learnBack(context, state) ??
      learnBaseline(context, state, diff)
    );
  },

  purpose(context, state, diff) {
    const { wanted } = context;
    const operation = wanted.provider.kind === "cloud" ? "delete" : "wipe";
    if (wanted.state === "Absent") return { verb: "delete", cause: causeOfEnd(context), operation };
    if (wanted.state === "Inspected" || (wanted.poolRemoved && !wanted.leaving) || !diff) return asWanted;
    if (wanted.state === "Available") return { verb: "wipe", cause: causeOfEnd(context), operation };
    // A machine that a failed service has left out of service is replaced only once it is back.
    const stranded = context.found?.server.state === "failed" && context.found.server.service !== undefined;
    const purpose = (stranded ? undefined : replacement(context, state, diff)) ?? upkeep(context, diff);
    if (!shutWindow(context, purpose)) return purpose;
    // A reboot or a power-off does not wait behind an update that waits for its window.
    const pressing = upkeep(context, { ...diff, resize: [] });
    return pressing.operation && !shutWindow(context, pressing) ? pressing : purpose;
  },

  step(context, state, purpose, diff) {
    if (!hasServer(context) || !diff) return unseen(context);
    const { wanted, record } = context;
    const first = survey(context, purpose) ?? begin(context, state, purpose);
    if (first) return first;
    const doubt = describeDoubt(context);
    if (doubt) return blocked("Provisioned", "Conflict", doubt);
    const phase = wanted.poolRemoved ? "Provisioned" : wanted.state;
    const changing =
      deleteStaleNode(context, phase) ??
      reportStranded(context, diff, phase) ??
      syncServer(context, purpose.verb === "none" ? kept(context, state, diff) : diff, phase);
    if (changing) return changing;
    if (record.failure && diff.node.length === 0 && !record.joinToken) return note({ failure: undefined });
    const confirmAt = diff.outdated.length === 0 ? confirmationTime(state.system) : undefined;
    if (context.now >= (confirmAt ?? Infinity))
      return note({ state: withSystem(state, { unconfirmedSince: undefined }) });
    const reopening = state.outage ? undefined : uncordon(context);
    const joining = wanted.state === "Provisioned" ? awaitReady(context, state, diff) : reopening;
    const step =
      revokeJoinToken(context, phase) ??
      joining ??
      reportService(context, diff, phase) ??
      atRest(context, phase, ...remarksOn(context, state));
    return isAtRest(step) ? (endTurn(context, state) ?? { ...step, until: confirmAt }) : step;
  },
};

/** A system that is only kept is not changed, however it differs. What Hostwright stopped, it starts again. */
function kept({ wanted, found }: ServerContext, { outage }: InService, diff: Diff): Diff {
  const stopped = outage?.cause === "Maintenance" && found.server.power === "off" && wanted.spec.powered !== false;
  return { ...diff, mark: [], inPlace: [], power: stopped || undefined };
}
