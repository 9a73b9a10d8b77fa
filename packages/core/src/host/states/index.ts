import { destroysData } from "../../disruption/disruption.ts";
import { pollTime, usualPowerMs } from "../act.ts";
import { type HostContext, hasServer } from "../context.ts";
import { marksTooLittle, safeguard, safeguardedMark } from "../marks.ts";
import { presentNode } from "../node.ts";
import { amend, maintenanceOf, type RecordPatch } from "../record.ts";
import type { Diff } from "../server-diff.ts";
import { type Disruptable, type Disrupting, type Settled, settledState, systemOf } from "../state.ts";
import {
  asWanted,
  blocked,
  command,
  note,
  type Purpose,
  ready,
  restingPhase,
  type Step,
  wait,
  working,
} from "../step.ts";
import { isObserving } from "../wanted.ts";
import { adopting } from "./adopting.ts";
import { clean } from "./clean.ts";
import { creating } from "./creating.ts";
import { deleting } from "./deleting.ts";
import { disrupt, learnEffect, stateAfter } from "./disrupting.ts";
import { foreign } from "./foreign.ts";
import { beginDisruption, type Handler, learnSetAside } from "./handler.ts";
import { inService } from "./in-service.ts";
import { installing } from "./installing.ts";
import { release } from "./released.ts";
import { unbound } from "./unbound.ts";
import { vanished } from "./vanished.ts";
import { wiping } from "./wiping.ts";

const handlers: { readonly [Kind in Settled["kind"]]: Handler<Extract<Settled, { kind: Kind }>> } = {
  Unbound: unbound,
  Creating: creating,
  Foreign: foreign,
  Adopting: adopting,
  Clean: clean,
  Installing: installing,
  InService: inService,
  Wiping: wiping,
  Deleting: deleting,
  Vanished: vanished,
};

function handlerOf(state: Settled): Handler<Settled> {
  return handlers[state.kind];
}

/** The state that a disruption began in goes on learning. If it turns into another, the disruption is over. */
function learnBeneath(context: HostContext, state: Disrupting, diff: Diff | undefined): Step | undefined {
  const { disruption } = state;
  // A machine that its provider forgets has had what was sent to it all the same.
  const from = context.found ? state.from : stateAfter(context, state);
  const step = handlerOf(from).learn({ ...context, record: amend(context.record, { state: from }) }, from, diff);
  const stays = (patch: RecordPatch): boolean => (patch.state ?? from).kind === from.kind;
  const within = (patch: RecordPatch): RecordPatch => ({
    ...patch,
    state: { ...state, from: (patch.state ?? from) as Disruptable },
  });
  if (!step || !context.found || (step.kind === "note" && !stays(step.patch))) return step;
  // What was sent cannot be called off by what is learnt meanwhile.
  if (disruption.sentAt !== undefined) return from.kind === "InService" ? learnSetAside(context, state) : undefined;
  if (step.kind === "note") return note(within(step.patch), step.event);
  if (step.kind === "wait" || step.attempt.action.kind !== "aliases") return step;
  const { onResult } = step.attempt.action;
  return {
    ...step,
    attempt: { ...step.attempt, action: { kind: "aliases", onResult: (aliases) => within(onResult(aliases)) } },
  };
}

export function learnState(context: HostContext, diff: Diff | undefined): Step | undefined {
  const { state } = context.record;
  if (state.kind === "Released") return undefined;
  if (state.kind === "Disrupting") return learnEffect(context, state) ?? learnBeneath(context, state, diff);
  return handlerOf(state).learn(context, state, diff);
}

/** A host in maintenance is drained, and powered off if that was asked for. Then nothing at all is done to it. */
function maintenancePurpose({ found }: HostContext, state: Settled, diff: Diff | undefined): Purpose {
  const purpose = { verb: "maintain", cause: "Maintenance" } as const;
  if (state.kind === "InService" && !state.drained) return { ...purpose, operation: "drain" };
  const stoppable =
    (state.kind === "InService" || state.kind === "Clean") && found?.mark && found.server.state === "settled";
  return stoppable && diff?.power === false ? { ...purpose, operation: "powerOff" } : purpose;
}

