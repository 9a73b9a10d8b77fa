import { setImmediate } from "node:timers/promises";

export type Pause = () => Promise<void> | undefined;

const longestTurnMs = 25;

/** A large inventory takes seconds to parse, during which a manager must still renew its lease and answer probes. */
export function pauser(signal: AbortSignal | undefined): Pause {
  let since = performance.now();
  return () => {
    signal?.throwIfAborted();
    if (performance.now() - since < longestTurnMs) return undefined;
    since = performance.now();
    return setImmediate();
  };
}
