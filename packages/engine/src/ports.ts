import type {
  Clock,
  Cluster,
  HistoryItem,
  HostCluster,
  HostEvent,
  Leases,
  Providers,
  ReadinessCheck,
  Ref,
  Secret,
  Secrets,
  Store,
  Transition,
  Transport,
} from "@hostwright/core";
import type { Fault, Result } from "@hostwright/errors";

/** What the engine tells of its work, for logs and metrics. */
export type Report =
  | { readonly kind: "event"; readonly about: Ref; readonly event: HostEvent }
  /** A host, pool, provider or cluster has another reason for its state than before. */
  | {
      readonly kind: "state";
      readonly about: Ref;
      /** It needs a person, and neither an event nor its account's state has said so. */
      readonly alarming: boolean;
      readonly was?: string;
      readonly reason: string;
      readonly message: string;
    }
  /** A host has passed from one state into another. */
  | { readonly kind: "transition"; readonly about: Ref; readonly transition: Transition }
  /** These entries have been stored. */
  | { readonly kind: "history"; readonly items: readonly HistoryItem[] }
  | { readonly kind: "request"; readonly provider: string; readonly write: boolean }
  /** The vendor is down or throttles, or, without a fault, has begun to answer. */
  | { readonly kind: "reply"; readonly provider: string; readonly fault?: Fault }
  | { readonly kind: "action"; readonly provider: string; readonly action: string; readonly outcome: string }
  /** A fault in Hostwright or in a provider's code. */
  | { readonly kind: "defect"; readonly about: Ref; readonly error: unknown };

/** All that the engine is handed. It reads no environment and names no provider. */
export interface Ports {
  readonly providers: Providers;
  readonly store: Store;
  readonly secrets: Secrets;
  readonly leases: Leases;
  readonly clock: Clock;
  /** At least 16 random hex digits. */
  readonly entropy: () => string;
  /** @param secret Undefined for the cluster that the manager runs in. */
  readonly openCluster?: (cluster: HostCluster, secret: Secret | undefined) => Promise<Result<Cluster>>;
  /** Makes a pool's readiness check against one address. Gives why it failed, or nothing if it passed. */
  readonly probe?: (address: string, check: ReadinessCheck) => Promise<string | undefined>;
  /** How long the history is kept. Default 90 days. */
  readonly historyMs?: number;
  readonly report?: (report: Report) => void;
  /** Stands in for the network, in tests and simulations. */
  readonly transport?: Transport;
  /** Decide and read, but write nothing outside the store, which is then a scratch copy. For `plan`. */
  readonly dryRun?: boolean;
}
