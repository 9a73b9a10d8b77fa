import { nextMove, pursue } from "../../disruption/send.ts";
import { recorded } from "../../history/happenings.ts";
import { hasServer, isEmptied, type ServerContext } from "../context.ts";
import { freshMark, markServer, presentMark } from "../marks.ts";
import { likelyHostname, reenrol } from "../recover.ts";
import type { Adopting, System } from "../state.ts";
import { milestone, type Note, note } from "../step.ts";
import { adopteeOf } from "../wanted.ts";
import { isUnreachable } from "./foreign.ts";
import { awaitSecrets, type Handler, unseen } from "./handler.ts";

/** The Host's install-time fields are taken to describe it. */
function adopted(context: ServerContext, state: Adopting): Note {
  const { found, wanted, record } = context;
  const hash = found.mark?.hash;
  const system: System = state.system ?? {
    origin: "adopted",
    hostname: likelyHostname(context),
    installed: hash ? { hash } : undefined,
    unclaimed: (wanted.state === "Available" && wanted.pool === undefined) || undefined,
    adoptedOff: found.server.power !== "on" || undefined,
  };
  const binding = { ...state.binding, serverId: found.server.id };
  return note(
    {
      state: { kind: "InService", binding, system },
      adopted: adopteeOf(wanted) ?? record.adopted,
      failure: undefined,
    },
    state.system
      ? undefined
      : recorded(milestone("Adopted", `Server ${found.server.id}.`), "adopt", found.server.id, binding.token),
  );
}

export const adopting: Handler<Adopting> = {
  learn(context, state) {
    const { wanted, now } = context;
    const { binding, system, since } = state;
    if (wanted.provider.kind === "cloud") {
      if (hasServer(context)) return context.found.mark && adopted(context, state);
      return note({ state: system ? { kind: "Vanished", binding, system } : { kind: "Unbound" } });
    }
    if (!hasServer(context)) return reenrol(context, binding, { system });
    if (system) {
      const lost = context.found.mark && nextMove(context, wanted.provider, "adopt", since).kind === "blocked";
      return lost || isEmptied(context.found) ? note({ state: { kind: "InService", binding, system } }) : undefined;
    }
    const hopeless = isEmptied(context.found) || (wanted.state === "Absent" && isUnreachable(context, since));
    return hopeless || !wanted.spec.adopt ? note({ state: { kind: "Foreign", binding, since: now } }) : undefined;
  },

  purpose: () => ({ verb: "adopt", cause: "Adoption" }),

  step(context, state) {
    if (!hasServer(context)) return unseen(context);
    const { provider } = context.wanted;
    if (provider.kind === "cloud")
      return markServer(context, "Adopting", (state.system ? presentMark : freshMark)(context));
    return (
      awaitSecrets(context) ??
      pursue(context, provider, { goal: "adopt", since: state.since }) ??
      adopted(context, state)
    );
  },
};
