import { minute } from "@hostwright/core";
import { controllerOf, type Pod, toleratesCordon } from "./pods.ts";

/** A drain that has made no round for this long is over, although a person's cordon may have stayed. */
const lapseMs = 10 * minute;

/**
 * Tells which pods of a cordoned Node are there because their controllers keep putting them back. Evicting those
 * would never end. A restart forgets this, which costs each controller one more eviction.
 */
export class Arrivals {
  /** By controller, the number of rounds that have found new pods of it. */
  readonly #waves = new Map<string, number>();
  /** By uid, the number of its controller's waves that came before the pod. */
  readonly #earlierWaves = new Map<string, number>();
  #lastRoundAt: number;

  constructor(now: number) {
    this.#lastRoundAt = now;
  }

  hasLapsed(now: number): boolean {
    return now - this.#lastRoundAt > lapseMs;
  }

  noteRound(pods: readonly Pod[], now: number): void {
    this.#lastRoundAt = now;
    const before = new Map(this.#waves);
    for (const pod of pods) {
      const controller = controllerOf(pod)?.uid;
      if (controller === undefined || this.#earlierWaves.has(pod.metadata.uid)) continue;
      const earlier = before.get(controller) ?? 0;
      this.#earlierWaves.set(pod.metadata.uid, earlier);
      this.#waves.set(controller, earlier + 1);
    }
  }

  /** Without a toleration, one late pod may be the scheduler's slowness. A second means that it names its Node. */
  keepsComing(pod: Pod): boolean {
    return (this.#earlierWaves.get(pod.metadata.uid) ?? 0) >= (toleratesCordon(pod) ? 1 : 2);
  }
}
