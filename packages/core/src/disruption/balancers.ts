import { type Step, wait } from "../host/step.ts";
import { waitingFor } from "../objects/dependencies.ts";
import { selects, withdrawalOf } from "../objects/targets.ts";
import { noteProgress, type Review } from "./disruption.ts";

/** A server leaves its load balancers before it goes down. Each says in its status when it has taken the host out. */
export function leaveBalancers(review: Review): Step | undefined {
  const { context, from, disruption } = review;
  const { fleet, host, record, wanted, now } = context;
  if (from.kind !== "InService" || disruption.sentAt !== undefined) return undefined;
  const { name } = host.metadata;
  const balancers = [...fleet.objects.values()].filter(
    (it) =>
      it.kind === "HostLoadBalancer" &&
      (selects(it, name, wanted.pool, fleet) || it.status?.targets?.some((target) => target.host === name)),
  );
  if (balancers.length === 0) return undefined;
  const withdrawal = withdrawalOf(host, record);
  if (withdrawal === undefined) return noteProgress(review, { leavingSince: now });
  const late = balancers.find(({ status }) => !status?.withdrawn?.includes(withdrawal));
  return late && wait({ ...waitingFor(late, "to take it out"), phase: "Draining" });
}
