import { type Clock, type Gone, hour, minute } from "@hostwright/core";
import { describeFault, type Fault, fault, ok, type Result } from "@hostwright/errors";
import { fieldOf } from "@hostwright/provider-kit";
import { ActionBodies, type ActionBody } from "./action-body.ts";
import { type Client, isNotFound } from "./client.ts";
import { actionFaultClass, createServer } from "./errors.ts";
import { History } from "./history.ts";
import type { CloudServer } from "./servers.ts";

export const rebuildServer = "rebuild server";
export const shutDownServer = "shut down server";
/** How long an operating system has to obey a shutdown. */
export const shutdownGraceMs = 2 * minute;

/** The last request about one server, until its result is known and has been passed on. */
interface Work {
  readonly operation: string;
  /** When it was sent, or when it was found to have failed. */
  at: number;
  readonly running: Set<number>;
  /** Whether its actions are worth a request. A create that is seen to progress needs none. */
  inDoubt: boolean;
  fault?: Fault;
  /** The action that writes a new server's disk has failed, so there was never anything to boot. */
  neverBooted?: boolean;
  /** The server's status when the fault was first shown. */
  failedIn?: string;
}

/** The default page size, which is as many as one reply is sure to hold. */
const batchSize = 25;
const slowCreateMs = 3 * minute;
const memoryMs = hour;
/** After this long, a shutdown is asked for anew before the power is cut. */
const shutdownLapseMs = 15 * minute;

function installs({ operation }: Work): boolean {
  return operation === createServer || operation === rebuildServer;
}

/**
 * Hetzner accepts a request and carries it out as actions, which can still fail. This follows them in batches.
 * A server goes by its id here, and any other object by its path.
 */
export class Actions {
  readonly #client: Client;
  readonly #clock: Clock;
  readonly #history: History;
  readonly #work = new Map<string, Work>();
  #poll: Promise<void> | undefined;

  constructor(client: Client, clock: Clock) {
    this.#client = client;
    this.#clock = clock;
    this.#history = new History(client);
  }

