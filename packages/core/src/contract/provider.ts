import type { Fault, Result } from "@hostwright/errors";
import type { TObject } from "typebox";
import type { Mark } from "../mark.ts";
import type { HostSpec } from "../schema/host.ts";
import type { ObjectIds, ObjectProviders, Use } from "./cloud-object.ts";
import type { Secret } from "./secrets.ts";
import type { FirmwareVersion, Hardware, Server } from "./server.ts";
import type { CloudSession, Connection, PhysicalSession, Shape } from "./session.ts";

/** A Host as its provider sees it. For a pool's member, the template is already merged in. */
export interface Subject<S extends Shape = Shape> {
  readonly name: string;
  /** The name of the server and of its Node. */
  readonly hostname: string;
  readonly fleet: string;
  readonly spec: S["spec"];
  readonly common: HostSpec;
  readonly ids?: ObjectIds;
}

/** What changing a field of a running host takes. */
export type Effect =
  | "inPlace"
  /** Done by `update` too, after a drain, and only where the host allows replacement. */
  | "reboot"
  /** Done to a physical machine by the goal `service`, after a drain. Its system restarts, and its disks stay. */
  | "service"
  /** An install-time field: the same server is installed anew. */
  | "rebuild"
  /** An install-time field: a cloud server is deleted and created anew. */
  | "replace"
  /** Says which machine this is, and cannot change once bound. */
  | "identity"
  /** Read when needed; changing it does nothing to a running host. */
  | "none";

/** A difference between a Host and its running server. */
export interface Change {
  readonly field: string;
  readonly from: unknown;
  readonly to: unknown;
  /** `drift` is reported and never acted on, such as an image name that now resolves to another id. */
  readonly effect: "inPlace" | "reboot" | "service" | "drift";
  /** For `service`: equal on every machine that is to get the same, so that a failure on one stops the others. */
  readonly key?: string;
}

export interface Problem {
  /** From the object that was checked down to the offending field. */
  readonly path: readonly (string | number)[];
  readonly message: string;
}

export interface SecretIdentity {
  /** Equal for two hosts that share the thing. It stays in memory and is never shown. */
  readonly key: string;
  /** The thing, in words that reveal nothing of the secret, such as "the same BMC". */
  readonly what: string;
}

export interface Machine<S extends Shape = Shape> {
  readonly host: Subject<S>;
  readonly server: Server<S["details"]>;
  readonly memory: S["memory"] | undefined;
  /** A salted digest of the secrets that `secretsOf` names. Keep it to notice when they are rotated. */
  readonly secretsDigest: string;
  /** When a person last asked for a retry. */
  readonly retriedAt?: number;
}

