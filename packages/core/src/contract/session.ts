import type { Fault, Result } from "@hostwright/errors";
import type { Mark } from "../mark.ts";
import type { Clock } from "./clock.ts";
import type { ObjectSessions } from "./cloud-object.ts";
import type { Change, Subject } from "./provider.ts";
import type { Secret } from "./secrets.ts";
import type { Listing, MachineSize, Reading, Server } from "./server.ts";
import type { Gate, Transport } from "./transport.ts";

/** The types that one provider fills in. */
export interface Shape {
  /** The Host's block. */
  readonly spec: object;
  /** The HostProvider's block. */
  readonly settings: object;
  readonly details: unknown;
  /** JSON that a physical provider keeps in the Host's record between steps. It is public: no secrets. */
  readonly memory: unknown;
  /** A physical provider's own union of steps. */
  readonly step: unknown;
}

export interface Connection<Settings = object> {
  readonly secret: Secret;
  readonly settings: Settings | undefined;
  readonly clock: Clock;
  readonly gate: Gate;
  readonly requestTimeoutMs: number;
  /** Stands in for the network, in tests and simulations. */
  readonly transport?: Transport;
}

export interface BootData {
  readonly userData?: string;
  /** The same user data, where it was given gzipped. Send these bytes instead if the vendor takes bytes. */
  readonly gzippedUserData?: Buffer;
  readonly networkData?: string;
}

export interface Task<S extends Shape = Shape> {
  readonly host: Subject<S>;
  /** The mark that the server should carry once this task is done. */
  readonly mark: Mark;
  /** The secrets that `secretsOf` named for this host. */
  readonly secrets: Readonly<Record<string, Secret>>;
  /** Renders the boot data. It may issue a join token, so call it only in the step that sends it. */
  bootData(): Promise<Result<BootData>>;
}

export interface CreateTask<S extends Shape = Shape> extends Task<S> {
  /** Which of `placements` to use. 0 is the first choice. */
  readonly placement: number;
  /** The create request is not sent, or waited for, after this time. Pass it to the HTTP call. */
  readonly deadline: number;
  /** What `handover` gave for the server that this one replaces. For a machine that is enrolled again, its former id. */
  readonly handover?: unknown;
}

export interface ServerTask<S extends Shape = Shape> extends Task<S> {
  readonly server: Server<S["details"]>;
  readonly memory: S["memory"] | undefined;
}

export type Outcome<S extends Shape = Shape> = (
  | {
      readonly kind: "accepted";
      /** The server as it is now, if the reply tells. Without it, the host waits for the next listing. */
      readonly server?: Server<S["details"]>;
    }
  /** An expected obstacle, such as a lock or a reboot under way. Nothing changed, and it is no error. */
  | { readonly kind: "waiting"; readonly message: string; readonly retryMs: number }
  | { readonly kind: "failed"; readonly fault: Fault }
) & {
  /** Replaces the host's memory. It is stored before the next step begins. */
  readonly memory?: S["memory"];
};

export interface Replacing<S extends Shape = Shape> {
  readonly server: Server<S["details"]>;
  /** `resize` stops the server for a change whose effect is `reboot`. */
  readonly by: "delete" | "rebuild" | "resize";
}

/**
 * For each field, the id of each name in it and the name of each id, such as `{image: {"debian-12": 114690387}}`.
 * What the server was not made from has no entry. An object that was renamed has more than one other spelling.
 */
export type Aliases = Readonly<Record<string, Readonly<Record<string, string | number | readonly string[]>>>>;

/** No method retries, sleeps or rejects, and each is safe to repeat except `create`. */
interface CommonSession<S extends Shape> {
  list(): Promise<Result<Listing<S["details"]>>>;
  read(id: string): Promise<Result<Reading<S["details"]>>>;
  /**
   * Puts `task.mark` on the server in place of the present one, and keeps other people's labels. For an orphan, whose
   * owner stays the same, `task.host` has an empty block.
   */
  mark(task: ServerTask<S>): Promise<Outcome<S>>;
  unmark(task: ServerTask<S>): Promise<Outcome<S>>;
  power(task: ServerTask<S>, on: boolean): Promise<Outcome<S>>;
  /** One that takes several calls says `waiting` and gives a memory. The calls that follow it are `resumed`. */
  reboot(task: ServerTask<S>, resumed?: boolean): Promise<Outcome<S>>;
  /** Takes the next step towards changes that `diff` found. It is called again while any is left. */
  update(task: ServerTask<S>, changes: readonly Change[]): Promise<Outcome<S>>;
  /**
   * Checks, by reads alone, all that can be known about making a host's server: that its types, images and sizes
   * exist, fit together and are in stock.
   * @param replaces The running server that would make room for it, and how.
   */
  verify?(host: Subject<S>, replaces?: Replacing<S>): Promise<Result<void>>;
  /** The other spellings of what the host's `referenceFields` name, by reads alone. */
  aliases?(task: ServerTask<S>): Promise<Result<Aliases>>;
  /** The Host block that describes a running server, for `import`. */
  describe(server: Server<S["details"]>): Promise<Result<Partial<S["spec"]>>>;
  close(): Promise<void>;
}

export interface CloudSession<S extends Shape = Shape> extends CommonSession<S> {
  /** Sends one create request, with the mark in it. When accepted, the outcome has the `server`. */
  create(task: CreateTask<S>): Promise<Outcome<S>>;
  /**
   * Reads what a successor should take over from this server, such as its backup setting. The JSON is public. It is
   * stored before the delete, and comes back in the successor's `CreateTask`.
   */
  handover?(task: ServerTask<S>): Promise<Result<unknown>>;
  delete(task: ServerTask<S>): Promise<Outcome<S>>;
  /** Installs anew on the same server and leaves the mark alone. Needed if any field's effect is `rebuild`. */
  rebuild?(task: ServerTask<S>): Promise<Outcome<S>>;
  /** Removes what was made beside a server, once that is gone for good. */
  sweep?(task: Task<S>): Promise<Outcome<S>>;
  /** The size of the block's first choice of type, by reads alone. An autoscaled pool needs it to grow from zero. */
  sizeOf?(spec: S["spec"]): Promise<Result<MachineSize>>;
  /** One for each of the provider's `objects`. */
  readonly objects?: ObjectSessions;
}

export interface PhysicalSession<S extends Shape = Shape> extends CommonSession<S> {
  /** Enrols a machine that the provider does not list, with the mark, and touches no disk. */
  create?(task: CreateTask<S>): Promise<Outcome<S>>;
  /** Carries out one step that `nextMove` chose. */
  perform(task: ServerTask<S>, step: S["step"]): Promise<Outcome<S>>;
}
