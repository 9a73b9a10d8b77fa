import type { Host, HostPool, SourceStatus } from "@hostwright/core";
import type { Overview } from "@hostwright/engine";

/** What the metrics and the web page read of an engine. */
export type FleetOverview = Pick<Overview, "host" | "hosts" | "others" | "accounts" | "storeProblem">;

export interface WaitingCertificate {
  readonly cluster: string;
  readonly name: string;
  readonly nodeName?: string;
  readonly reason: string;
  readonly since: number;
}

export interface Certificates {
  waiting(): readonly WaitingCertificate[];
  /** Returns a function that unsubscribes. */
  onVerdict(listener: (decided: { readonly cluster: string; readonly verdict: string }) => void): () => void;
}

/** Undefined where no source is followed, or none has been read yet. */
export type SourceReader = () => SourceStatus | undefined | Promise<SourceStatus | undefined>;

export function providerOf({ spec, status }: Host): string {
  return status?.record?.bound?.provider ?? spec.provider;
}

export function wantedReplicas({ spec, status }: HostPool): number {
  return spec.replicas ?? status?.assumedReplicas ?? status?.replicas ?? 0;
}