/** Apart from `connect`, every function here is pure. */
interface CommonProvider<S extends Shape> {
  /** The value of `type` in a HostProvider, and the name of the block in a Host. */
  readonly type: string;
  readonly title: string;
  /** The Host's block. It sets no `default`, so that a spec stays as it was written. */
  readonly schema: TObject;
  readonly settingsSchema?: TObject;
  /** Every field of the block. */
  readonly fields: { readonly [Field in keyof S["spec"]]-?: Effect };
  /** Fields that an earlier release hashed as `rebuild`, so that a mark from then still matches. */
  readonly formerInstallFields?: readonly string[];
  /** What changed user data or network data takes. */
  readonly bootDataEffect: "rebuild" | "replace";
  /** The keys of the provider's secret. */
  readonly secretKeys: readonly { readonly key: string; readonly required: boolean; readonly description: string }[];
  /** The least valid block, for `init`. */
  readonly example: S["spec"];
  /** True where a listing shows every finished write at once, so that a new one is as good as a read by id. */
  readonly consistentListing: boolean;
  /** Requests an hour for each bucket, where the vendor publishes limits and sends no headers. */
  readonly hourlyLimits?: Readonly<Record<string, number>>;
  /** The pause after a failed login, kept across restarts, where failed logins are punished. */
  readonly lockoutMs?: number;
  /** One spelling for values that have several, such as MAC addresses. */
  normalize?(spec: S["spec"]): S["spec"];
  /**
   * The block with every install-time field that says only its default left out, and with lists whose order means
   * nothing sorted. Two blocks that give the same server have the same canonical form.
   */
  canonical?(spec: S["spec"]): S["spec"];
  /** The install-time fields that take a name or an id. The session's `aliases` gives the other spelling. */
  readonly referenceFields?: readonly string[];
  /** What goes with this server when it is deleted, in words, such as "its 7 backups". For `plan`. */
  lostWith?(server: Server<S["details"]>): string[];
  /** What the schema cannot say. Paths start inside the block. For a pool, `spec` holds only the template's fields. */
  check?(spec: Partial<S["spec"]>, use: { readonly installs: boolean; readonly common: HostSpec }): Problem[];
  /** Values that no two hosts may share, such as "MAC address aa:…". Paths start inside the block. */
  identities?(spec: S["spec"]): { readonly path: Problem["path"]; readonly value: string }[];
  /** What no two hosts may share although only their secrets tell, such as a BMC. */
  secretIdentities?(spec: S["spec"], secrets: Readonly<Record<string, Secret>>): SecretIdentity[];
  /** The names of the secrets that this block refers to. */
  secretsOf?(spec: S["spec"]): string[];
  /** This host's part of such a secret, where several share it. A change to the rest is then no change to this host. */
  ownPartOf?(spec: S["spec"], secret: Secret): Secret;
  /** How a settled server differs from its Host, beyond power, the mark and the hash of the install-time fields. */
  diff(machine: Machine<S>): Change[];
  /** What identifies the credential, where that is less than the whole secret. Accounts are keyed by its digest. */
  credentialOf?(secret: Secret): string;
}

export interface CloudProvider<S extends Shape = Shape> extends CommonProvider<S> {
  readonly kind: "cloud";
  /** The field that a pool's `spread.locations` sets. */
  readonly locationField: string;
  /** A key for each choice of type and place, the first choice first, such as "cx23 in fsn1". */
  placements(spec: S["spec"]): string[];
  /** How long a create, a delete and a change of power usually take. Polling follows it. */
  readonly usualMs: { readonly create: number; readonly delete: number; readonly power: number };
  /** The kinds of object that it can make beside servers. */
  readonly objects?: ObjectProviders;
  /** The networks, firewalls and placement groups that a Host's block names. */
  uses?(spec: S["spec"]): Use[];
  /** For a pool's `spread.hosts`: the field of the block that names a placement group, and how many servers fit in one. */
  readonly placementGroups?: { readonly field: string; readonly size: number };
  /** Makes no request. It fails only on a secret that cannot be used. */
  connect(connection: Connection<S["settings"]>): Promise<Result<CloudSession<S>>>;
}

export type Content =
  /** It could hold anybody's data. */
  | "unknown"
  /** A wipe or an install has begun, or has failed. */
  | "dirty"
  /** A wipe has finished and nothing was written since. */
  | "clean"
  /** An install has finished, or a running system was adopted. */
  | "installed";

export interface Assessment {
  readonly content: Content;
  /** For a vendor without labels: the mark as far as the server's name and the memory tell. */
  readonly mark?: Mark;
  /** The mark's `aside`, which the vendor keeps even where nothing else of the mark is left. */
  readonly aside?: string;
  /** The token of the last wipe or install, where the vendor keeps that apart from the mark. A release removes it. */
  readonly stamp?: string;
  /** The system that the Host asks for cannot keep a mark on its disk, so the server's name is all there can be. */
  readonly nameSuffices?: boolean;
  /** The vendor says that this unmarked machine runs no system, though nothing vouches for its disks. */
  readonly vacant?: boolean;
  readonly hardware?: Hardware;
  readonly firmware?: readonly FirmwareVersion[];
  /** What a service could mend and no edit has asked for, such as a version that it was adopted with. */
  readonly unserviced?: readonly Change[];
}

