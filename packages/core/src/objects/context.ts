import type { Summary } from "../conditions.ts";
import type { ClockStep } from "../contract/clock.ts";
import type { CloudObject, Edit, ObjectProvider, ObjectSubject } from "../contract/cloud-object.ts";
import type { CloudProvider } from "../contract/provider.ts";
import type { ClearedDeletion } from "../disruption/objects.ts";
import type { Happening } from "../history/item.ts";
import type { Grants } from "../host/context.ts";
import type { AccountSight, AccountView, Unknown } from "../host/observe.ts";
import type { HostEvent } from "../host/step.ts";
import type { Fleet } from "../host/wanted.ts";
import type { Mark } from "../mark.ts";
import type { Reason } from "../reasons.ts";
import type { Host, HostProvider, ObjectResource, Resource } from "../resources.ts";
import type { ObjectRecord } from "./record.ts";

/** One kind's newest complete listing, with what reads by id have shown since. */
export type ObjectSight = Unknown | { readonly kind: "known"; readonly view: AccountView<CloudObject> };

/** Everything that one decision about one network, firewall, placement group or load balancer depends on. */
export interface ObjectInput {
  readonly resource: ObjectResource;
  readonly record: ObjectRecord;
  readonly fleet: Fleet;
  readonly servers: AccountSight;
  readonly objects: ObjectSight;
  /** What in the store names it. */
  readonly users: readonly Resource[];
  /** For a load balancer: the Hosts that it selects or has as targets, with their newest statuses. */
  readonly hosts: readonly Host[];
  readonly removal: Grants["removal"];
  /** What the last action said to wait for. */
  readonly obstacle?: { readonly message: string; readonly until: number };
  /** A digest of the provider's secret, so that a changed one is tried at once. */
  readonly credential?: string;
  readonly atomicApply: boolean;
  readonly tookOverAt?: number;
  readonly now: number;
  readonly clockStep?: ClockStep;
  readonly entropy: string;
}

export interface WantedObject {
  readonly hostProvider: HostProvider;
  readonly provider: CloudProvider;
  readonly kindProvider: ObjectProvider;
  readonly subject: ObjectSubject;
  /** It is to go at the provider too. */
  readonly removing: boolean;
  /** What is wrong with its spec. Nothing follows such a spec. */
  readonly problem?: string;
}

/** The input, once the object is known to be present or absent. */
export interface ObjectContext extends ObjectInput {
  readonly wanted: WantedObject;
  readonly serverView: AccountView;
  readonly listedAt: number;
  readonly found?: { readonly object: CloudObject; readonly readAt: number };
}

export type FoundContext = ObjectContext & Required<Pick<ObjectContext, "found">>;

export type ObjectAction =
  | { readonly kind: "finalizer"; readonly present: boolean }
  | { readonly kind: "clearRequests"; readonly annotations: readonly string[] }
  /** A placement group takes itself out of the store. */
  | { readonly kind: "remove" }
  | { readonly kind: "read"; readonly id: string }
  | { readonly kind: "create"; readonly mark: Mark; readonly deadline: number }
  | { readonly kind: "mark"; readonly mark: Mark }
  | { readonly kind: "sweep"; readonly mark: Mark }
  | { readonly kind: "update"; readonly mark: Mark; readonly edits: readonly Edit[] }
  | ClearedDeletion;

export interface ObjectAttempt {
  readonly action: ObjectAction;
  /** It is stored before the action begins. */
  readonly before?: Partial<ObjectRecord>;
  /** Its entry in the history has to be stored before the action begins. */
  readonly happening?: Happening;
  /** Names the request and what it was sent against, so that one without effect is noticed. */
  readonly key?: string;
  /** It does not wait for the back-off of a request that is not urgent. */
  readonly urgent?: boolean;
  /** It only makes the object safer, so it goes on while that is paused. */
  readonly despitePause?: boolean;
}

export interface ObjectWait {
  readonly summary: Summary;
  readonly attempt?: ObjectAttempt;
  readonly until?: number;
  readonly listingAt?: number;
  /** Only what other objects do can move it on. */
  readonly waitsForOthers?: boolean;
  /** It waits for the approval of the record's hold. */
  readonly held?: boolean;
}

/** A note changes the record, after which the object is decided again. */
export type ObjectStep =
  | { readonly kind: "note"; readonly patch: Partial<ObjectRecord>; readonly event?: HostEvent }
  | ({ readonly kind: "end" } & ObjectWait);

export function note(patch: Partial<ObjectRecord>, event?: HostEvent): ObjectStep {
  return { kind: "note", patch, event };
}

export function end(
  severity: Summary["severity"],
  reason: Reason,
  message: string,
  more?: Omit<ObjectWait, "summary">,
): ObjectStep {
  return { kind: "end", summary: { severity, reason, message }, ...more };
}

const nouns = {
  HostNetwork: "network",
  HostFirewall: "firewall",
  HostPlacementGroup: "placement group",
  HostLoadBalancer: "load balancer",
} as const;

export function nounOf({ kind }: Pick<ObjectResource, "kind">): string {
  return nouns[kind];
}

/** Such as "Network 7". */
export function titleOf({ resource, found }: FoundContext): string {
  return `${nounOf(resource).replace(/^./, (letter) => letter.toUpperCase())} ${found.object.id}`;
}

/** A command for this object, as a message shows it. */
export function command({ resource }: ObjectInput, verb: string): string {
  return `\`hostwright ${verb} ${resource.kind.slice("Host".length).toLowerCase()}/${resource.metadata.name}\``;
}
