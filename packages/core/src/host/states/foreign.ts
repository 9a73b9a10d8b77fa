import type { PhysicalProvider } from "../../contract/provider.ts";
import { nextMove, pursue } from "../../disruption/send.ts";
import { minute } from "../../duration.ts";
import { type HostContext, hasServer, isEmptied, type ServerContext } from "../context.ts";
import { markServer, newToken } from "../marks.ts";
import { recoveredSystem, reenrol } from "../recover.ts";
import { type Foreign, withBinding } from "../state.ts";
import { blocked, command, leap, milestone, note, type Step, wait } from "../step.ts";
import { syncInPlace, upkeep } from "../sync-in-place.ts";
import { asksToAdopt, marksByName } from "../wanted.ts";
import { awaitSecrets, beginDisruption, causeOfEnd, type Handler, inspection, unseen } from "./handler.ts";

/** A system that is still booting does not answer, so its disk is asked again for a while. */
const lookEveryMs = 3 * minute;
const lookForMs = 30 * minute;

/** Anybody can give a server a Host's name, so a name alone makes it ours only if the mark on its disk agrees. */
function seekMark(context: ServerContext, state: Foreign, provider: PhysicalProvider): Step {
  const { now, found } = context;
  const { lookedAt, since } = state;
  const again = lookedAt !== undefined && lookedAt < since + lookForMs ? lookedAt + lookEveryMs : undefined;
  if (lookedAt === undefined || now >= (again ?? Infinity)) return note({ state: { ...state, lookedAt: now } });
  const message = `Server ${found.server.id} has this Host's name, and no mark of it could be read on its disk. To take it over as it is, set \`adopt\`. To look again, run ${command(context, "retry")}.`;
  const conflict = wait({ phase: "Pending", severity: "blocked", reason: "Conflict", message }, { until: again });
  return pursue(context, provider, { goal: "verify", since: lookedAt }) ?? conflict;
}

/** Whether the provider has tried to reach the machine, and never has. */
export function isUnreachable(context: HostContext, since: number): boolean {
  const { wanted, record, supplies } = context;
  if (!hasServer(context) || wanted.provider.kind === "cloud" || !context.found.mark) return false;
  const tried = record.failure !== undefined || supplies.secretProblem !== undefined;
  return tried && nextMove(context, wanted.provider, "verify", since).kind !== "done";
}

function beginAdoption(context: ServerContext, state: Foreign): Step {
  const { found, wanted, now } = context;
  const { id } = found.server;
  // A Host that keeps its machine off, as an import writes for an idle one, claims no running system.
  if (found.vacant && wanted.state === "Provisioned" && wanted.spec.powered !== false) {
    const advice = "To take it over empty, set `state: Available` first.";
    return blocked("Pending", "Conflict", `Server ${id} has been cleaned, and runs no system. ${advice}`);
  }
  const binding = state.tokenUnspent ? state.binding : { ...state.binding, token: newToken(context) };
  return note({ state: { kind: "Adopting", binding, since: now } }, milestone("Adopting", `Server ${id}.`));
}

export const foreign: Handler<Foreign> = {
  learn(context, state) {
    const { wanted, record, now } = context;
    const { binding } = state;
    if (wanted.provider.kind === "cloud") {
      // A record of format 1 does not say which kind of provider it is from.
      return leap("stale record", {
        state: { kind: "Installing", binding, system: { origin: "recovered" }, since: now },
      });
    }
    if (!hasServer(context)) return reenrol(context, binding, { wasEmpty: state.wasEmpty && context.confirmed });
    const { mark, content, nameSuffices } = context.found;
    const adopts = asksToAdopt(wanted, record);
    if (!mark) {
      const untouched = wanted.state === "Absent" && !adopts && binding.token === undefined;
      return untouched ? note({ state: { kind: "Unbound" } }) : undefined;
    }
    if (content === "clean") return note({ state: { kind: "Clean", binding } });
    if (content !== "installed") return undefined;
    if (mark.token === undefined && adopts) return undefined;
    if (mark.token === undefined && !nameSuffices) return seekMark(context, state, wanted.provider);
    // Nobody asked for a system here, so a person may have installed it under the old mark.
    const unasked = wanted.state !== "Provisioned" && !marksByName(wanted);
    const system = { ...recoveredSystem(context), ...(unasked && { unconfirmedSince: now }) };
    return note({ state: { kind: "InService", binding, system }, staleNode: undefined });
  },

  purpose(context, { binding, since, wasEmpty }, diff) {
    const { wanted, record, found } = context;
    if (wanted.state === "Absent" && isUnreachable(context, since)) {
      return { verb: "delete", cause: causeOfEnd(context), operation: "unenrol" };
    }
    const emptied = found !== undefined && isEmptied(found);
    const onlyLooked = wanted.state === "Inspected" && found?.content !== "installed";
    if (asksToAdopt(wanted, record) && !emptied && !onlyLooked) return { verb: "adopt", cause: "Adoption" };
    if (wasEmpty && binding.inspection === "due" && wanted.state !== "Absent") return inspection;
    if (wanted.state === "Provisioned") return { verb: "create", cause: "NothingInstalled", operation: "install" };
    if (wanted.state !== "Inspected") {
      return { verb: wanted.state === "Absent" ? "delete" : "wipe", cause: causeOfEnd(context), operation: "wipe" };
    }
    return binding.inspection === "done" ? upkeep(context, diff) : inspection;
  },

  step(context, state, purpose, diff) {
    const { provider } = context.wanted;
    if (!hasServer(context) || !diff || provider.kind === "cloud") return unseen(context);
    const { found, record } = context;
    const missing = purpose.operation === "unenrol" || purpose.verb === "none" ? undefined : awaitSecrets(context);
    if (missing) return missing;
    if (purpose.verb === "adopt") return beginAdoption(context, state);
    if (provider.enrols && !found.mark) {
      return state.binding.token
        ? markServer(context, "Adopting")
        : note({ state: withBinding(state, { token: newToken(context) }) });
    }
    if (!purpose.operation) return syncInPlace(context, diff, "Inspected");
    // Reaching the machine changes nothing, so a wrong login shows before anybody is asked to give up its disks.
    if (found.content === "unknown" && purpose.operation !== "unenrol") {
      const verifying = pursue(context, provider, { goal: "verify", since: state.since });
      if (verifying || record.failure) return verifying ?? note({ failure: undefined });
    }
    return beginDisruption(context, state, purpose) ?? unseen(context);
  },
};