export type Goal =
  /** Reach the machine and read its power state, and its mark if that is on its disk. It changes nothing. */
  | "verify"
  /** Read the hardware. It may reboot the machine, and never writes to a disk. */
  | "inspect"
  /** Bring the machine into service as it is: no reboot, no wipe, no install. */
  | "adopt"
  /** From anything but `installed` to `installed`, wiping first where the provider must. */
  | "install"
  /** From anything to `clean`. */
  | "wipe"
  /** After a wipe: power off and unmark. Done when the mark, or the server, is gone. */
  | "release"
  /** After wipes that kept failing: power off and unmark with the disks as they are. */
  | "abandon";

/** Asked only of a provider that has fields whose effect is `service`. A clean machine gets those from a `wipe`. */
export type ServiceGoal =
  /** Wait out a service, read what the machine has now, and note the result. It restarts nothing. */
  | "survey"
  /** Begin the changes that `diff` lists as `service` on a running machine. */
  | "service";

export interface Pursuit<S extends Shape = Shape, G = Goal> extends Machine<S> {
  readonly goal: G;
  /** Its token names this attempt. A step that writes to disks stamps it first, if the vendor has room for it. */
  readonly mark: Mark;
  readonly startedAt: number;
  readonly now: number;
  /** Whether the host's Node is Ready, for images that offer no other sign of life. */
  readonly nodeReady: boolean;
}

export type Move<Step = unknown> =
  | { readonly kind: "done" }
  | {
      readonly kind: "wait";
      /** In the provider's own words where it has any. Keep it steady: each change is written to the status. */
      readonly message: string;
      /** When to ask again. */
      readonly pollMs: number;
      /** Whether the answer will come from a listing, or only time has to pass. */
      readonly on: "listing" | "time";
    }
  | {
      readonly kind: "step";
      readonly step: Step;
      /** Such as "deploying". It is shown while the step is under way. */
      readonly summary: string;
      /** It resets, wipes or installs. The engine reads the server afresh first. */
      readonly destructive: boolean;
      /** The step recovers from this failure, which is first counted, reported and waited out. */
      readonly after?: Fault;
      /** It changes nothing but the memory, so it is made in a plan and in Observe mode too. */
      readonly readOnly?: boolean;
      /** The `key` of each `service` change that it begins. */
      readonly keys?: readonly string[];
    }
  /** Nothing can be done until a person acts, as with a disk hint that matches nothing. */
  | { readonly kind: "blocked"; readonly fault: Fault };

export interface PhysicalProvider<S extends Shape = Shape> extends CommonProvider<S> {
  readonly kind: "physical";
  /** The fields of the block that a pool's template owns. */
  readonly poolFields: readonly string[];
  /** Whether `create` can enrol a machine that is not listed. */
  readonly enrols: boolean;
  /**
   * Set where the vendor has no labels, so that the server's name stands for the mark. `assess` then derives the mark,
   * `verify` reads the rest of it from the disk, `mark` keeps its `aside` at the vendor, and a changed
   * `hostname` renames the server.
   */
  readonly marksByName?: boolean;
  /** The server's id, where the block gives it. */
  locate?(spec: S["spec"]): string | undefined;
  assess(machine: Machine<S>): Assessment;
  /**
   * Why this goal is already known to fail on this machine, as with a disk hint that the known disks do not match.
   * It is asked before the running system is touched.
   */
  preflight?(machine: Machine<S>, goal: "install" | "wipe" | "service"): Fault | undefined;
  /** The state table: the one next move towards a goal. */
  nextMove(pursuit: Pursuit<S>): Move<S["step"]>;
  /** The same for servicing. Needed if any field's effect is `service`. */
  nextServiceMove?(pursuit: Pursuit<S, ServiceGoal>): Move<S["step"]>;
  /** Which disks a wipe erases, in words, for `plan`. */
  wipeScope(spec: S["spec"], memory: S["memory"] | undefined): string;
  /** Makes no request. It fails only on a secret that cannot be used. */
  connect(connection: Connection<S["settings"]>): Promise<Result<PhysicalSession<S>>>;
}

export type Provider = CloudProvider | PhysicalProvider;
export type Providers = ReadonlyMap<string, Provider>;

export function byType(providers: readonly Provider[]): Providers {
  return new Map(providers.map((provider) => [provider.type, provider]));
}
