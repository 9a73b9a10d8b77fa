import type { Fault, Result } from "@hostwright/errors";
import type { TObject } from "typebox";
import type { Mark } from "../mark.ts";
import type { FirewallRule, ObjectKind, ObjectSpecs } from "../schema/cloud-objects.ts";
import type { Problem } from "./provider.ts";
import type { Address } from "./server.ts";

/** A name in a provider's block that may be that of an object in the inventory. */
export interface Use {
  readonly kind: ObjectKind;
  readonly name: string;
  /** It starts inside the block. */
  readonly path: Problem["path"];
}

/** The provider's ids of the inventory's objects that a block names. A name that is here means this id and no other. */
export type ObjectIds = { readonly [Kind in ObjectKind]?: Readonly<Record<string, string>> };

/** One range of one firewall rule. */
export interface Rule {
  readonly direction: "in" | "out";
  /** One of the schema's, or the vendor's word for a rule that the inventory could not write. */
  readonly protocol: FirewallRule["protocol"] | (string & {});
  /** For tcp and udp: "22" or "1024-5000", and "1-65535" for all. */
  readonly port?: string;
  /** A range, or the vendor's word for another kind of peer. */
  readonly cidr: string;
  /** It is not compared. */
  readonly description?: string;
}

/** A host's server, as a balancer is to reach it. */
export interface Target {
  readonly host: string;
  /** Set if the server is at the balancer's own provider. Any other is reached by one of its addresses. */
  readonly serverId?: string;
  readonly addresses: readonly Address[];
}

/** A target that a balancer has, by its server or by its address. Other kinds, such as selectors, are `usedBy`. */
export interface SeenTarget {
  readonly serverId?: string;
  readonly address?: string;
  /** The target itself carries our sign, where the vendor has room for one. */
  readonly ours?: boolean;
  /** Some port lacks it, or reaches it another way than the block asks. Adding it again mends that. */
  readonly incomplete?: boolean;
  /** The worst of its ports. */
  readonly health: "healthy" | "unhealthy" | "unknown";
}

/** Something that would break, or be detached, if the object were deleted. */
export interface ObjectUser {
  /** Such as "server 42". */
  readonly what: string;
  readonly serverId?: string;
}

/** A network, firewall, placement group or load balancer as the provider last showed it. */
export interface CloudObject<Details = unknown> {
  readonly id: string;
  readonly name: string;
  /** Its `host` is the object's name in the inventory. */
  readonly mark?: Mark;
  /** A `failed` object is still updated and deleted. Nothing is sent for one that is `busy` or `deleting`. */
  readonly state: "settled" | "busy" | "failed" | "deleting";
  readonly fault?: Fault;
  /** Why it must not be deleted. Hostwright reports this and never lifts it. */
  readonly protection?: string;
  /** Which other tool owns it, such as "the cloud controller". Then it is never adopted. */
  readonly ownedBy?: string;
  /** Complete in a read by id. A listing may leave some out, except of a placement group. */
  readonly usedBy: readonly ObjectUser[];
  /** Of a firewall. Rules that only say that all outgoing traffic passes are left out, if there is no other `out` rule. */
  readonly rules?: readonly Rule[];
  /** These three are a balancer's. */
  readonly addresses?: readonly Address[];
  readonly ports?: readonly number[];
  readonly targets?: readonly SeenTarget[];
  /** Plain data for the provider's own functions. */
  readonly details: Details;
}

/** The types that a provider fills in for one kind. */
export interface ObjectShape {
  readonly kind: ObjectKind;
  readonly block: object;
  readonly details: unknown;
}

/** An object of the inventory as its provider sees it. */
export interface ObjectSubject<S extends ObjectShape = ObjectShape> {
  readonly name: string;
  readonly fleet: string;
  readonly spec: ObjectSpecs[S["kind"]];
  /** Empty if the spec has none. */
  readonly block: S["block"];
  readonly ids: ObjectIds;
  /** It was not made by Hostwright, so whatever the spec does not mention stays as it is. */
  readonly adopted: boolean;
}

/** A difference that a provider finds. `drift` is reported and never acted on. */
export interface ObjectChange {
  readonly field: string;
  readonly from: unknown;
  readonly to: unknown;
  readonly effect: "inPlace" | "drift";
}

