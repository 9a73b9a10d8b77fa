import { type Clock, type Condition, hour, isoTime, type Kind } from "@hostwright/core";
import { World, type WorldOptions } from "@hostwright/simulation";
import type { Deed, Simulator } from "@hostwright/testkit";
import type { Narrator } from "./scenario.ts";

/** A simulated world with an audience. All that it quotes is read from the store. */
export class Stage extends World {
  readonly #narrator: Narrator;
  readonly #startedAt = this.clock.now();

  constructor(options: WorldOptions, narrator: Narrator) {
    super(options);
    this.#narrator = narrator;
  }

  get elapsedMs(): number {
    return this.clock.now() - this.#startedAt;
  }

  isReady(name: string, kind: Kind = "Host"): boolean {
    return this.condition(kind, name)?.status === "True";
  }

  /** Quotes an object's Ready condition, and returns it. */
  show(name: string, kind: Kind = "Host"): Condition | undefined {
    const ready = this.condition(kind, name);
    if (ready) this.#narrator.quote(this.elapsedMs, name, `Ready=${ready.status} ${ready.reason}`, ready.message);
    return ready;
  }

  eventsOf(name: string, reason: string): string[] {
    return this.store.events.filter((it) => it.key === `Host/${name}` && it.reason === reason).map((it) => it.message);
  }

  /** Waits for a host's first event with this reason, and quotes it. */
  async showEvent(name: string, reason: string): Promise<string | undefined> {
    await this.until(() => this.eventsOf(name, reason).length > 0);
    const [message] = this.eventsOf(name, reason);
    if (message !== undefined) this.#narrator.quote(this.elapsedMs, name, reason, message);
    return message;
  }

  /** A fault in Hostwright's own code breaks every promise. */
  close(): void {
    for (const process of this.processes) process.kill();
    const defect = this.reports.find((report) => report.kind === "defect");
    if (defect) throw defect.error;
  }
}

export function deedsOf({ deeds }: Pick<Simulator, "deeds">, ...kinds: Deed["kind"][]): Deed[] {
  return deeds.filter(({ kind }) => kinds.includes(kind));
}

/** An `overwriteUntil` for machines that have just been racked. */
export function tomorrow(clock: Clock): string {
  return isoTime(clock.now() + 24 * hour);
}
