import type { Clock, Leases } from "@hostwright/core";
import { Listeners } from "./listeners.ts";

/** One manager's side of the leases. */
export interface Contender extends Leases {
  /** Its renewals stop, as in a crash or a partition. It gives up by itself before others may take over. */
  disconnect(): void;
  reconnect(): void;
}

export interface LeaseTimes {
  /** How long a holder goes on without a renewal. Default 10 s. */
  readonly renewDeadlineMs?: number;
  /** How long the others wait for it. Default 15 s. */
  readonly durationMs?: number;
}

interface Member {
  readonly name: string;
  wanted: ReadonlySet<string>;
  /** What it believes that it holds. */
  held: ReadonlySet<string>;
  disconnectedAt?: number;
  readonly listeners: Listeners<[string]>;
}

/** Leases for several managers on one clock. Renewals are implied, so there are no timers at rest. */
export class MemoryLeases {
  readonly #clock: Clock;
  readonly #times: Required<LeaseTimes>;
  readonly #members = new Set<Member>();
  readonly #holders = new Map<string, Member>();

  constructor(clock: Clock, { renewDeadlineMs = 10_000, durationMs = 15_000 }: LeaseTimes = {}) {
    this.#clock = clock;
    this.#times = { renewDeadlineMs, durationMs };
  }

  holderOf(lease: string): string | undefined {
    return this.#holders.get(lease)?.name;
  }

  /** A free lease goes to whoever joined first among those that want it. */
  join(name = `manager-${this.#members.size + 1}`): Contender {
    const member: Member = { name, wanted: new Set(), held: new Set(), listeners: new Listeners() };
    this.#members.add(member);
    const change = (changes: Partial<Member>): void => {
      Object.assign(member, changes);
      this.#settle();
    };
    return {
      want: (names) => change({ wanted: new Set(names) }),
      holds: (lease) => member.held.has(lease) && !this.#silentFor(member, this.#times.renewDeadlineMs),
      subscribe: (listener) => member.listeners.add(listener),
      close: async () => change({ wanted: new Set() }),
      reconnect: () => change({ disconnectedAt: undefined }),
      disconnect: () => {
        member.disconnectedAt ??= this.#clock.now();
        for (const ms of Object.values(this.#times)) this.#clock.after(ms, () => this.#settle());
      },
    };
  }

  #silentFor({ disconnectedAt }: Member, ms: number): boolean {
    return disconnectedAt !== undefined && this.#clock.now() - disconnectedAt >= ms;
  }

  #settle(): void {
    for (const [lease, holder] of this.#holders) {
      const released = holder.disconnectedAt === undefined && !holder.wanted.has(lease);
      if (released || this.#silentFor(holder, this.#times.durationMs)) this.#holders.delete(lease);
    }
    for (const member of this.#members) {
      if (member.disconnectedAt !== undefined) continue;
      for (const lease of member.wanted) if (!this.#holders.has(lease)) this.#holders.set(lease, member);
    }
    for (const member of this.#members) this.#inform(member);
  }

  #inform(member: Member): void {
    const before = member.held;
    const wanted = this.#silentFor(member, this.#times.renewDeadlineMs) ? [] : [...member.wanted];
    const after = new Set(wanted.filter((lease) => this.#holders.get(lease) === member));
    member.held = after;
    for (const lease of [...before, ...after]) if (before.has(lease) !== after.has(lease)) member.listeners.call(lease);
  }
}