export function purposeOf(context: HostContext, diff: Diff | undefined): Purpose {
  const { record, wanted } = context;
  const { state } = record;
  if (state.kind === "Released") return state.pending === "unmark" ? { verb: "update", cause: "Request" } : asWanted;
  const settled = settledState(state);
  if (maintenanceOf(record) && !wanted.removing) return maintenancePurpose(context, settled, diff);
  return handlerOf(settled).purpose(context, settled, diff);
}

/** An install or a wipe that the provider has taken cannot be called off, so the machine is not yet a person's. */
function awaitProvider(context: HostContext, state: Settled): Step | undefined {
  const { found, host, now } = context;
  if ((state.kind !== "Installing" && state.kind !== "Wiping") || host.status?.phase === "Maintenance")
    return undefined;
  const unseen = state.kind === "Installing" && state.awaitsRebuild;
  if (!found || !(unseen || found.server.state === "busy" || found.server.state === "building")) return undefined;
  const message = `Its maintenance begins once the provider has finished what it began. The server is ${found.server.status}.`;
  const listingAt = pollTime(now, state.since, usualPowerMs(context));
  return wait(working(restingPhase(context), "Busy", message), { listingAt });
}

/** A record that was lost or restored does not know that the maintenance stopped the system, and is to start it again. */
function noteStopped(context: HostContext, state: Settled): Step | undefined {
  const { record, found, wanted, now } = context;
  if (state.kind !== "InService" || state.outage || !state.drained || state.system.adoptedOff) return undefined;
  const stopped = maintenanceOf(record)?.powerOff && found?.server.power === "off" && wanted.spec.powered !== false;
  const outage = { cause: "Maintenance", since: now, bootID: presentNode(context)?.bootID } as const;
  return stopped ? note({ state: { ...state, outage } }) : undefined;
}

function maintain(context: HostContext, state: Settled, purpose: Purpose): Step {
  const end = command(context, "maintain", "--end");
  if (state.kind === "Vanished")
    return blocked("Maintenance", "Vanished", `Its server is gone. Run ${end} to deal with that.`);
  const disruption =
    state.kind === "InService" || state.kind === "Clean" ? beginDisruption(context, state, purpose) : undefined;
  const { reboot, replace } = systemOf(state) ?? {};
  const later = replace ? " Then it is replaced." : reboot ? " Then it is rebooted." : "";
  return (
    disruption ??
    noteStopped(context, state) ??
    awaitProvider(context, state) ??
    ready("Maintenance", `A person is working on it. Run ${end} afterwards.${later}`)
  );
}

/** What spares a server reaches its mark before anything else is done. */
export function writeSafeguards(context: HostContext, { operation, verb }: Purpose): Step | undefined {
  const mark = safeguardedMark(context);
  if (!mark || !hasServer(context) || isObserving(context.wanted)) return undefined;
  const { state } = context.record;
  const { server } = context.found;
  const resting = verb === "maintain" || ["InService", "Clean"].includes(settledState(state).kind);
  const going = verb === "delete" || (operation !== undefined && destroysData(operation));
  const underWay = state.kind === "Disrupting" && state.disruption.sentAt !== undefined;
  const writable = server.state === "settled" || server.state === "failed" || server.setAside !== undefined;
  const due = going || context.wanted.paused || server.setAside ? marksTooLittle(context) : true;
  const step = resting && writable && due && !underWay ? safeguard(context, mark) : undefined;
  // The vendor may refuse for as long as the server is set aside, and a maintenance does not wait for that.
  return server.setAside && step?.kind === "wait" ? undefined : step;
}

export function stepTowards(context: HostContext, purpose: Purpose, diff: Diff | undefined): Step {
  const { state } = context.record;
  if (state.kind === "Released") return release(context, state);
  const safeguarding = writeSafeguards(context, purpose);
  if (safeguarding) return safeguarding;
  if (state.kind === "Disrupting") return disrupt(context, state, purpose, diff);
  return purpose.verb === "maintain"
    ? maintain(context, state, purpose)
    : handlerOf(state).step(context, state, purpose, diff);
}
