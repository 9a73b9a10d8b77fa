import { locateNode, presentNode } from "../host/node.ts";
import { systemOf } from "../host/state.ts";
import { type Step, wait, working } from "../host/step.ts";
import { hookPrefix } from "../resources.ts";
import { describeDisruption } from "./approval.ts";
import { destroysData, noteProgress, type Review } from "./disruption.ts";
import { awaitApproval, withdrawHold } from "./hold.ts";
import { isOutOfEtcd, seatOf } from "./quorum.ts";

const etcdHook = `${hookPrefix}etcd`;

/** A Node that cannot be seen has the hooks that it had when it last could. */
function hooksOf({ context, from }: Review): [string, string][] {
  const sight = locateNode(context)?.sight;
  const remembered = sight?.kind === "unknown" ? systemOf(from)?.node?.hooks : undefined;
  const onNode = sight?.kind === "present" ? sight.node.hooks : remembered;
  return [context.host.metadata.annotations ?? {}, onNode ?? {}]
    .flatMap((annotations) => Object.entries(annotations))
    .filter(([key]) => key.startsWith(hookPrefix));
}

function awaitHooks(review: Review, applies: (value: string) => boolean): Step | undefined {
  const { context, disruption, risk } = review;
  if (risk === "none" && !presentNode(context)) return undefined;
  const hooks = hooksOf(review);
  if (!disruption.sawEtcdHook && hooks.some(([key]) => key === etcdHook))
    return noteProgress(review, {
      sawEtcdHook: context.host.metadata.annotations?.[etcdHook] === undefined ? "Node" : "Host",
    });
  const waiting = new Set(hooks.filter(([, value]) => applies(value)).map(([key]) => key));
  if (waiting.size === 0) return undefined;
  return wait(
    working("Draining", "WaitingForHook", `Waiting for the owner of ${[...waiting].join(", ")} to remove it.`),
  );
}

/** A hook whose value is `destroy` lets the drain go ahead. No deadline, approval or `force` overrides a hook. */
export function hooksBeforeDrain(review: Review): Step | undefined {
  return awaitHooks(review, (value) => value !== "destroy");
}

export function hooksAfterDrain(review: Review): Step | undefined {
  return awaitHooks(review, () => true);
}

/** A member of etcd that is destroyed before it has left still counts towards the quorum. Without the keys, others see to that. */
export function etcdMembership(review: Review): Step | undefined {
  if (seatOf(review)) return undefined;
  if (isOutOfEtcd(review)) return withdrawHold(review.context, "EtcdMember");
  const { context, from, disruption } = review;
  const member = presentNode(context)?.controlPlane ?? systemOf(from)?.node?.controlPlane;
  const { sawEtcdHook, startedAt, sentAt } = disruption;
  // A Node that is deleted takes its hook with it, unless that was this disruption's own doing.
  const liftedOnNode = presentNode(context) !== undefined || (startedAt ?? sentAt) !== undefined;
  const left = sawEtcdHook === "Host" || (sawEtcdHook === "Node" && liftedOnNode);
  if (!member || !destroysData(disruption.operation) || left) return withdrawHold(context, "EtcdMember");
  const message = `${describeDisruption(review)} Its Node is labelled as control plane or etcd, so remove it from etcd first. A tool says that it has by lifting the hook ${etcdHook}.`;
  return awaitApproval(context, "Draining", { reason: "EtcdMember", message });
}
