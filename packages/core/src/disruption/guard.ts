import type { HostInput } from "../host/context.ts";
import { consentOf, systemOf, withConsent } from "../host/state.ts";
import { note, type Step, wait, working } from "../host/step.ts";
import type { HostPhase } from "../reasons.ts";
import { describeDisruption } from "./approval.ts";
import { type PermitRequest, permitLifeMs } from "./budget.ts";
import { destroysData, keyOfDisruption, type Review } from "./disruption.ts";
import { awaitApproval, withdrawHold } from "./hold.ts";
import { shutWindow } from "./window.ts";

interface Claim extends Pick<PermitRequest, "budget" | "key" | "ahead"> {
  readonly phase: HostPhase;
  /** What would happen, as a sentence. */
  readonly what: string;
  /** The permit is about to be used, so an old one is counted anew. */
  readonly atLastMoment?: boolean;
}

const holds = {
  destroy: { reason: "MassChange", limit: "More servers would be lost within an hour than maxDestroy allows." },
  create: { reason: "MassCreate", limit: "More servers would be added within an hour than maxCreate allows." },
} as const;

/** Returns undefined once the provider's budget has counted this host. */
export function awaitPermit(input: HostInput, claim: Claim): Step | undefined {
  const { budget, key, ahead, phase, what, atLastMoment } = claim;
  const { record, grants, now } = input;
  const { hold, approved = [], permittedAt } = consentOf(record.state) ?? {};
  if (permittedAt !== undefined && !(atLastMoment && now > permittedAt + permitLifeMs)) return undefined;
  const answer = grants.permit?.key === key ? grants.permit : undefined;
  if (answer?.granted && answer.at !== permittedAt) {
    return note({ state: withConsent(record.state, ahead ? { deferred: true } : { permittedAt: answer.at }) });
  }
  const { reason, limit } = holds[budget];
  // Whoever approved this very operation for another reason has had the second look.
  if (approved.length === 0 && (hold?.reason === reason || answer?.granted === false)) {
    return awaitApproval(input, phase, { reason, message: `${limit} ${what}` });
  }
  const needsPermit = { budget, key, ahead, approved: approved.length > 0, countedAt: permittedAt };
  return wait(working(phase, "AwaitingGuard", what), { needsPermit });
}

/** A first install, a server that held no data and a one-for-one exchange for a member that works do not count. */
function counts({ context, from, disruption, risk }: Review): boolean {
  if (!destroysData(disruption.operation) || risk === "none") return false;
  // The bounds of its pool limit the autoscaler.
  if (disruption.cause === "Autoscaler") return false;
  if (from.kind === "Foreign") return disruption.verb === "delete";
  const order = context.record.member?.leave ?? systemOf(from)?.replace;
  return !(disruption.cause === order?.cause && order.exchanged);
}

export function guard(review: Review): Step | undefined {
  const { context, disruption, phase, atLastMoment } = review;
  if (!counts(review)) return withdrawHold(context, "MassChange");
  const { deferred, hold } = disruption.consent ?? {};
  // Too many at once are held when they are asked for, so that a person can approve before the window opens.
  const ahead = shutWindow(context, disruption) !== undefined;
  if (ahead && deferred && !hold) return undefined;
  const key = keyOfDisruption(disruption) + (ahead ? "/ahead" : "");
  return awaitPermit(context, { budget: "destroy", key, ahead, phase, what: describeDisruption(review), atLastMoment });
}
