import type { Taint } from "@hostwright/core";
import type { KubeObject } from "@hostwright/kube-watch";

export type Texts = Readonly<Record<string, string>>;

export interface Node {
  readonly metadata: KubeObject["metadata"] & {
    readonly uid: string;
    readonly labels?: Texts;
    readonly annotations?: Texts;
  };
  readonly spec?: {
    readonly providerID?: string;
    readonly unschedulable?: boolean;
    readonly taints?: readonly Taint[];
  };
  readonly status?: {
    readonly conditions?: readonly Condition[];
    readonly nodeInfo?: { readonly bootID?: string; readonly machineID?: string; readonly kubeletVersion?: string };
    readonly volumesAttached?: readonly { readonly name: string }[];
  };
}

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly message?: string;
}

/** A JSON merge patch: `null` removes a key. */
export interface NodePatch {
  readonly metadata?: Readonly<Partial<Record<"labels" | "annotations", Readonly<Record<string, string | null>>>>>;
  readonly spec?: Node["spec"];
}

export const nodesPath = "/api/v1/nodes";

export function nodePath(name: string): string {
  return `${nodesPath}/${encodeURIComponent(name)}`;
}

export function readiness(node: Node): Condition | undefined {
  return node.status?.conditions?.find(({ type }) => type === "Ready");
}
