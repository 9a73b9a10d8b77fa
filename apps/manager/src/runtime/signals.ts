import { setTimeout } from "node:timers/promises";

/**
 * Aborts at the first SIGTERM or SIGINT, or along with `other`. A signal after that ends the process at once, as it
 * would by default.
 */
export function untilSignal(other?: AbortSignal): { readonly signal: AbortSignal; release(): void } {
  const controller = new AbortController();
  const release = (): void => void process.off("SIGTERM", stop).off("SIGINT", stop);
  function stop(): void {
    release();
    controller.abort();
  }
  process.on("SIGTERM", stop).on("SIGINT", stop);
  if (other?.aborted) stop();
  other?.addEventListener("abort", stop);
  return { signal: controller.signal, release };
}

/** Resolves after `ms`, or at once on abort. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => undefined);
}
