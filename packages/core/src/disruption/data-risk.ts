import { hour } from "../duration.ts";
import { isEmptied, type ServerContext } from "../host/context.ts";
import { bindingOf, type Disruptable, type Installing } from "../host/state.ts";
import { provisioningTimeoutMs } from "../host/wanted.ts";
import type { DataRisk } from "./disruption.ts";

/** For this long after an install began, a person who corrects its failure is taken to be still setting it up. */
const settingUpMs = 24 * hour;

function isUnfinished({ found, record, wanted, now }: ServerContext, state: Installing): boolean {
  if (state.system.node) return false;
  if (wanted.provider.kind === "physical") return record.failure !== undefined && now <= state.since + settingUpMs;
  const building = state.created !== undefined && found.server.state === "building";
  return building || state.failedEmpty === true || found.server.neverBooted === true;
}

/**
 * Whether the machine's disks were given up already. Its provider may say so. Otherwise the machine has to carry the
 * token of the wipe or install that passed the pipeline, and that install cannot have finished unseen.
 */
export function isGivenUp(context: ServerContext): boolean {
  const { found, record, wanted, confirmed, now } = context;
  const { state } = record;
  if (found.content !== "unknown") return isEmptied(found);
  if (found.mark?.token === undefined || found.mark.token !== bindingOf(state)?.token) return false;
  if (state.kind !== "Installing")
    return state.kind === "Wiping" || (state.kind === "Deleting" && state.unwiped === true);
  const watched = confirmed || record.failure !== undefined || now <= state.since + provisioningTimeoutMs(wanted);
  return watched && !state.system.node;
}

/** A server may hold data until there is proof that it does not. That no manager saw it run proves nothing. */
export function dataRisk(context: ServerContext, from: Disruptable): DataRisk {
  const { found } = context;
  if (isEmptied(found)) return "none";
  switch (from.kind) {
    case "Foreign":
      return from.wasEmpty ? "none" : "unknown";
    case "Clean":
      return "unknown";
    case "Installing":
      return isUnfinished(context, from) ? "none" : "ours";
    case "InService":
      return found.content === "installed" && !from.system.unclaimed ? "ours" : "unknown";
  }
}
