import { decodeAddresses } from "../addresses/ranges.ts";
import type { ClockStep } from "../contract/clock.ts";
import type { NodeFacts, NodeObservation } from "../contract/cluster.ts";
import type { Assessment, Content } from "../contract/provider.ts";
import type { Gone, Hardware, Server } from "../contract/server.ts";
import type { PermitAnswer } from "../disruption/budget.ts";
import type { ControlPlaneView } from "../kubeadm/view.ts";
import type { Mark } from "../mark.ts";
import type { Host } from "../resources.ts";
import type { SecretReader, Supplies } from "./boot-data.ts";
import type { AccountSight, AccountView } from "./observe.ts";
import type { HostRecord } from "./record.ts";
import type { Action, CheckKind } from "./step.ts";
import type { Fleet, Wanted } from "./wanted.ts";

/** What only the whole fleet can allow. */
export interface Grants {
  /** The guard's answer, once it has been asked. */
  readonly permit?: PermitAnswer;
  /** Whether this host is, or may become, one of the provider's `maxInFlight`. */
  readonly slot: boolean;
  /** Whether no other host has the provider's turn for a service. */
  readonly serviceTurn?: boolean;
  /** Whether its pool lets it go down now. A turn that it got while it did not serve ends once it does. */
  readonly poolTurn: boolean | "whileOut";
  /** Whether its cluster has found room for it as it serves now, and not only for an earlier outage. */
  readonly clusterRoom: boolean;
  /** Removed objects wait until removals have stopped, and are let go if the namespace or a CRD is going. */
  readonly removal: "settling" | "proceed" | "retain";
}

export interface IdentityConflict {
  readonly message: string;
  /** The two hosts have one way to their machines, such as a BMC, so a request for one may reach the other. */
  readonly sharedAccess: boolean;
}

/** When each check last passed, and for what. It is kept in memory, so a new manager checks again. */
export type Checks = Readonly<Partial<Record<CheckKind, PassedCheck>>>;

interface PassedCheck {
  readonly key: string;
  readonly at: number;
  /** How often in a row it had passed for this key before. */
  readonly repeats?: number;
}

/** Everything that one decision about one host depends on. */
export interface HostInput {
  readonly host: Host;
  readonly record: HostRecord;
  readonly fleet: Fleet;
  readonly account: AccountSight;
  readonly secrets: SecretReader;
  readonly findNode: (cluster: string, name: string, providerID: string | undefined) => NodeObservation;
  /** Gives nothing for a cluster without `kubeadm`. */
  readonly findControlPlane?: (cluster: string) => ControlPlaneView | undefined;
  /** What this Host shares with another, such as a MAC address. */
  readonly identityConflict?: IdentityConflict;
  /** Another Host names this one as its `previousName`, or another Host or a pool adopts its server. */
  readonly superseded: boolean;
  readonly grants: Grants;
  /** Until when each placement is taken to be out of stock. */
  readonly soldOut: ReadonlyMap<string, number>;
  /** What the last action said to wait for. It delays only another of its kind. */
  readonly obstacle?: { readonly action: Action["kind"]; readonly message: string; readonly until: number };
  readonly checks: Checks;
  /** This manager has seen the record agree with the mark, so the record is no stale backup. */
  readonly confirmed: boolean;
  readonly atomicApply: boolean;
  /** When this manager took over, where its predecessor may have run on another machine, by another clock. */
  readonly tookOverAt?: number;
  readonly now: number;
  readonly clockStep?: ClockStep;
  /** At least 16 hex digits, new for each decision. */
  readonly entropy: string;
}

/** The host's server, and what is on it. */
export interface Found extends Pick<Assessment, "firmware" | "unserviced" | "stamp" | "vacant"> {
  readonly server: Server;
  readonly readAt: number;
  readonly content: Content;
  /** Set if it is this host's mark. */
  readonly mark?: Mark;
  readonly aside?: string;
  readonly nameSuffices?: boolean;
  readonly hardware?: Hardware;
}

/** A `foreign` Node has the host's name and is not the host's. */
export type NodeSight = NodeObservation | { readonly kind: "foreign"; readonly node: NodeFacts };

/** The input, once the host's server is known to be present or absent. */
export interface HostContext extends HostInput {
  readonly wanted: Wanted;
  readonly supplies: Supplies;
  readonly secretsDigest: string;
  readonly view: AccountView;
  readonly found?: Found;
  /** What the provider said of a server that is gone. */
  readonly gone?: Gone;
  /** In the cluster that the spec names. */
  readonly node: NodeSight;
}

export type ServerContext = HostContext & { readonly found: Found };

/** The addresses that the provider does not report. */
export function declaredAddresses({ wanted, record }: HostContext): string[] {
  return [...(wanted.spec.addresses ?? []), ...decodeAddresses(record.addresses)];
}

export function hasServer(context: HostContext): context is ServerContext {
  return context.found !== undefined;
}

/** Whether the provider vouches that the machine's disks were given up already. */
export function isEmptied({ content }: Found): boolean {
  return content === "dirty" || content === "clean";
}
