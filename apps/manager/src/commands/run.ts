import { once } from "node:events";
import { existsSync } from "node:fs";
import { durationMs, inventoryLease, second } from "@hostwright/core";
import type { Handler } from "../cli/app.ts";
import type { Address, SourceFlags, StateFlags } from "../cli/flags.ts";
import { createLog } from "../runtime/log.ts";
import { assemble } from "../runtime/manager.ts";
import { Poller } from "../runtime/poller.ts";
import { untilSignal } from "../runtime/signals.ts";

export interface RunFlags extends StateFlags, SourceFlags {
  readonly interval?: string;
  readonly metricsAddress?: Address;
  readonly logLevel: string;
}

export const run: Handler<RunFlags, [string | undefined]> = async (app, flags, location) => {
  if (location === undefined && !flags.kubernetes)
    throw new Error("give a source to follow, or --kubernetes to follow the custom resources");
  const log = createLog(app.terminal.stdout, app.terminal.env, flags.logLevel);
  const assembly = await assemble(app, flags, { location, log });
  const { engine, follower, leases, state } = assembly;
  const { signal, release } = untilSignal();
  try {
    const poller = follower && new Poller(assembly, follower, log);
    await engine.start(async () => {
      await poller?.pollOnce(signal);
      return true;
    });
    const standingBy = !state.api && !leases.holds(inventoryLease);
    log.info(
      { reason: "Started" },
      standingBy ? `Another manager has ${state.description}. Standing by.` : `Managing ${state.description}.`,
    );
    const usualMs = location !== undefined && existsSync(location) ? 2 * second : 30 * second;
    await Promise.all([
      poller?.poll(durationMs(flags.interval, usualMs), signal),
      signal.aborted || once(signal, "abort"),
    ]);
    log.info({ reason: "Stopping" }, "Finishing the actions under way.");
    return 0;
  } finally {
    await assembly.stop();
    release();
  }
};
