import type { Fence } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import type { KubeApi } from "@hostwright/kube-watch";
import { namespacePath } from "../paths.ts";
import { failed, isMissing } from "./failure.ts";
import type { Texts } from "./node.ts";

interface Owner {
  readonly kind: string;
  readonly uid: string;
  readonly controller?: boolean;
}

interface Toleration {
  readonly key?: string;
  readonly operator?: string;
  readonly value?: string;
  readonly effect?: string;
}

export interface Pod {
  readonly metadata: {
    readonly name: string;
    readonly namespace: string;
    readonly uid: string;
    readonly annotations?: Texts;
    readonly ownerReferences?: readonly Owner[];
    /** When its grace period ends. */
    readonly deletionTimestamp?: string;
  };
  readonly spec: {
    readonly priorityClassName?: string;
    readonly tolerations?: readonly Toleration[];
    readonly volumes?: readonly {
      readonly name: string;
      readonly persistentVolumeClaim?: { readonly claimName: string };
      readonly ephemeral?: object;
    }[];
  };
  readonly status?: { readonly phase?: string };
}

/** A pod that `stays` keeps its volumes; those of a `finished` one detach by themselves. */
export type Fate = "goes" | "stays" | "finished";

export function controllerOf({ metadata }: Pod): Owner | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}

export function toleratesCordon({ spec }: Pod): boolean {
  return (spec.tolerations ?? []).some(
    ({ key, operator, value, effect }) =>
      (!effect || effect === "NoSchedule") &&
      (!key || key === "node.kubernetes.io/unschedulable") &&
      (operator === "Exists" || !value),
  );
}

/** The Node's other pods may need it, for their network or their volumes, until they have ended. */
export function isNodeCritical({ spec }: Pod): boolean {
  return spec.priorityClassName === "system-node-critical";
}

export function fateOf(pod: Pod, nodeUnreachable: boolean, now: number): Fate {
  const { metadata, status } = pod;
  const { annotations, deletionTimestamp } = metadata;
  if (status?.phase === "Succeeded" || status?.phase === "Failed") return "finished";
  if (annotations?.["kubernetes.io/config.mirror"] !== undefined) return "stays";
  if (controllerOf(pod)?.kind === "DaemonSet") return "stays";
  if (!deletionTimestamp) return "goes";
  // Only the kubelet can confirm that a pod has ended.
  return nodeUnreachable && now >= Date.parse(deletionTimestamp) ? "stays" : "goes";
}

export function podName({ metadata }: Pod): string {
  return `${metadata.namespace}/${metadata.name}`;
}

/** Gives what holds the pod, or nothing when it is on its way out. A dry run only asks whether it could go. */
export async function evict(
  api: KubeApi,
  pod: Pod,
  dryRun = false,
  fence?: Fence,
): Promise<Result<string | undefined>> {
  const { name, namespace, uid } = pod.metadata;
  const result = await api.request({
    method: "POST",
    fence,
    path: `${namespacePath(namespace)}/pods/${encodeURIComponent(name)}/eviction`,
    body: {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { name, namespace },
      // A StatefulSet's next pod has the same name, on another Node.
      deleteOptions: { preconditions: { uid }, ...(dryRun && { dryRun: ["All"] }) },
    },
  });
  if (result.kind === "ok" || isMissing(result)) return ok(undefined);
  if (result.kind === "unanswered") return failed(`evict pod ${podName(pod)}`, result);
  const causes = result.details?.causes ?? [];
  if (result.status === 409 || causes.some(({ reason }) => reason === "NamespaceTerminating")) return ok(undefined);
  // The rest of the server's sentence counts healthy pods, and would change the message from round to round.
  const budgetCause = causes.find(({ reason }) => reason === "DisruptionBudget");
  const budget = /budget (\S+)/.exec(budgetCause?.message ?? "")?.[1];
  if (budget) return ok(`is held by disruption budget ${namespace}/${budget}`);
  // Overlapping budgets and webhooks refuse for this pod's sake, with all sorts of statuses.
  if (/disruption ?budget|admission webhook/i.test(result.message)) return ok(`cannot be evicted: ${result.message}`);
  return failed(`evict pod ${podName(pod)}`, result);
}
