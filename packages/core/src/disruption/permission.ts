import type { ServerContext } from "../host/context.ts";
import { blocked, command, type Step, wait, working } from "../host/step.ts";
import type { HostPhase } from "../reasons.ts";
import { isRemoved } from "../resources.ts";
import { destroysData, type Review } from "./disruption.ts";

/** A machine that a person has put aside, or that may be another host's, is not disrupted whatever is on it. */
export function permissionToTouch({ found, identityConflict }: ServerContext, phase: HostPhase): Step | undefined {
  if (identityConflict?.sharedAccess) return blocked(phase, "Conflict", identityConflict.message);
  const { id, setAside } = found.server;
  if (!setAside) return undefined;
  return blocked(
    phase,
    "SetAside",
    `Server ${id} is left alone: ${setAside.replace(/\.$/, "")}. End that at the provider.`,
  );
}

/** What no approval overrides. */
export function permission({ context, disruption, phase }: Review): Step | undefined {
  const { found, wanted, grants } = context;
  const { id, protection } = found.server;
  const { operation, cause, consent, sentAt } = disruption;
  if (operation === "unenrol") return undefined;
  const refusal = operation === "drain" ? undefined : permissionToTouch(context, phase);
  if (refusal) return refusal;
  const ends = destroysData(operation) || operation === "release";
  if (protection && ends) {
    const message = `Server ${id} is protected: ${protection}. Lift that at the provider, or let go of it with ${command(context, "forget")}.`;
    return blocked(phase, "Protected", message);
  }
  if (sentAt !== undefined) return undefined;
  // The provider may go at any moment, and nothing would then start or uncordon the server again.
  if (isRemoved(wanted.hostProvider) || grants.removal === "retain") {
    return blocked(phase, "ProviderRemoved", "Its HostProvider is being removed, so its server is kept as it is.");
  }
  // Objects that are pruned one at a time are judged together.
  const settling = (cause === "HostRemoved" || cause === "PoolRemoved") && grants.removal === "settling";
  if (!ends || !settling || consent?.hold) return undefined;
  return wait(working(phase, "Settling", "Waiting until objects have stopped being removed."));
}
