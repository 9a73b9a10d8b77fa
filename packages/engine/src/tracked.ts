import { type Clock, type Resource, type Store, sameData, second } from "@hostwright/core";
import { Alarm } from "./alarm.ts";
import { WorkQueue } from "./work-queue.ts";

/** How long something may be out of sight before its stored status says so. A blip costs no writes. */
export const unseenGraceMs = 120 * second;

interface Saveable {
  save(): Promise<boolean>;
}

/** Writes statuses in the background, a bounded number at a time. */
export class StatusWriter {
  readonly store: Store;
  readonly clock: Clock;
  readonly queue: WorkQueue<Saveable>;
  /** Why the last write failed, until one succeeds. */
  problem: string | undefined;

  constructor(store: Store, clock: Clock) {
    this.store = store;
    this.clock = clock;
    this.queue = new WorkQueue({ workers: 32, work: async (item) => void (await item.save()) });
  }
}

/** A stored object, and the status that this engine has for it, which may be ahead of the store's. */
export abstract class Tracked<R extends Resource> {
  /** Goes up whenever somebody else's status replaces ours. */
  epoch = 0;
  readonly #writer: StatusWriter;
  #stored: R;
  #local: R["status"] | undefined;
  #current: R | undefined;
  #attempted: R["status"] | undefined;
  #saving: Promise<boolean> | undefined;
  #alarm: Alarm | undefined;
  #failures = 0;

  constructor(stored: R, writer: StatusWriter) {
    this.#stored = stored;
    this.#writer = writer;
  }

  /** Whether this engine may write the object's status, and act on it, just now. */
  abstract mayAct(): boolean;

  get stored(): R {
    return this.#stored;
  }

  get name(): string {
    return this.stored.metadata.name;
  }

  get status(): R["status"] {
    return this.#local ?? this.stored.status;
  }

  get current(): R {
    if (!this.#local) return this.stored;
    // V8 is slow to add a field to a spread, and a new object has no status yet.
    this.#current ??= Object.assign({}, this.stored, { status: this.#local });
    return this.#current;
  }

  get unsaved(): boolean {
    return this.#local !== undefined;
  }

  receive(resource: R): void {
    const { status } = resource;
    const foreign = !sameData(status, this.#attempted) && !sameData(status, this.stored.status);
    this.#stored = resource;
    this.#current = undefined;
    if (foreign) this.discard();
    else if (sameData(status, this.#local)) this.#settle();
  }

  /** Falls back on what the store has. */
  discard(): void {
    this.epoch++;
    this.#settle();
  }

  /** Takes a new status, and stores it within `delayMs` unless the store has it already. */
  report(status: NonNullable<R["status"]>, delayMs: number): void {
    if (!this.#saving && sameData(status, this.stored.status)) {
      this.#settle();
      return;
    }
    this.#local = status;
    this.#current = undefined;
    this.#saveWithin(delayMs);
  }

  /** Says whether the status as it is now has been stored. */
  async save(): Promise<boolean> {
    while (this.#saving) await this.#saving;
    const status = this.#local;
    if (!status) return true;
    if (!this.mayAct()) return false;
    this.#saving = this.#write(status);
    return this.#saving;
  }

  async #write(status: NonNullable<R["status"]>): Promise<boolean> {
    this.#alarm?.set();
    this.#writer.queue.delete(this);
    this.#attempted = status;
    const written = await this.#writer.store.saveStatus(this.stored, status);
    this.#saving = undefined;
    this.#writer.problem = written.kind === "failed" ? written.message : undefined;
    if (written.kind === "saved") {
      this.#failures = 0;
      this.#attempted = undefined;
      if (this.#local === status || sameData(this.#local, status)) this.#settle();
      return true;
    }
    if (this.#local && this.mayAct()) this.#saveWithin(Math.min(50 * 2 ** this.#failures++, 10 * second));
    return false;
  }

  #saveWithin(delayMs: number): void {
    const { clock, queue } = this.#writer;
    this.#alarm ??= new Alarm(clock, () => {
      queue.add(this);
      queue.pump();
    });
    this.#alarm.noLaterThan(clock.now() + delayMs);
  }

  #settle(): void {
    this.#local = undefined;
    this.#current = undefined;
    this.stopSaving();
  }

  protected stopSaving(): void {
    this.#alarm?.set();
    this.#alarm = undefined;
  }
}
