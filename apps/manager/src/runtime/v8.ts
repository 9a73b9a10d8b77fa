import { getHeapStatistics, setFlagsFromString } from "node:v8";

/** A few hundred hosts fit in this. Above it, time matters more than the 45 MB that a full young generation takes. */
const smallHeapBytes = 48 * 2 ** 20;
const lookEveryMs = 100;
let watch: NodeJS.Timeout | undefined;

/** Optimising undici's HTTP parser, which is WebAssembly, takes 30 MB and more time than it saves. */
export function leaveWasmUnoptimised(): void {
  setFlagsFromString("--liftoff-only");
}

/** For a manager. Call it before its code is loaded, since loading is enough to grow the young generation. */
export function keepHeapSmall(): void {
  if (watch) return;
  // V8 would let the heap reach four times what is live.
  setFlagsFromString("--heap-growing-percent=30");
  // The young generation's limit is fixed once V8 runs, but its rate of growth is not.
  setFlagsFromString("--semi-space-growth-factor=1");
  watch = setInterval(() => {
    if (getHeapStatistics().used_heap_size < smallHeapBytes) return;
    setFlagsFromString("--semi-space-growth-factor=4");
    clearInterval(watch);
  }, lookEveryMs).unref();
}
