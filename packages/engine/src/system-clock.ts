import { randomUUID } from "node:crypto";
import { uptime } from "node:os";
import type { Clock, ClockStep } from "@hostwright/core";

/** Beyond this, `setTimeout` fires at once. */
const longestTimerMs = 2 ** 31 - 1;
/** The clocks may be this far apart without having jumped. Some systems count their uptime in whole seconds. */
const toleranceMs = 2000;

interface Timer {
  readonly at: number;
  readonly ring: () => void;
  timeout?: NodeJS.Timeout;
}

/** The monotonic clock stands still in a suspend and the uptime does not, so this grows by the length of each. */
function uptimeLead(): number {
  return uptime() * 1000 - performance.now();
}

/** It notices a suspend or a step when it is next read, so before anything is decided or sent. */
class SystemClock implements Clock {
  step: ClockStep | undefined;
  readonly #timers = new Set<Timer>();
  readonly #listeners = new Set<() => void>();
  readonly #firstLead = uptimeLead();
  readonly #origin = Date.now() - performance.now();
  #suspendedMs = 0;

  now(): number {
    const wall = Date.now();
    const running = this.#origin + performance.now();
    const jumpMs = wall - (running + this.#suspendedMs + (this.step?.aheadMs ?? 0));
    // A process that was frozen between the two readings has seen no jump.
    if (Math.abs(jumpMs) > toleranceMs && Math.abs(Date.now() - wall) < toleranceMs / 10) this.#jumped(jumpMs, running);
    return Math.floor(running + this.#suspendedMs);
  }

  after(ms: number, callback: () => void): () => void {
    if (ms <= 0) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    }
    const timer: Timer = {
      at: this.now() + ms,
      ring: () => {
        this.#timers.delete(timer);
        callback();
      },
    };
    this.#arm(timer, ms);
    return () => {
      this.#timers.delete(timer);
      clearTimeout(timer.timeout);
    };
  }

  onStep(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #arm(timer: Timer, ms: number): void {
    clearTimeout(timer.timeout);
    timer.timeout = setTimeout(timer.ring, Math.max(1, Math.min(ms, longestTimerMs)));
    this.#timers.add(timer);
  }

  #jumped(jumpMs: number, running: number): void {
    const sleptMs = Math.min(jumpMs, uptimeLead() - this.#firstLead - this.#suspendedMs);
    const suspendedMs = sleptMs > toleranceMs ? sleptMs : 0;
    if (suspendedMs > 0) {
      this.#suspendedMs += suspendedMs;
      // Node's timers have stood still meanwhile.
      for (const timer of this.#timers) this.#arm(timer, timer.at - running - this.#suspendedMs);
    }
    if (Math.abs(jumpMs - suspendedMs) <= toleranceMs) return;
    const aheadMs = (this.step?.aheadMs ?? 0) + Math.round(jumpMs - suspendedMs);
    this.step = { aheadMs, at: Math.floor(running + this.#suspendedMs) };
    for (const listener of this.#listeners) setImmediate(listener);
  }
}

export const systemClock: Clock = new SystemClock();

export function systemEntropy(): string {
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(-12);
}
