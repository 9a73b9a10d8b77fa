import { group } from "@hostwright/core";
import type { KubeObject } from "@hostwright/kube-watch";

export interface Lease extends KubeObject {
  readonly metadata: KubeObject["metadata"] & {
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  readonly spec?: {
    readonly holderIdentity?: string;
    readonly leaseDurationSeconds?: number;
    readonly acquireTime?: string;
    readonly renewTime?: string;
    readonly leaseTransitions?: number;
  };
}

export const leaseLabel = `${group}/lease`;
/** On a replica's own Lease: the names that it competes for, with commas between. */
export const wantsAnnotation = `${group}/wants`;
export const objectPrefix = "hostwright-";
/** Each replica renews a Lease of its own, so that the others know it is there while it holds nothing. */
export const replicaPrefix = "replica-";

export interface Claim {
  /** Empty to set it free. */
  readonly holder: string;
  readonly durationMs: number;
  readonly now: number;
  readonly wants?: string;
}

/** The times in it are for people. Replicas compare none of them, since their clocks may differ. */
export function claimed(name: string, lease: Lease | undefined, { holder, durationMs, now, wants }: Claim): Lease {
  const time = new Date(now).toISOString().replace("Z", "000Z");
  const before = lease?.spec;
  const same = before?.holderIdentity === holder;
  return {
    metadata: {
      ...lease?.metadata,
      name: objectPrefix + name,
      labels: { ...lease?.metadata.labels, [leaseLabel]: "true" },
      annotations: wants === undefined ? lease?.metadata.annotations : { [wantsAnnotation]: wants },
    },
    spec: {
      holderIdentity: holder,
      leaseDurationSeconds: Math.ceil(durationMs / 1000),
      acquireTime: same ? before.acquireTime : time,
      renewTime: time,
      leaseTransitions: (before?.leaseTransitions ?? 0) + (before && holder && !same ? 1 : 0),
    },
  };
}
