import { hour } from "../duration.ts";
import { isEmptied, type ServerContext } from "../host/context.ts";
import { bindingOf, type Disruptable, type Installing } from "../host/state.ts";
import { provisioningTimeoutMs } from "../host/wanted.ts";
import type { DataRisk } from "./disruption.ts";

/** For this long after an install began, a person who corrects its failure is taken to be still setting it up. */
const settingUpMs = 24 * hour;

/** An old record may be a backup, from before a person mended the server. */
export function isFailedEmpty({ failedEmpty, since }: Installing, now: number): boolean {
  return failedEmpty === true && now <= since + settingUpMs;
}

function isUnfinished({ found, record, wanted, now }: ServerContext, state: Installing): boolean {
  const { server, content } = found;
  if (state.system.node) return false;
  if (wanted.provider.kind === "physical") {
    const limitMs = content === "installed" ? provisioningTimeoutMs(wanted) : settingUpMs;
    return record.failure !== undefined && now <= state.since + limitMs;
  }
  const building = state.created !== undefined && server.state === "building";
  return building || server.neverBooted === true || (server.state === "failed" && isFailedEmpty(state, now));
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
  if ("unvouched" in state) return false;
  if (state.kind !== "Installing")
    return state.kind === "Wiping" || (state.kind === "Deleting" && state.unwiped === true);
  // An old failure may be a backup's, from before a retry that succeeded.
  const limitMs = Math.max(provisioningTimeoutMs(wanted), record.failure ? settingUpMs : 0);
  const watched = confirmed || now <= state.since + limitMs;
  return watched && !state.system.node;
}

/** A server may hold data until there is proof that it does not. That no manager saw it run proves nothing. */
export function dataRisk(context: ServerContext, from: Disruptable): DataRisk {
  const { found } = context;
  if (isEmptied(found)) return "none";
  switch (from.kind) {
    case "Foreign":
      return from.wasEmpty && context.now <= from.since + settingUpMs ? "none" : "unknown";
    case "Clean":
      return "unknown";
    case "Installing":
      return isUnfinished(context, from) ? "none" : "ours";
    case "InService":
      return found.content === "installed" && !from.system.unclaimed ? "ours" : "unknown";
  }
}
