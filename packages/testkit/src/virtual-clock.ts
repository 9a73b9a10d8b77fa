import type { Clock } from "@hostwright/core";

interface Timer {
  readonly at: number;
  readonly callback: () => void;
}

/** Time that passes only when it is told to. Timers fire in order, and promises settle between them. */
export class VirtualClock implements Clock {
  /** Where nothing waits for real input but through `standStillFor`, time passes faster if the event loop never turns. */
  turnsEventLoop = true;
  #now: number;
  /** Latest first, so that the next one is popped off the end. */
  readonly #timers: Timer[] = [];
  readonly #realWork: Promise<unknown>[] = [];

  constructor(start: number = Date.UTC(2027, 0, 1)) {
    this.#now = start;
  }

  now(): number {
    return this.#now;
  }

  after(ms: number, callback: () => void): () => void {
    const timer = { at: this.#now + Math.max(0, ms), callback };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
    return () => {
      const index = this.#timers.lastIndexOf(timer);
      if (index >= 0) this.#timers.splice(index, 1);
    };
  }

  /** Time stands still until this real work, such as loading a module, has ended. */
  standStillFor<T>(work: Promise<T>): Promise<T> {
    this.#realWork.push(work);
    return work;
  }

  /** Lets every promise that can settle do so. A tick that is asked for within a promise's callback follows them all. */
  #settle(): Promise<void> {
    return new Promise((resolve) => (this.turnsEventLoop ? setImmediate(resolve) : process.nextTick(resolve)));
  }

  async #finishRealWork(): Promise<void> {
    while (this.#realWork.length > 0) {
      await Promise.allSettled(this.#realWork.splice(0));
      await this.#settle();
    }
  }

  /** Lets `ms` pass, or less if `until` comes true first. Says whether it did. */
  async advance(ms: number, until: () => boolean = () => false): Promise<boolean> {
    const end = this.#now + ms;
    await undefined;
    for (;;) {
      await this.#settle();
      if (this.#realWork.length > 0) await this.#finishRealWork();
      if (until()) return true;
      const next = this.#timers.at(-1);
      if (!next || next.at > end) {
        this.#now = end;
        return false;
      }
      this.#timers.pop();
      this.#now = Math.max(this.#now, next.at);
      next.callback();
    }
  }
}
