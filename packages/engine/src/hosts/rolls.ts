import { isInRoll, nextInRolls } from "@hostwright/core";
import type { Context, Reviewed } from "../context.ts";
import type { HostController } from "../controllers/host.ts";

/** Gives named hosts their turn in the rolls that people have asked for. A pool does that for its own members. */
export class Rolls implements Reviewed {
  readonly closed = false;
  readonly #reviewSoon: Context["reviewSoon"];
  readonly #hosts = new Set<HostController>();

  constructor(reviewSoon: Context["reviewSoon"]) {
    this.#reviewSoon = reviewSoon;
  }

  /** To be told of every change to a host, whichever manager has it. */
  track(host: HostController): void {
    const inRoll = !host.closed && !host.filed?.pool && isInRoll(host.current);
    if (inRoll) this.#hosts.add(host);
    if (inRoll || this.#hosts.delete(host)) this.#reviewSoon(this);
  }

  review(): void {
    const next = new Set(nextInRolls([...this.#hosts].map(({ current }) => current)));
    // One that is busy with an action is decided afterwards, which brings this review again.
    for (const host of this.#hosts) if (next.has(host.name) && host.mayAct()) host.takeOrder({ kind: "takeTurn" });
  }
}