/** One thing that is left to do to an object. Core compares rules and targets, and says which ports are surplus. */
export type Edit =
  | { readonly kind: "change"; readonly change: ObjectChange }
  | { readonly kind: "openRule" | "closeRule"; readonly rule: Rule }
  | { readonly kind: "closePort"; readonly port: number }
  | { readonly kind: "addTarget"; readonly target: Target }
  | { readonly kind: "removeTarget"; readonly target: SeenTarget };

/** What a provider declares for one kind. Every function is pure. */
export interface ObjectProvider<S extends ObjectShape = ObjectShape> {
  /** The block that is named after the provider's type, if there is one. It sets no `default`. */
  readonly schema?: TObject;
  /** At rest it is listed with every nth listing of the servers, to pay for reading its parts now and then. Default 1. */
  readonly listedEvery?: number;
  /** What the schemas cannot say. Paths start at the spec. */
  check?(spec: ObjectSpecs[S["kind"]], block: S["block"]): Problem[];
  /** The fields of the spec or the block for which another value is always `drift`. An offline plan goes by this. */
  readonly fixed?: readonly string[];
  /** The objects that have to exist before this one, and to outlast it. */
  uses?(block: S["block"]): Use[];
  /**
   * What is missing or different, such as a subnet or a port's health check. Nothing uses a new object until only
   * `drift` is left. A change that would lose a balancer's address, or take a range from under a server, is `drift`.
   */
  diff(subject: ObjectSubject<S>, object: CloudObject<S["details"]>): ObjectChange[];
}

export interface ObjectTask<S extends ObjectShape = ObjectShape> {
  readonly subject: ObjectSubject<S>;
  /** The mark that the object should carry once this task is done. */
  readonly mark: Mark;
}

export interface ExistingObjectTask<S extends ObjectShape = ObjectShape> extends ObjectTask<S> {
  readonly object: CloudObject<S["details"]>;
}

export type ObjectOutcome =
  /** The object is read by id afterwards. A create gives that id. */
  | { readonly kind: "accepted"; readonly id?: string }
  /** An expected obstacle, such as a lock. Nothing changed, and it is no error. */
  | { readonly kind: "waiting"; readonly message: string; readonly retryMs: number }
  | { readonly kind: "failed"; readonly fault: Fault };

/** The calls for one kind. No method retries, sleeps or rejects, and each is safe to repeat except `create`. */
export interface ObjectSession<S extends ObjectShape = ObjectShape> {
  /** Every object of the kind, marked or not, in one request at rest. A listing that may be short is a fault. */
  list(): Promise<Result<CloudObject<S["details"]>[]>>;
  /** Undefined only if the vendor itself says that there is no such object. */
  read(id: string): Promise<Result<CloudObject<S["details"]> | undefined>>;
  /** Sends one request, with the mark in it, and not after the deadline. `update` adds whatever that cannot carry. */
  create(task: ObjectTask<S> & { readonly deadline: number }): Promise<ObjectOutcome>;
  /** Puts `task.mark` in place of the present one, and keeps other people's labels. A placement group needs none. */
  mark?(task: ExistingObjectTask<S>): Promise<ObjectOutcome>;
  /** Makes at least the first edit, or takes a step towards it. It is called again while any is left. */
  update?(task: ExistingObjectTask<S>, edits: readonly Edit[]): Promise<ObjectOutcome>;
  /** Takes the next step of a delete, with the marked part last. It is called again until the object is gone. */
  delete(task: ExistingObjectTask<S>): Promise<ObjectOutcome>;
  /** Removes the parts that outlived an object which somebody else deleted, once it is to be gone for good. */
  sweep?(task: ObjectTask<S>): Promise<ObjectOutcome>;
  /** The fields of the spec and the block that describe an object, for `import`. Core adds rules and targets. */
  describe?(object: CloudObject<S["details"]>): Promise<Result<{ readonly spec: object; readonly block?: S["block"] }>>;
}

export type ObjectProviders = { readonly [Kind in ObjectKind]?: ObjectProvider };
export type ObjectSessions = { readonly [Kind in ObjectKind]?: ObjectSession };
