import { type Clock, type CloudObject, minute, type ObjectKind, second } from "@hostwright/core";
import { type Fault, type Result, retryDelay } from "@hostwright/errors";
import { Alarm } from "../alarm.ts";
import { ListingIndex } from "./listing-index.ts";
import { withheld } from "./withheld.ts";

export interface Lister {
  list(): Promise<Result<CloudObject[]>>;
  /** A listing has ended, well or badly. */
  listed(failure?: Fault): void;
  lagMs(): number;
}

/** One account's networks, or its objects of another kind. A failure here stops neither servers nor other kinds. */
export class ObjectListing {
  readonly index = new ListingIndex<CloudObject>();
  /** Why the last listing failed. */
  fault: Fault | undefined;
  begun = 0;
  /** The number of the last listing that was complete. */
  taken = 0;
  readonly #kind: ObjectKind;
  readonly #clock: Clock;
  readonly #lister: Lister;
  readonly #alarm: Alarm;
  #listing = false;
  #wantedAt = Infinity;
  #notBefore = 0;
  #failures = 0;

  constructor(kind: ObjectKind, clock: Clock, lister: Lister) {
    this.#kind = kind;
    this.#clock = clock;
    this.#lister = lister;
    this.#alarm = new Alarm(clock, () => void this.#list());
  }

  want(at: number): void {
    this.#wantedAt = Math.min(this.#wantedAt, at);
    if (!this.#listing) this.#alarm.set(Math.max(this.#wantedAt, this.#notBefore));
  }

  stop(): void {
    this.#notBefore = Infinity;
    this.#alarm.set();
  }

  /** Only a placement group's listing has to show its users. For the others, the last read by id stands until the next. */
  #withUsers(listed: CloudObject): CloudObject {
    if (this.#kind === "HostPlacementGroup" || listed.usedBy.length > 0) return listed;
    return { ...listed, usedBy: this.index.items.get(listed.id)?.item.usedBy ?? [] };
  }

  async #list(): Promise<void> {
    const startedAt = this.#clock.now();
    const number = ++this.begun;
    this.#wantedAt = Infinity;
    this.#listing = true;
    const result = await this.#lister.list();
    this.#listing = false;
    const now = this.#clock.now();
    const failure = result.ok || result.fault.code === withheld ? undefined : result.fault;
    let restMs = Math.max(now - startedAt, second / 4);
    if (result.ok) {
      const listed = result.value.map((object) => this.#withUsers(object));
      this.index.takeListing(listed, { number, startedAt, consistent: false, lagMs: this.#lister.lagMs() });
      this.taken = number;
      this.fault = undefined;
      this.#failures = 0;
    } else {
      this.fault = failure ?? this.fault;
      this.#wantedAt = now;
      restMs = failure
        ? Math.min(retryDelay(failure, ++this.#failures), minute)
        : (result.fault.retryAfterMs ?? second);
    }
    this.#notBefore = Math.max(this.#notBefore, now + restMs);
    this.#lister.listed(failure);
    this.want(Infinity);
  }
}
