import type { Step } from "../host/step.ts";
import { awaitJoining } from "../kubeadm/joining.ts";
import { approval } from "./approval.ts";
import { leaveBalancers } from "./balancers.ts";
import type { Gate, Review } from "./disruption.ts";
import { drain } from "./drain.ts";
import { guard } from "./guard.ts";
import { etcdMembership, hooksAfterDrain, hooksBeforeDrain } from "./hooks.ts";
import { permission } from "./permission.ts";
import { preflight } from "./preflight.ts";
import { joinsControlPlane, leaveEtcd, memberTurn, needsMemberTurn, quorum, upgradeOrder } from "./quorum.ts";
import { otherServices } from "./service-turn.ts";
import { turn } from "./turn.ts";
import { maintenanceWindow } from "./window.ts";

/** These ask whether the disruption may happen at all, and now. Nothing is touched until all have passed. */
const whether: readonly Gate[] = [permission, approval, upgradeOrder, guard, preflight, maintenanceWindow, quorum];

/** These take the host out of service, once it has its turn. */
const when: readonly Gate[] = [
  turn,
  memberTurn,
  otherServices,
  hooksBeforeDrain,
  leaveBalancers,
  drain,
  hooksAfterDrain,
  etcdMembership,
  leaveEtcd,
];

function firstToStop(gates: readonly Gate[], review: Review): Step | undefined {
  for (const gate of gates) {
    const step = gate(review);
    if (step) return step;
  }
  return undefined;
}

/**
 * No gate remembers that it has passed. All are asked at every decision, so whatever changes while a disruption waits
 * counts.
 */
export function passGates(review: Review, proceed: (review: Review) => Step): Step {
  const refusal = firstToStop(whether, review);
  if (refusal) return refusal;
  const onward = (): Step => firstToStop(when, review) ?? proceed(review);
  const step = joinsControlPlane(review) ? awaitJoining(review.context, review.phase, onward) : onward();
  if (step.kind === "note") return step;
  return { ...step, needsTurn: true, needsMemberTurn: step.needsMemberTurn ?? needsMemberTurn(review) };
}

/** Asked again just before each request. Now the permit, the preflight and the drain have to be recent as well. */
export function lastGates(review: Review): Step | undefined {
  return firstToStop([...whether, ...when], { ...review, atLastMoment: true });
}