  follow(serverId: string, operation: string, actions: readonly ActionBody[]): void {
    const running = new Set(actions.map(({ id }) => id));
    const work = { operation, at: this.#clock.now(), running, inDoubt: operation !== createServer };
    for (const action of actions) this.#note(work, action);
    this.#work.set(serverId, work);
  }

  /** Call it before servers are read, so that they are never older than what is known of their actions. */
  poll(): Promise<void> {
    this.#poll ??= this.#pollBatches().finally(() => {
      this.#poll = undefined;
    });
    return this.#poll;
  }

  /** Learns of installs that failed unseen, drops what is finished, and doubts the creates that show no progress. */
  async noteListing(servers: readonly CloudServer[]): Promise<Result<void>> {
    const failures = await this.#history.failedInstalls(servers, (id) => this.#work.has(id));
    if (!failures.ok) return failures;
    for (const [id, action] of failures.value) {
      this.follow(id, action.command === "create_server" ? createServer : rebuildServer, [action]);
    }
    if (this.#work.size === 0) return ok(undefined);
    const statuses = new Map(servers.map(({ id, status }) => [id, status]));
    for (const [id, work] of this.#work) {
      const status = statuses.get(id);
      const progresses = (status === "initializing" || status === "starting") && this.#age(work) < slowCreateMs;
      work.inDoubt ||= !progresses;
      if (this.#isOver(work, status)) this.#work.delete(id);
    }
    return ok(undefined);
  }

  /** The server as its actions qualify it. Its status alone can read `off` in the middle of a create. */
  qualify(server: CloudServer): CloudServer {
    const work = this.#work.get(server.id);
    if (!work || server.state === "deleting" || this.#isOver(work, server.status)) return server;
    if (work.fault && installs(work)) {
      work.failedIn ??= server.status;
      return { ...server, state: "failed", fault: work.fault, ...(work.neverBooted && { neverBooted: true }) };
    }
    if (work.fault) return { ...server, notice: describeFault(work.fault) };
    if (work.operation === createServer) return { ...server, state: "building" };
    const stopping = work.operation === shutDownServer && this.#age(work) < shutdownGraceMs;
    return work.running.size > 0 || stopping ? { ...server, state: "busy" } : server;
  }

  /** Polls if one server's actions may still run. */
  async catchUp(serverId: string): Promise<void> {
    const work = this.#work.get(serverId);
    if (!work) return;
    work.inDoubt = true;
    // A poll that is under way may not have asked about this server.
    await this.#poll;
    if (work.running.size > 0 && !work.fault) await this.poll();
  }

  isRunning(key: string): boolean {
    const work = this.#work.get(key);
    return work !== undefined && work.running.size > 0 && !work.fault && this.#age(work) <= memoryMs;
  }

  running(serverId: string): number[] {
    return [...(this.#work.get(serverId)?.running ?? [])];
  }

  /** Why a rebuild failed, if it did. An earlier session may have begun it. */
  async rebuildFault(serverId: string, ids: readonly number[]): Promise<Fault | undefined> {
    this.follow(
      serverId,
      rebuildServer,
      ids.map((id) => ({ id, command: "rebuild_server", status: "running", error: null })),
    );
    await this.catchUp(serverId);
    const work = this.#work.get(serverId);
    if (work?.fault) return work.fault;
    this.#work.delete(serverId);
    return work?.running.size ? fault("Transient", rebuildServer, "its result is not known yet") : undefined;
  }

  /** A server that is gone, with the failure of its create if it had one. */
  async gone(serverId: string): Promise<Gone> {
    await this.catchUp(serverId);
    const work = this.#work.get(serverId);
    if (work?.operation !== createServer || !work.fault) return { kind: "gone" };
    return { kind: "gone", fault: work.fault, ...(work.neverBooted && { neverBooted: true }) };
  }

  /** The late failure of the last such request. It is given once, so that the attempt after a back-off is sent. */
  takeFault(serverId: string, operation: string): Fault | undefined {
    const work = this.#work.get(serverId);
    if (work?.operation !== operation || !work.fault || installs(work)) return undefined;
    this.#work.delete(serverId);
    return work.fault;
  }

  /** How long ago the server was asked to shut down, if that was the last request. */
  shutdownAge(serverId: string): number | undefined {
    const work = this.#work.get(serverId);
    return work?.operation === shutDownServer ? this.#age(work) : undefined;
  }

  #age(work: Work): number {
    return this.#clock.now() - work.at;
  }

  #isOver(work: Work, status: string | undefined): boolean {
    if (work.operation === createServer && status === "running") return true;
    // A failed install is reported until somebody starts or rebuilds the server.
    if (work.fault && installs(work) && status !== undefined) {
      return (status === "running" || status === "rebuilding") && (work.failedIn ?? status) !== status;
    }
    if (this.#age(work) > memoryMs) return true;
    if (work.operation === shutDownServer) return status === "off" || this.#age(work) > shutdownLapseMs;
    return work.running.size === 0 && !work.fault;
  }

  #note(work: Work, { id, command, status, error }: ActionBody): void {
    if (status === "running") return;
    work.running.delete(id);
    if (status !== "error") return;
    const code = this.#client.redact(error?.code ?? "action_failed");
    const message = this.#client.redact(error?.message ?? "the action failed");
    work.at = this.#clock.now();
    work.neverBooted ||= command === "create_server";
    work.fault ??= { ...fault(actionFaultClass(code), work.operation, message), code };
  }

  async #pollBatches(): Promise<void> {
    const doubtful = [...this.#work.values()].filter((work) => work.inDoubt && !work.fault);
    const owners = new Map(doubtful.flatMap((work) => [...work.running].map((id) => [id, work] as const)));
    const ids = [...owners.keys()];
    for (let start = 0; start < ids.length; start += batchSize) {
      const batch = ids.slice(start, start + batchSize);
      const reply = await this.#client.send(
        { operation: "read actions", method: "GET", path: "/actions", query: { id: batch } },
        (json) => fieldOf(json, "actions", ActionBodies).filter(({ id }) => owners.has(id)),
      );
      // The servers stay busy and the next poll asks again. A lasting fault shows in the listing that follows.
      if (!reply.ok && !isNotFound(reply.fault)) return;
      for (const action of reply.ok ? reply.value : []) {
        const work = owners.get(action.id);
        if (work) this.#note(work, action);
      }
    }
  }
}
